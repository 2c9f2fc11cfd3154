// Everyone whom the user manages: adding them, and replacing or revoking their tokens.

import { call, get } from "../shared/api.js";
import { action, byId, field, fill, h, nameInput, problemLine, select } from "../shared/dom.js";
import {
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
  viewer: "Viewer: watches the jobs that they are added to",
  machine: "Machine: a program that labels",
};
const ALL_ROLES = {
  engineer: "Engineer: creates and runs jobs",
  ...ROLES_TO_JOIN,
  admin: "Admin: may do everything",
};

const everyone = async () => (await get("v1/users")).users;

function showLink(person, token) {
  const hint = "It is shown only this once. It also serves as their token for the command line.";
  fill(byId("new-link"), linkToCopy(person, "", token), h("p.hint", hint));
  byId("new-link").querySelector("input").focus();
}

function drawPeople(user, people) {
  const changing = (work) => async () => {
    fill(byId("new-link"));
    await work();
    drawPeople(user, await everyone());
  };
  const offers = (person) => {
    if (person.id === user.id) return {}; // Either would end this very session.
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
    const twin = namesake(await everyone(), name.value);
    if (twin) {
      throw new Error(
        `There is already a ${twin.name}. Give them a new link, or choose another name.`,
      );
    }
    const added = await call("POST", "v1/users", newPerson(name.value, role.value));
    name.value = "";
    showLink(added, added.token);
    drawPeople(user, await everyone());
  });
  return h(
    "form.stack",
    { onsubmit },
    h("div.fields", field("Name", name), field("Role", role)),
    problem,
    h("div.row", h("button.primary", "Add")),
  );
}

openPage(["v1/users"], (user, { users }) => {
  fill(byId("addition"), additionForm(user));
  drawPeople(user, users);
});
