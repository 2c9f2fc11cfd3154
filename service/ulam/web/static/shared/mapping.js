// The table of a file's columns, where the user says what each is for.

import { fill, h, select, table } from "./dom.js";

// The roles that many columns can have, and their keys in `columns`.
export const LISTS = {
  hypothesis: "hypotheses",
  probability: "probabilities",
  feature: "features",
  field: "fields",
  metadata: "metadata",
};

// Only a header can give these, since it also names the hypothesis.
const BY_HEADER = ["context", "judge"];

export class Mapping {
  element = h("div.mapping");
  /** As the server last read them: {header, role, sample}. */
  columns = [];
  // Only the user's own choices are sent, so the server goes on judging the other columns.
  #chosen = new Map();

  /** `roles` has a caption for each. The role "" leaves a column to the server. */
  constructor(roles, onChange) {
    Object.assign(this, { roles, onChange });
  }

  clear() {
    this.#chosen.clear();
    this.show([]);
  }

  /** The headers that have this role now. */
  having(role) {
    return this.columns.filter((one) => this.#roleOf(one) === role).map(({ header }) => header);
  }

  assign(headers, role) {
    if (!LISTS[role]) {
      for (const rival of this.having(role)) this.#chosen.delete(rival);
    }
    for (const header of headers) this.#chosen.set(header, role);
    this.show(this.columns);
    this.onChange();
  }

  /** The choices, as `columns` takes them. */
  values() {
    const mapped = {};
    for (const [header, role] of this.#chosen) {
      if (LISTS[role]) (mapped[LISTS[role]] ??= []).push(header);
      else if (role) mapped[role === "hypothesis_name" ? "hypothesis" : role] = header;
    }
    return mapped;
  }

  show(columns) {
    this.columns = columns;
    const row = (column) => [
      h("bdi", column.header),
      select(
        {
          "aria-label": `Use of ${column.header}`,
          "data-key": column.header,
          onchange: (event) => this.assign([column.header], event.target.value),
        },
        Object.fromEntries(Object.entries(this.roles).filter(([role]) => role === column.role || !BY_HEADER.includes(role))),
        this.#roleOf(column),
      ),
      column.sample,
    ];
    const scrolled = this.element.firstChild?.scrollTop;
    const headers = ["Column", "Use as", "First values"];
    fill(this.element, columns.length > 0 && table("Columns", headers, columns.map(row)));
    this.element.hidden = !columns.length;
    this.element.firstChild?.scrollTo({ top: scrolled });
  }

  #roleOf({ header, role }) {
    if (this.#chosen.has(header)) return this.#chosen.get(header);
    const taken = !LISTS[role] && [...this.#chosen.values()].includes(role);
    const spare = "" in this.roles ? "" : "metadata";
    return taken || !Object.hasOwn(this.roles, role) ? spare : role;
  }
}
