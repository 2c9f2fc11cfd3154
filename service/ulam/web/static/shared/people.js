// Lists of people, and the links that sign them in.

import { address, call } from "./api.js";
import { action, badge, confirmed, field, h, say, table } from "./dom.js";
import { capital, moment } from "./format.js";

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

const MARKS = ["machine", "expert"];

/** The forms offer those as roles, though to the server they are kinds of annotator. */
export const newPerson = (name, role) =>
  MARKS.includes(role) ? { name, role: "annotator", [role]: true } : { name, role };

export const roleOf = (person) => capital(MARKS.find((mark) => person[mark]) ?? person.role);

/** What tells two people of one name apart. */
export const origin = ({ added_by: by, added_at: at }) => (by ? `By ${by}, ` : "") + moment(at);

/** Ask first. The question names the person, in case the click was meant for another row. */
export const confirmedFor = (person, caption, consequence) =>
  confirmed(`${caption}: ${person.name}?`, h("p", consequence), caption);

/** The new token, unless the user thinks better of it. */
export async function replaceToken(person) {
  const loss = "The link that they have now stops working, in every job, until you send this one.";
  if (!person.revoked && !(await confirmedFor(person, "New link", loss))) return null;
  return (await call("POST", `v1/users/${person.id}/token`)).token;
}

export async function revokeToken(person) {
  const loss = "They are shut out of every job until they get a new link. Their answers stay.";
  if (await confirmedFor(person, "Revoke", loss)) await call("DELETE", `v1/users/${person.id}/token`);
}

// The space keeps the names "." and ".." from being read as steps of the path.
export const changeAnnotator = (job, name, change) =>
  call("PATCH", `${job}/annotators/${encodeURIComponent(name)}%20`, change);

/** Everyone whom the user manages or can add to a job. */
export const knownPeople = async () => (await call("GET", "v1/users?shared=true")).users;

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
    roleOf(person),
    h("span.hint", origin(person)),
    Object.entries(offers(person)).map((offer) => offer[1] && button(person, offer)),
  ];
  return h(
    "div.people",
    table("People", ["Name", "Role", "Added", h("span.unseen", "Actions")], people.map(row)),
  );
}
