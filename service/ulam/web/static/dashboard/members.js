// Who belongs to the job: inviting people, giving them a new link, and removing them.

import { address, call, get } from "../shared/api.js";
import {
  action,
  field,
  fill,
  h,
  nameInput,
  openDialog,
  problemLine,
  select,
} from "../shared/dom.js";
import {
  confirmedFor,
  knownPeople,
  linkToCopy,
  namesake,
  newPerson,
  origin,
  peopleTable,
  replaceToken,
  revokeToken,
  roleOf,
} from "../shared/people.js";

const ROLES = {
  annotator: "Annotator: labels items",
  viewer: "Viewer: sees this dashboard",
  machine: "Machine: a program that labels",
};

const pageFor = (job, { role }) => `${role === "annotator" ? "label" : "dashboard"}/${job.id}`;
const linkFor = (job, person, token) => linkToCopy(person, pageFor(job, person), token);
const described = (person) => `${person.name} (${roleOf(person)}. ${origin(person)})`;

/** {members, others}, where the others could be added. */
async function peopleOf({ path, job }) {
  const [{ users: members }, known] = await Promise.all([get(`${path}/members`), knownPeople()]);
  const isOutside = ({ id, role }) =>
    role !== "admin" && id !== job.owner && !members.some((member) => member.id === id);
  return { members, others: known.filter(isOutside) };
}

export function invite(board) {
  const name = nameInput({ autocomplete: "off" });
  const role = select({}, ROLES);
  const [links, offer] = [1, 2].map(() => h("div.stack", { "aria-live": "polite" }));
  const problem = problemLine();
  const finish = (outcome) => {
    links.prepend(outcome);
    fill(offer);
    name.value = "";
    board.reload();
  };
  const create = async () => {
    const body = newPerson(name.value, role.value);
    const invited = await call("POST", `${board.path}/invitations`, body);
    finish(linkFor(board.job, { ...invited, name: invited.name_in_job }, invited.token));
  };
  const admit = async (person) => {
    await call("PUT", `${board.path}/members/${person.id}`);
    const where = h("code", address(pageFor(board.job, person)));
    const words = " can now open this job from their list of jobs, or at ";
    finish(h("p", h("bdi", person.name), words, where, "."));
  };
  const submit = action(problem, async () => {
    const { members, others } = await peopleOf(board);
    const [member, known] = [members, others].map((people) => namesake(people, name.value));
    if (member) {
      throw new Error(
        `${member.name} is already in this job. Give them a new link under People, ` +
          "or choose another name for someone else.",
      );
    }
    if (!known) return create();
    fill(
      offer,
      h("p.notice", `${described(known)} already has a link.`),
      h(
        "div.row",
        h("button.primary", { onclick: action(problem, () => admit(known)) }, "Add them to this job"),
        h("button", { onclick: action(problem, create) }, "Make a second account"),
      ),
    );
  });
  openDialog(
    "Invite someone",
    h(
      "p.muted",
      "Each person needs their own link, so that their error rate is their own. A link is shown only this once.",
    ),
    h(
      "form.stack",
      { onsubmit: submit, oninput: () => fill(offer) },
      h("div.fields", field("Name", name), field("Role", role)),
      problem,
      h("div.row", h("button.primary", "Make a link")),
    ),
    offer,
    links,
  );
}

export async function showMembers(board) {
  const list = h("div.stack");
  const link = h("div", { "aria-live": "polite" });
  const problem = problemLine();
  const membership = (method, id) => call(method, `${board.path}/members/${id}`);
  const changing = (work) => async () => {
    await work();
    board.reload();
    await draw();
  };

  function offers(person) {
    const theirToken = person.managed && person.id !== board.user.id;
    const renew = async () => {
      const token = await replaceToken(person);
      if (token) fill(link, linkFor(board.job, person, token));
    };
    const remove = async () => {
      const loss = "They can no longer open this job. Their answers still count.";
      if (await confirmedFor(person, "Remove", loss)) await membership("DELETE", person.id);
    };
    return {
      "New link": theirToken && changing(renew),
      Revoke: theirToken && !person.revoked && changing(() => revokeToken(person)),
      Remove: changing(remove),
    };
  }

  async function draw() {
    const { members, others } = await peopleOf(board);
    fill(
      list,
      members.length ? peopleTable(members, problem, offers) : h("p", "Nobody has been invited."),
      others.length > 0 && admission(others),
    );
  }

  function admission(others) {
    const captions = others.map((person) => [person.id, described(person)]);
    const who = select({ required: true }, { "": "Choose…", ...Object.fromEntries(captions) });
    const onsubmit = action(
      problem,
      changing(() => membership("PUT", who.value)),
    );
    return h(
      "form.row.end",
      { onsubmit },
      field("Someone who already has a link", who),
      h("button", "Add"),
    );
  }

  await draw();
  openDialog(
    "People in this job",
    h(
      "p.muted",
      "A new link ends the old one. Revoking shuts someone out of every job, and removing out of " +
        "this one. Their answers still count, unless you exclude them.",
    ),
    link,
    problem,
    list,
  );
}
