// Choosing a file, seeing what the server understood of it, and correcting that.

import { call } from "./api.js";
import { field, fill, h, notices, problemLine, say, select, table } from "./dom.js";
import { count } from "./format.js";
import { glimpse } from "./item.js";

const ROLES = {
  id: "Item id",
  text: "Text to show",
  image: "Image to show",
  hypothesis: "Hypothesis",
  feature: "Feature",
  gold: "Gold label",
  metadata: "Metadata",
};
// The roles that many columns can have, and their keys in `columns`.
const LISTS = { hypothesis: "hypotheses", feature: "features", metadata: "metadata" };
const UNKNOWN_LABELS = { error: "Are an error", abstain: "Count as abstaining" };
const DECIMALS = { "": "Detected", ".": "Point: 1.5", ",": "Comma: 1,5" };
const SAMPLES = 3;

export function dropZone(onFile) {
  const caption = h("strong", "Drop a file here, or choose one");
  const take = (file) => {
    if (!file) return;
    say(caption, file.name);
    onFile(file);
    input.value = ""; // So that the same file can be chosen again once it is mended.
  };
  const input = h("input.unseen", { type: "file", onchange: () => take(input.files[0]) });
  const drag = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") take(event.dataTransfer.files[0]);
  };
  const formats = h("span.hint", "CSV, TSV, JSON, JSON Lines, Parquet, XLSX or Label Studio tasks");
  const zone = h(
    "label.drop",
    { ondragover: drag, ondragleave: drag, ondrop: drag },
    input,
    caption,
    formats,
  );
  return zone;
}

export class Upload {
  file = null;
  #readable = false;
  #checked = Promise.resolve();
  #columns = [];
  #remapped = false;
  #checks = 0;
  #summary = h("p", { role: "status" });
  #problem = problemLine();
  #details = h("div.stack.mapping");
  #encoding = h("input", { placeholder: "Detected", onchange: () => this.check() });
  #sheet = h("input", { placeholder: "The first", onchange: () => this.check() });
  #unknown = select({ onchange: () => this.check() }, UNKNOWN_LABELS);
  #decimal = select({ onchange: () => this.check() }, DECIMALS);

  /** `classes()` gives the job's, or null. `onFile` and `onPreview` hear of each new one. */
  constructor({ classes, onFile, onPreview }) {
    Object.assign(this, { classes, onPreview });
    const options = h(
      "details",
      h("summary.muted", "Reading options"),
      h(
        "div.fields",
        field("Labels outside the classes", this.#unknown),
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
    const zone = dropZone((file) => {
      this.file = file;
      this.#remapped = false;
      fill(this.#details);
      outcome.hidden = false;
      onFile(file);
      this.check();
    });
    this.element = h("div.stack", zone, outcome);
  }

  /** The multipart body that reads the file as it is now mapped, once its preview has passed. */
  async body() {
    await this.#checked;
    if (!this.#readable) throw new Error("The file has a problem, shown above. Mend that first.");
    return this.#form();
  }

  #form() {
    const form = new FormData();
    form.set("file", this.file);
    form.set("unknown_labels", this.#unknown.value);
    if (this.#remapped) form.set("columns", JSON.stringify(mapping(this.#columns)));
    // The server takes an empty field as one left out.
    form.set("encoding", this.#encoding.value.trim());
    form.set("decimal", this.#decimal.value);
    form.set("sheet", this.#sheet.value.trim());
    return form;
  }

  check() {
    if (this.file) this.#checked = this.#check(++this.#checks);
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
    fill(this.#details, columns, offerAll && h("div.row", useAll), notices(preview.warnings));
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

function samples({ header, role, name }, items) {
  if (role === "image")
    return h(
      "div.row",
      items.map((item) => glimpse({ ...item, text: null })),
    );
  const group = { hypothesis: "predictions", feature: "features", metadata: "metadata" }[role];
  const value = (item) => (group ? item[group][name ?? header] : item[role]) ?? "–";
  return glimpse({ text: items.map(value).join("  ·  ") });
}
