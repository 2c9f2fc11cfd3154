// Who belongs to the job: inviting people, giving them a new link, and removing them.

import { call, get } from "../shared/api.js";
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
  linkToCopy,
  namesake,
  newPerson,
  peopleTable,
  replaceToken,
  revokeToken,
} from "../shared/people.js";

const ROLES = {
  annotator: "Annotator: labels items",
  viewer: "Viewer: sees this dashboard",
  machine: "Machine: a program that labels",
};

const linkFor = (job, person, token) =>
  linkToCopy(person, `${person.role === "annotator" ? "label" : "dashboard"}/${job.id}`, token);

export function invite(board) {
  const name = nameInput({ autocomplete: "off" });
  const role = select({}, ROLES);
  const links = h("div.stack", { "aria-live": "polite" });
  const problem = problemLine();
  const submit = action(problem, async () => {
    const twin = namesake((await get(`${board.path}/members`)).users, name.value);
    if (twin) {
      throw new Error(
        `${twin.name} is already in this job. Give them a new link under People, ` +
          "or choose another name for someone else.",
      );
    }
    const body = newPerson(name.value, role.value);
    const invited = await call("POST", `${board.path}/invitations`, body);
    links.prepend(linkFor(board.job, { ...invited, name: invited.name_in_job }, invited.token));
    name.value = "";
    board.reload();
  });
  openDialog(
    "Invite someone",
    h(
      "p.muted",
      "Each person needs their own link, so that their error rate is their own. A link is shown only this once.",
    ),
    h(
      "form.stack",
      { onsubmit: submit },
      h("div.fields", field("Name", name), field("Role", role)),
      problem,
      h("div.row", h("button.primary", "Make a link")),
    ),
    links,
  );
}

export async function showMembers(board) {
  const list = h("div.stack");
  const link = h("div", { "aria-live": "polite" });
  const problem = problemLine();
  const membership = (method, id) => call(method, `${board.path}/members/${id}`);
  const changing = (work) => async () => {
    fill(link);
    await work();
    board.reload();
    await draw();
  };

  async function draw() {
    const [{ users: members }, { users: managed }] = await Promise.all(
      [`${board.path}/members`, "v1/users"].map(get),
    );
    const among = (people, { id }) => people.some((one) => one.id === id);
    const offers = (person) => {
      const theirToken = among(managed, person) && person.id !== board.user.id;
      const renew = async () => fill(link, linkFor(board.job, person, await replaceToken(person)));
      return {
        "New link": theirToken && changing(renew),
        Revoke: theirToken && !person.revoked && changing(() => revokeToken(person)),
        Remove: changing(() => membership("DELETE", person.id)),
      };
    };
    const outside = (person) => person.role !== "admin" && person.id !== board.job.owner;
    const others = managed.filter((person) => outside(person) && !among(members, person));
    fill(
      list,
      members.length ? peopleTable(members, problem, offers) : h("p", "Nobody has been invited."),
      others.length > 0 && admission(others),
    );
  }

  function admission(others) {
    const captions = others.map(({ id, name, role }) => [id, `${name} (${role})`]);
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
