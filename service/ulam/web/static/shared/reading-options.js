// How a file is to be read, where it does not show that itself.

import { field, h, select } from "./dom.js";
import { ENCODINGS, withSamples } from "./encodings.js";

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
  "columns.prediction": typed("Path of the prediction", "scores.judge.answer", "In a log."),
  "columns.text": typed("Path of the text", "doc.question", "In a log, or in nested data."),
  "columns.label": typed("Path of the label", "result.label", "In nested data, or Label Studio."),
  "columns.item": typed("Path of the item’s id", "task.id", "In nested data."),
  filter: typed("Filter", "flexible-extract", "Of lm-evaluation-harness."),
  log_metric: chosen("Pick options as for", {
    "": "The task’s metric",
    acc: "acc",
    acc_norm: "acc_norm",
    acc_bytes: "acc_bytes",
    acc_mutual_info: "acc_mutual_info",
  }),
  log_scores: chosen("A log’s own scores", { "": "Are left out", true: "Are judges of free text" }),
  annotator: typed("Everything is by", "Named in the file", "For a file that names nobody."),
  dates: chosen("Dates", { "": "Detected", "day-first": "Day first", "month-first": "Month first" }),
  encoding: chosen("Encoding", ENCODINGS),
  decimal: chosen("Decimal mark", { "": "Detected", ".": "Point: 1.5", ",": "Comma: 1,5" }),
  sheet: typed("Sheet", "The first"),
  header: { label: "First row is the header", make: () => h("input", { type: "checkbox" }) },
};

export class ReadingOptions {
  #controls;
  // Only the user's own choice is sent, so that until then the server decides.
  #headerChosen = false;

  /** Those of `open` are always in view, and `folded` on request. `onChange` hears a name. */
  constructor({ open = [], folded }, onChange) {
    const names = ["header", ...open, ...folded];
    this.#controls = new Map(names.map((name) => [name, READING_OPTIONS[name].make()]));
    for (const [name, control] of this.#controls)
      control.addEventListener("change", () => {
        this.#headerChosen ||= name === "header";
        onChange(name);
      });
    const one = (name) =>
      field(READING_OPTIONS[name].label, this.control(name), READING_OPTIONS[name].hint);
    const fields = (group) => group.length > 0 && h("div.fields", group.map(one));
    this.header = h("label.check", this.control("header"), READING_OPTIONS.header.label);
    this.element = h(
      "div.stack",
      fields(open),
      h("details", h("summary.muted", "Reading options"), fields(folded)),
    );
  }

  control(name) {
    return this.#controls.get(name);
  }

  /** Start again, for these files. */
  clear(files) {
    for (const control of this.#controls.values()) control.value = "";
    this.#headerChosen = false;
    this.showHeader(null);
    withSamples(this.control("encoding"), files);
  }

  /** As the server read the file. Null is for a format that has no such row. */
  showHeader(header) {
    if (this.#headerChosen) return;
    this.header.hidden = header === null;
    this.control("header").checked = header;
  }

  /** The fields of a form, with `columns` as an object. */
  values() {
    const values = { columns: {} };
    if (this.#headerChosen) values.header = this.control("header").checked;
    for (const [name, { value }] of this.#controls) {
      const [outer, inner] = name.split(".");
      if (!value.trim()) continue;
      if (inner) values[outer][inner] = value;
      else values[name] = name === "extract" ? value : value.trim();
    }
    return values;
  }
}
