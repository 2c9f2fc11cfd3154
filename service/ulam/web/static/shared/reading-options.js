// How a file is to be read, where it does not show that itself.

import { field, h, select } from "./dom.js";

const typed = (label, placeholder, hint) => ({
  label,
  hint,
  make: () => h("input", { placeholder, spellcheck: false }),
});
const chosen = (label, options) => ({ label, make: () => select({}, options) });

/** By their names in the API. One with a dot is a key of `columns`. */
export const READING_OPTIONS = {
  unknown_labels: chosen("Unknown labels", {
    "": "The usual",
    error: "Are an error",
    abstain: "Count as abstaining",
  }),
  extract: typed("Label pattern", "Answer: (\\w+)", "Its group is the label."),
  labels: typed("Other spellings", '{"yes": "spam"}', "As JSON."),
  thresholds: typed("Thresholds", "[0.3, 0.5]", "For probabilities. Each makes a hypothesis."),
  // These name columns of the files as they are, which a preview of the joined table lacks.
  "columns.id": typed("Column of ids", "id"),
  "columns.hypothesis": typed("Column of hypotheses", "hypothesis", "In a long table."),
  "columns.prediction": typed(
    "Column of predictions",
    "prediction",
    "In a long table, or a file a model.",
  ),
  "columns.label": typed("Path of the label", "result.label", "In nested data, or Label Studio."),
  "columns.item": typed("Path of the item’s id", "task.id", "In nested data."),
  filter: typed("Filter", "flexible-extract", "Of lm-evaluation-harness."),
  annotator: typed("Everything is by", "Named in the file", "For a file that names nobody."),
  dates: chosen("Dates", { "": "Detected", "day-first": "Day first", "month-first": "Month first" }),
  encoding: typed("Encoding", "Detected"),
  decimal: chosen("Decimal mark", { "": "Detected", ".": "Point: 1.5", ",": "Comma: 1,5" }),
  sheet: typed("Sheet", "The first"),
};

export class ReadingOptions {
  #controls;

  /** Those of `open` are always in view, and `folded` on request. `onChange` hears a name. */
  constructor({ open = [], folded }, onChange) {
    const names = [...open, ...folded];
    this.#controls = new Map(names.map((name) => [name, READING_OPTIONS[name].make()]));
    const fields = (group) => {
      const one = (name) => {
        const control = this.#controls.get(name);
        control.addEventListener("change", () => onChange(name));
        return field(READING_OPTIONS[name].label, control, READING_OPTIONS[name].hint);
      };
      return group.length > 0 && h("div.fields", group.map(one));
    };
    this.element = h(
      "div.stack",
      fields(open),
      h("details", h("summary.muted", "Reading options"), fields(folded)),
    );
  }

  clear() {
    for (const control of this.#controls.values()) control.value = "";
  }

  /** The fields of a form, with `columns` as an object. */
  values() {
    const values = { columns: {} };
    for (const [name, { value }] of this.#controls) {
      const [outer, inner] = name.split(".");
      if (!value.trim()) continue;
      if (inner) values[outer][inner] = value;
      else values[name] = name === "extract" ? value : value.trim();
    }
    return values;
  }
}
