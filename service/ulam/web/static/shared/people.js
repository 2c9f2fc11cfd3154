// Lists of people, and the links that sign them in.

import { address, call } from "./api.js";
import { action, badge, field, h, say, table } from "./dom.js";
import { capital } from "./format.js";

/** `page` is where the link leads. The server keeps no token, so this is its only showing. */
export function linkToCopy({ name, machine }, page, token) {
  const value = machine ? token : `${address(page)}#token=${token}`;
  const link = h("input", { readonly: true, value, onfocus: () => link.select() });
  const copy = () => {
    link.select();
    // The newer clipboard API does not exist on plain HTTP, as on an office network.
    if (document.execCommand("copy")) say(button, "Copied");
  };
  const button = h("button", { onclick: copy }, "Copy");
  return h("div.row.end", field(`${machine ? "Token" : "Link"} for ${name}`, link), button);
}

/** The forms offer a machine as a role, though to the server it is a kind of annotator. */
export const newPerson = (name, role) =>
  role === "machine" ? { name, role: "annotator", machine: true } : { name, role };

export const replaceToken = async (person) =>
  (await call("POST", `v1/users/${person.id}/token`)).token;

export const revokeToken = (person) => call("DELETE", `v1/users/${person.id}/token`);

export const namesake = (people, name) =>
  people.find((person) => person.name.toLowerCase() === name.trim().toLowerCase());

/** `offers(person)` gives {caption: work} for each button in their row. */
export function peopleTable(people, problem, offers) {
  const button = (person, [caption, work]) =>
    h(
      "button.quiet",
      {
        "aria-label": `${caption}: ${person.name}`,
        "data-key": `${caption} ${person.id}`,
        onclick: action(problem, work),
      },
      caption,
    );
  const row = (person) => [
    [h("bdi", person.name), " ", person.revoked && badge("Revoked", "bad")],
    person.machine ? "Machine" : capital(person.role),
    Object.entries(offers(person)).map((offer) => offer[1] && button(person, offer)),
  ];
  return h(
    "div.people",
    table("People", ["Name", "Role", h("span.unseen", "Actions")], people.map(row)),
  );
}
