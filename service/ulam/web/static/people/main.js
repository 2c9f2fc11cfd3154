// Everyone whom the user manages: adding them, and replacing or revoking their tokens.

import { call } from "../shared/api.js";
import { action, byId, field, fill, h, nameInput, problemLine, select } from "../shared/dom.js";
import {
  knownPeople,
  linkToCopy,
  namesake,
  newPerson,
  peopleTable,
  replaceToken,
  revokeToken,
} from "../shared/people.js";
import { openPage } from "../shared/session.js";

const ROLES_TO_JOIN = {
  annotator: "Annotator: labels in the jobs that they are added to",
  expert: "Expert: an annotator whose labels are the truth",
  viewer: "Viewer: watches the jobs that they are added to",
  machine: "Machine: a program that labels",
};
const ALL_ROLES = {
  engineer: "Engineer: creates and runs jobs",
  ...ROLES_TO_JOIN,
  admin: "Admin: may do everything",
};

function showLink(person, token) {
  if (!token) return;
  const hint = "It is shown only this once. It also serves as their token for the command line.";
  fill(byId("new-link"), linkToCopy(person, "", token), h("p.hint", hint));
  byId("new-link").querySelector("input").focus();
}

function drawPeople(user, people) {
  const changing = (work) => async () => {
    await work();
    drawPeople(user, await knownPeople());
  };
  const offers = (person) => {
    // For oneself, either would end this very session.
    if (!person.managed || person.id === user.id) return {};
    return {
      "New link": changing(async () => showLink(person, await replaceToken(person))),
      Revoke: !person.revoked && changing(() => revokeToken(person)),
    };
  };
  const nobody = h("p.muted", "You have added nobody yet.");
  fill(byId("people"), people.length ? peopleTable(people, byId("problem"), offers) : nobody);
}

function additionForm(user) {
  const name = nameInput({ autocomplete: "off" });
  const role = select({}, user.role === "admin" ? ALL_ROLES : ROLES_TO_JOIN);
  const problem = problemLine();
  const onsubmit = action(problem, async () => {
    const twin = namesake(await knownPeople(), name.value);
    if (twin) {
      const way = twin.managed ? "Give them a new link" : "Add them to a job from its dashboard";
      throw new Error(`There is already a ${twin.name}. ${way}, or choose another name.`);
    }
    const added = await call("POST", "v1/users", newPerson(name.value, role.value));
    name.value = "";
    showLink(added, added.token);
    drawPeople(user, await knownPeople());
  });
  return h(
    "form.stack",
    { onsubmit },
    h("div.fields", field("Name", name), field("Role", role)),
    problem,
    h("div.row", h("button.primary", "Add")),
  );
}

openPage(["v1/users?shared=true"], (user, { users }) => {
  fill(byId("addition"), additionForm(user));
  drawPeople(user, users);
});
