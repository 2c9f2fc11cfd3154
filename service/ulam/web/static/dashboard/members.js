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
  changeAnnotator,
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
import { accepted, kindOfJoining } from "./evidence.js";

const ROLES = {
  annotator: "Annotator: labels items",
  expert: "Expert: their labels are the truth",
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

/** In this job only. There they may go by another name than their own. */
async function markAsExpert({ path }, { id }) {
  const { annotators } = await get(`${path}/annotators`);
  const name = annotators.find(({ user }) => user === id)?.name;
  if (!name) throw new Error("They were added, but only an annotator can be made an expert here.");
  await changeAnnotator(path, name, { expert: true });
}

export function invite(board, chosenRole) {
  const name = nameInput({ autocomplete: "off" });
  const explain = () => (experts.hidden = role.value !== "expert");
  const role = select({ onchange: explain }, ROLES, chosenRole);
  const experts = h(
    "p.hint",
    "Once a job has an expert, its certificate, gate and score rest on experts’ labels alone, and " +
      "wait for them. Experts are asked only for what needs them.",
  );
  explain();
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
    if (!(await accepted(board, kindOfJoining(board, body), "Invite anyway"))) return;
    const invited = await call("POST", `${board.path}/invitations`, body);
    finish(linkFor(board.job, { ...invited, name: invited.name_in_job }, invited.token));
  };
  const admit = async (person) => {
    const expert = person.expert || role.value === "expert";
    if (!(await accepted(board, kindOfJoining(board, { expert }), "Add anyway"))) return;
    await call("PUT", `${board.path}/members/${person.id}`);
    if (expert && !person.expert) await markAsExpert(board, person);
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
      experts,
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
    const add = async () => {
      const kind = kindOfJoining(board, others.find(({ id }) => id === who.value));
      if (await accepted(board, kind, "Add anyway")) await membership("PUT", who.value);
    };
    const onsubmit = action(problem, changing(add));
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
