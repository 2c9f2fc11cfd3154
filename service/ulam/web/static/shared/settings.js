// A job's settings as a form, for a new job and for one that exists.

import { field, fill, h, nameInput, select } from "./dom.js";
import { refusePlainly } from "./words.js";

// A kind of control makes its element from a setting's value, and reads the value back.

const rounded = (value) => Number(value.toPrecision(12));

/** Shown as `scale` times the setting: 100 for a percentage. Empty is null. */
const numeric = (scale, attributes) => ({
  make: (value) =>
    h("input", {
      type: "number",
      step: "any",
      required: !attributes.placeholder,
      value: value === null ? null : rounded(scale * value),
      ...attributes,
    }),
  read: (input) => (input.value ? rounded(input.valueAsNumber / scale) : null),
});
const choice = (options) => ({
  make: (value) => select({}, options, value),
  read: (list) => list.value,
});
const NO_COLUMN = { "": "Nothing: each stands alone" };
const column = {
  make: (value) => select({}, value ? { ...NO_COLUMN, [value]: value } : NO_COLUMN, value ?? ""),
  read: (list) => list.value || null,
};
const tick = {
  make: (checked) => h("input", { type: "checkbox", checked }),
  read: (box) => box.checked,
};
const name = { make: (value) => nameInput({ value }), read: (input) => input.value };
const prose = {
  make: (value) => h("textarea", { rows: 4, maxlength: 20000 }, value),
  read: (area) => area.value,
};
const classList = {
  make: (names) =>
    h("textarea", { rows: 4, placeholder: "Taken from the file" }, names?.join("\n")),
  read(area) {
    const trimmed = (parts) => parts.map((part) => part.trim()).filter(Boolean);
    const lines = trimmed(area.value.split("\n"));
    // A job needs two classes, so a single line can only be a list.
    const names = lines.length === 1 ? trimmed(lines[0].split(",")) : lines;
    return names.length ? names : null;
  },
};

const ends = {
  make: (scale) => h("input", { value: scale.join(" to "), required: true, pattern: "\\s*-?[\\d.]+\\s+to\\s+-?[\\d.]+\\s*" }),
  read: (input) => input.value.split("to").map(Number),
};
const linesOf = (area) => area.value.split("\n").map((line) => line.trim()).filter(Boolean);
const names = {
  make: (given) => h("textarea", { rows: 3, placeholder: "None" }, given?.join("\n")),
  read(area) {
    const given = linesOf(area).flatMap((line) => line.split(/\s*,\s*/));
    return given.length ? given : null;
  },
};
/** A line for each KEY = VALUE. */
const pairs = (placeholder, convert) => ({
  make: (given) =>
    h("textarea", { rows: 3, placeholder }, Object.entries(given ?? {}).map((pair) => pair.join(" = ")).join("\n")),
  read(area) {
    const parts = linesOf(area).map((line) => line.match(/([^=]*)=?(.*)/).slice(1));
    const entries = parts.map(([key, value]) => [key.trim(), convert(value.trim())]);
    return entries.length ? Object.fromEntries(entries) : null;
  },
});

const setting = (label, kind, initial, hint) => ({ label, kind, initial, hint });

const BASICS = {
  name: setting("Name", name, ""),
  task: setting("Annotators’ task", choice({}), "classify"),
};
const TASK = {
  instructions: setting("Instructions", prose, "", "Annotators see these beside each item."),
  classes: setting("Classes", classList, null, "One a line, in the order of their keys."),
  scale: setting("Scale", ends, [1, 5], "The lowest and the highest rating."),
  criteria: setting("Criteria", names, null, "One a line. An output gets an answer for each."),
  weights: setting("Weights", pairs("safe = 2", parseFloat), null, "In the score. The rest weigh 1."),
  rubric: setting(
    "Rubric",
    pairs("1 = Useless\n5 = Could not be better\nsafe = Could it harm anyone?", String),
    null,
    "Words to show beside a point or a criterion.",
  ),
  match_case: setting(
    "Case matters",
    tick,
    false,
    "Otherwise outputs that differ only in case share one verdict.",
  ),
};
const CLAIMS = {
  metric: setting(
    "Metric",
    name,
    "accuracy",
    "Or macro-f1 or balanced-accuracy. For one class, such as fraud: f1:fraud, precision:fraud " +
      "or recall:fraud.",
  ),
  certify: setting(
    "Certify the winner",
    tick,
    true,
    "Where the other settings allow it, an audit on random items follows the search, and ends in " +
      "a file that anyone can check. Without it, the result is an estimate.",
  ),
  precision: setting(
    "Measure the winner to ± points",
    numeric(100, { min: 0.01, max: 49, placeholder: "Don’t measure" }),
    null,
    "±3 in 100, or ±0.12 from 1 to 5, takes some hundreds of answers. Half that takes four times as many.",
  ),
};
const SCOPE = {
  scope: setting(
    "The gate and the score are about",
    choice({ traffic: "Future items like these", pool: "These items alone" }),
    "traffic",
  ),
  group: setting(
    "Items belong together by",
    column,
    null,
    "Such as a conversation or a document. Its items then count as one draw.",
  ),
  traffic_margin: setting(
    "Margin on future traffic (points)",
    numeric(100, { min: 0, max: 99, placeholder: "Whatever comes" }),
    null,
    "Label on until the certificate shows that no rival is further ahead there.",
  ),
};
const EXPERTS = {
  review: setting("Send disputes to the experts", tick, false, "Items on which annotators disagree."),
  spot_checks: setting(
    "Random items for the experts",
    numeric(1, { min: 1, step: 1, placeholder: "None" }),
    null,
    "To score annotators and machines by.",
  ),
};
const STOPPING = {
  target: setting(
    "Hypothesis to find",
    choice({ best: "The best, though none is perfect", exact: "The one that is exactly right" }),
    "best",
  ),
  confidence: setting("Confidence (%)", numeric(100, { min: 1, max: 99.9999 }), 0.95),
  tolerance: setting(
    "Tolerance (points)",
    numeric(100, { min: 0, max: 99 }),
    0.01,
    "A gap this small doesn’t matter. A point is a percentage point, or one step of a rating scale.",
  ),
  budget: setting("Most answers", numeric(1, { min: 1, step: 1, placeholder: "No limit" }), null),
  on_converged: setting(
    "Once it is found",
    choice({ teach: "Label enough for a model", stop: "Stop", continue: "Keep searching" }),
    "teach",
  ),
};
const ASKING = {
  lease_seconds: setting(
    "Minutes to hold an item",
    numeric(1 / 60, { min: 0, max: 43_200 }),
    300,
    "Then someone else may get it.",
  ),
  noise: setting(
    "Annotators’ error rate (%)",
    numeric(100, { min: 0.0001, max: 49.99, placeholder: "Learned for each" }),
    null,
  ),
  strategy: setting(
    "Rule for the next item",
    choice({
      "modified-ngbs": "The usual (modified NGBS)",
      ngbs: "NGBS",
      gbs: "GBS, for answers that never err",
      "repeated-gbs": "GBS with repeats",
      agnostic: "Agnostic, within a budget",
      random: "At random",
    }),
    "modified-ngbs",
  ),
  reask: setting("Ask the same annotator again", tick, false, "Suits a flaky test, not a person."),
};
export const METHODS = { auto: "The better of both", "svm+": "SVM+", svm: "Plain SVM" };
const LEARNING = {
  train_after: setting("Labelled items to train on", numeric(1, { min: 1, step: 1 }), 100),
  method: setting("Kind of model", choice(METHODS), "auto"),
  text_features: setting(
    "It reads text by",
    choice({ auto: "The best that is installed", tfidf: "Word counts", embeddings: "Embeddings" }),
    "auto",
  ),
};
const SETTINGS = { ...BASICS, ...TASK, ...CLAIMS, ...SCOPE, ...EXPERTS, ...STOPPING, ...ASKING, ...LEARNING };
// The API has these as shares of the scale. The pages have them in points, as they have every score.
const IN_POINTS = ["tolerance", "precision", "traffic_margin"];

export class SettingsForm {
  controls = {};
  shownMetadata = h("div.row", { role: "group", "aria-label": "Metadata that annotators see" });
  #atFirst;
  #points = 100; // in the whole scale

  /** Without a job, it starts from the defaults. */
  constructor(tasks, job = {}) {
    const fields = (group) =>
      h(
        "div.fields",
        Object.keys(group).map((key) => this.#field(key, job[key] ?? group[key].initial)),
      );
    const folded = (title, group, open) =>
      h("details.settings", { open }, h("summary.muted", title), fields(group));
    this.element = h(
      "div.stack",
      [BASICS, TASK].map(fields),
      this.shownMetadata,
      fields(CLAIMS),
      folded("Future traffic", SCOPE, "id" in job),
      folded("Experts", EXPERTS),
      folded("When to stop", STOPPING, "id" in job),
      folded("How items are handed out", ASKING),
      folded("The trained model", LEARNING),
    );
    // A browser cannot point at a fault inside a closed section.
    const unfold = ({ target }) => target.closest("details")?.setAttribute("open", "");
    this.element.addEventListener("invalid", unfold, { capture: true });
    this.#offerTasks(tasks, job);
    this.offerMetadata(job.show ?? [], job.show);
    this.#atFirst = this.values();
  }

  /** Each task has some settings of its own, and a pool fixes the task. */
  #offerTasks(tasks, job) {
    const { task, tolerance, scale } = this.controls;
    task.append(...tasks.map((one) => new Option(one.title, one.task, false, one.task === job.task)));
    const follow = () => {
      const { settings: own, tolerance: usual } = tasks.find((one) => one.task === task.value);
      for (const key of tasks.flatMap((one) => one.settings)) {
        const control = this.controls[key];
        control.closest(".field").hidden = !own.includes(key);
        if (!own.includes(key)) control.value = SETTINGS[key].kind.make(SETTINGS[key].initial).value;
      }
      const [low, high] = own.includes("scale") ? ends.read(scale) : [0, 1];
      this.#countIn(high > low && (low !== 0 || high !== 1) ? high - low : 100);
      // As a default, it gives way to whatever the user has typed.
      if (!job.items) tolerance.defaultValue = rounded(this.#points * (task.value === job.task ? job.tolerance : usual));
    };
    for (const key of ["task", "match_case", "scale", "criteria"])
      this.controls[key].disabled = job.items > 0;
    for (const control of [task, scale]) control.addEventListener("change", follow);
    follow();
  }

  /** Each setting stays the same share of the scale. */
  #countIn(points) {
    for (const input of IN_POINTS.map((key) => this.controls[key])) {
      const typed = input.value === input.defaultValue ? [] : ["value"];
      for (const part of [...typed, "defaultValue", "min", "max"])
        if (input[part]) input[part] = rounded((input[part] * points) / this.#points);
    }
    this.#points = points;
  }

  #field(key, value) {
    const { label, kind, hint } = SETTINGS[key];
    const control = (this.controls[key] = kind.make(value));
    if (kind !== tick) return field(label, control, hint);
    return h("div.field", h("label.check", control, label), h("p.hint", hint));
  }

  get #shown() {
    return [...this.shownMetadata.querySelectorAll(":checked")].map((box) => box.value);
  }

  /** Let the user choose which of these columns annotators see, and which groups the items. */
  offerMetadata(names, chosen = this.#shown) {
    const box = (value) =>
      h(
        "label.check",
        h("input", { type: "checkbox", value, "data-key": value, checked: chosen.includes(value) }),
        value,
      );
    this.shownMetadata.hidden = !names.length;
    const { group } = this.controls;
    const options = [...new Set([...names, group.value])].filter(Boolean);
    const option = (value) => new Option(value, value, false, value === group.value);
    fill(group, group.options[0], options.map(option));
    fill(this.shownMetadata, h("span.muted", "Annotators also see:"), names.map(box));
  }

  values() {
    const read = ([key, control]) => [key, SETTINGS[key].kind.read(control)];
    const values = Object.fromEntries(Object.entries(this.controls).map(read));
    for (const key of IN_POINTS) values[key] &&= rounded((100 * values[key]) / this.#points);
    return { ...values, show: this.#shown };
  }

  /** Only what the user changed, so that saving cannot undo what was saved elsewhere meanwhile. */
  changes() {
    const changed = ([key, value]) => JSON.stringify(value) !== JSON.stringify(this.#atFirst[key]);
    return Object.fromEntries(Object.entries(this.values()).filter(changed));
  }
}

/** Throw the server's refusal again, with each setting called what the form calls it. */
export function inFormsWords(error) {
  const labels = Object.entries(SETTINGS).map(([key, { label }]) => [key, label]);
  refusePlainly(error, Object.fromEntries(labels));
}
