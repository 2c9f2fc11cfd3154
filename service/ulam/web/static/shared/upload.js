// Choosing files, seeing what the server understood of them, and correcting that.

import { call } from "./api.js";
import { field, fill, h, notices, problemLine, say, select, table } from "./dom.js";
import { count, percent } from "./format.js";
import { dropZone } from "./drop-zone.js";
import { glimpse } from "./item.js";

const ROLES = {
  id: "Item id",
  text: "Text to show",
  image: "Image to show",
  audio: "Audio to play",
  messages: "Conversation to show",
  field: "Named field to show",
  choices: "Choices",
  hypothesis: "Hypothesis",
  feature: "Feature",
  gold: "Gold label",
  metadata: "Metadata",
};
// The roles that many columns can have, and their keys in `columns`.
const LISTS = {
  hypothesis: "hypotheses",
  feature: "features",
  field: "fields",
  metadata: "metadata",
};
const UNKNOWN_LABELS = {
  "": "Abstain in logs",
  error: "Are an error",
  abstain: "Count as abstaining",
};
const DECIMALS = { "": "Detected", ".": "Point: 1.5", ",": "Comma: 1,5" };
const SAMPLES = 3;

export class Upload {
  files = [];
  #readable = false;
  #checked = Promise.resolve();
  #columns = [];
  #remapped = false;
  #checks = 0;
  #summary = h("p", { role: "status" });
  #problem = problemLine();
  #details = h("div.stack.mapping");
  #encoding = this.#input("Detected");
  #sheet = this.#input("The first");
  #unknown = select({ onchange: () => this.check() }, UNKNOWN_LABELS);
  #decimal = select({ onchange: () => this.check() }, DECIMALS);
  #extract = this.#input("Answer: (\\w+)");
  #labels = this.#input('{"yes": "spam"}');
  #filter = this.#input("flexible-extract");
  // These name columns of the files as they are, which a preview of the joined table lacks.
  #long = {
    id: this.#input("id"),
    hypothesis: this.#input("hypothesis"),
    prediction: this.#input("prediction"),
  };

  /** `classes()` gives the job's, or null. `onFile` and `onPreview` hear of each new one. */
  constructor({ classes, onFile, onPreview }) {
    Object.assign(this, { classes, onPreview });
    const options = h(
      "details",
      h("summary.muted", "Reading options"),
      h(
        "div.fields",
        field("Unknown labels", this.#unknown),
        field("Label pattern", this.#extract, "Its group is the label."),
        field("Other spellings", this.#labels, "As JSON."),
        field("Column of ids", this.#long.id),
        field("Column of hypotheses", this.#long.hypothesis, "In a long table."),
        field("Column of predictions", this.#long.prediction, "In a long table, or a file a model."),
        field("Filter", this.#filter, "Of lm-evaluation-harness."),
        field("Encoding", this.#encoding),
        field("Decimal mark", this.#decimal),
        field("Sheet", this.#sheet),
      ),
    );
    const outcome = h(
      "div.stack",
      { hidden: true },
      this.#summary,
      this.#problem,
      this.#details,
      options,
    );
    const take = (files, name) => {
      this.files = files;
      this.#remapped = false;
      fill(this.#details);
      outcome.hidden = false;
      onFile({ name });
      this.check();
    };
    this.element = h("div.stack", dropZone(take, { several: true }), outcome);
  }

  #input(placeholder) {
    return h("input", { placeholder, spellcheck: false, onchange: () => this.check() });
  }

  /** The multipart body that reads the file as it is now mapped, once its preview has passed. */
  async body() {
    await this.#checked;
    if (!this.#readable) throw new Error("The file has a problem, shown above. Mend that first.");
    return this.#form();
  }

  #form() {
    const form = new FormData();
    for (const { file, path } of this.files) form.append("file", file, path);
    form.set("unknown_labels", this.#unknown.value);
    const columns = this.#remapped ? mapping(this.#columns) : {};
    for (const [key, { value }] of Object.entries(this.#long)) if (value) columns[key] = value;
    form.set("columns", JSON.stringify(columns));
    // The server takes an empty field as one left out.
    form.set("encoding", this.#encoding.value.trim());
    form.set("decimal", this.#decimal.value);
    form.set("sheet", this.#sheet.value.trim());
    form.set("extract", this.#extract.value);
    form.set("labels", this.#labels.value.trim());
    form.set("filter", this.#filter.value.trim());
    return form;
  }

  check() {
    if (this.files.length) this.#checked = this.#check(++this.#checks);
  }

  async #check(number) {
    say(this.#summary, "Reading…");
    const body = this.#form();
    if (this.classes()) body.set("classes", JSON.stringify(this.classes()));
    const [preview, error] = await call("POST", "v1/previews", body).then(
      (reply) => [reply],
      (error) => [null, error],
    );
    if (number !== this.#checks) return;
    this.#readable = Boolean(preview);
    say(this.#problem, error?.message ?? "");
    say(this.#summary, preview ? summary(preview) : "");
    // After an error the last table stays, so that the mapping that caused it can be changed.
    if (!preview) return;
    this.#draw(preview);
    this.onPreview?.(preview);
  }

  #draw(preview) {
    this.#columns = preview.columns.map((column) => ({ ...column }));
    const items = preview.first_items.slice(0, SAMPLES);
    const row = (column) => [
      column.header,
      select(
        {
          "aria-label": `Use of ${column.header}`,
          "data-key": column.header,
          onchange: (event) => this.#assign([column], event.target.value),
        },
        ROLES,
        column.role,
      ),
      samples(column, items),
    ];
    const scrolled = this.#details.querySelector(".scroll")?.scrollTop;
    const columns = table("Columns", ["Column", "Use as", "First values"], this.#columns.map(row));
    const unused = () => this.#columns.filter(({ role }) => role === "metadata");
    const useAll = h(
      "button",
      { onclick: () => this.#assign(unused(), "hypothesis") },
      "Use every metadata column as a hypothesis",
    );
    const offerAll = !preview.hypotheses && unused().length > 1;
    fill(
      this.#details,
      columns,
      offerAll && h("div.row", useAll),
      unreadTable(preview.unread),
      notices(preview.warnings),
    );
    columns.scrollTop = scrolled;
  }

  #assign(columns, role) {
    const rival = !LISTS[role] && this.#columns.find((other) => other.role === role);
    if (rival) rival.role = "metadata";
    for (const column of columns) column.role = role;
    this.#remapped = true;
    this.check();
  }
}

function mapping(columns) {
  const mapped = {};
  for (const { header, role } of columns) {
    if (LISTS[role]) (mapped[LISTS[role]] ??= []).push(header);
    else mapped[role] = header;
  }
  return mapped;
}

function summary({ format, encoding, items, hypotheses, classes }) {
  const contents = `${count(items, "item")} and ${count(hypotheses, "hypothesis", "hypotheses")}`;
  const named = classes.slice(0, 12).join(", ") + (classes.length > 12 ? ", …" : "");
  const readAs = [format, encoding].filter(Boolean).join(", ");
  return `${contents} (${readAs}). ${classes.length ? `Classes: ${named}` : "No classes yet"}.`;
}

function unreadTable(unread) {
  const output = ({ text, count }) => h("div.row", glimpse({ text }), h("span.hint", `×${count}`));
  const row = (one) => [h("bdi", one.hypothesis), percent(one.share, 1), one.outputs.map(output)];
  const headers = ["Hypothesis", "Unread", "Commonest unread outputs"];
  return unread.length > 0 && table("Unread outputs", headers, unread.map(row));
}

function samples({ header, role, name }, items) {
  if (role === "image")
    return h(
      "div.row",
      items.map((item) => glimpse({ ...item, text: null })),
    );
  const group = { ...LISTS, hypothesis: "predictions" }[role];
  const value = (item) => {
    if (role === "messages") return item.messages.at(-1)?.content;
    if (role === "choices") return Object.values(item.choices).join(" / ");
    return group ? item[group][name ?? header] : item[role];
  };
  return glimpse({ text: items.map((item) => value(item) ?? "–").join("  ·  ") });
}
