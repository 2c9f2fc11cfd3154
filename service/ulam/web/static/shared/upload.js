// Choosing files, seeing what the server understood of them, and correcting that.

import { call } from "./api.js";
import { afterClick, fill, h, problemLine, say } from "./dom.js";
import { dropZone } from "./drop-zone.js";
import { glimpse } from "./item.js";
import { Mapping } from "./mapping.js";
import { ReadingOptions } from "./reading-options.js";
import { captionOf, fieldsIn, inPlainWords } from "./words.js";

// Under another of these the file has other headers, so what was said of the old ones is void.
const RESHAPING = ["encoding", "sheet", "header"];
const TABLES = /\b(csv|tsv|jsonl?|parquet|xlsx|label-studio)\b/;

export const sample = (values) =>
  glimpse({ text: values.map((value) => value ?? "–").join("  ·  ") });

const unfold = (control) => control.closest("details")?.setAttribute("open", "");

export class Upload {
  #files = [];
  #readable = false;
  #checked = Promise.resolve();
  #checks = 0;
  #summary = h("p", { role: "status" });
  #problem = problemLine();
  #details = h("div.stack");
  #options;

  /**
   * `kind` has the `roles` of columns, the `options` to offer, whether it takes `several` files,
   * and `describe(preview)`, which gives {summary, details, columns?, problem?}. It may have
   * `offers(mapping)`, for buttons that map many columns at once.
   * `preview(body)` asks the server. `onFile` hears of a choice, and `onChecked` of each preview.
   * `controls` are the page's own, by their names in the API, for messages to point to.
   */
  constructor(kind, { preview, onFile, onChecked, controls = {} }) {
    Object.assign(this, { kind, preview, onChecked, controls });
    this.mapping = new Mapping(kind.roles, () => this.check());
    this.#options = new ReadingOptions(kind.options, (name) => {
      if (RESHAPING.includes(name)) this.mapping.clear();
      this.check();
    });
    const outcome = h(
      "div.stack",
      { hidden: true },
      this.#summary,
      this.#problem,
      this.#options.header,
      this.mapping.element,
      this.#details,
      this.#options.element,
    );
    const take = (files, name) => {
      this.#files = files;
      this.#options.clear(files);
      this.mapping.clear();
      fill(this.#details);
      outcome.hidden = false;
      onFile?.(name);
      this.check();
    };
    this.element = h("div.stack", dropZone(take, kind), outcome);
  }

  /** The multipart body that reads the file as it is now mapped, once its preview has passed. */
  async body() {
    for (let awaited; awaited !== this.#checked; ) await (awaited = this.#checked);
    if (!this.#readable) throw new Error("The file has a problem, shown above. Mend that first.");
    return this.#form();
  }

  check() {
    if (this.#files.length) this.#checked = this.#check(++this.#checks);
  }

  #form() {
    const form = new FormData();
    for (const { file, path } of this.#files) form.append("file", file, path);
    const { columns, ...options } = this.#options.values();
    for (const [name, value] of Object.entries(options)) form.set(name, value);
    form.set("columns", JSON.stringify({ ...this.mapping.values(), ...columns }));
    return form;
  }

  async #check(number) {
    await afterClick();
    say(this.#summary, "Reading…");
    const { preview, error } = await this.preview(this.#form()).then(
      (preview) => ({ preview }),
      (error) => ({ error }),
    );
    const found = preview ? this.kind.describe(preview) : { problem: error.message };
    // A join has other columns than its tables, and it is theirs that can be mapped.
    if (preview?.joined && TABLES.test(preview.format)) found.columns = null;
    // After an error the last table stays, so that the choice that caused it can be changed.
    if (!found.columns && !this.mapping.columns.length) found.columns = await this.#headers();
    await afterClick();
    if (number !== this.#checks) return;
    this.#readable = !found.problem;
    if (found.columns) this.mapping.show(found.columns);
    fill(this.#problem, this.#pointing(found.problem ?? ""));
    if (preview || found.columns?.length) this.#options.showHeader(preview ? preview.header : true);
    if (fieldsIn(found.problem ?? "").includes("encoding")) unfold(this.#options.control("encoding"));
    say(this.#summary, found.summary ?? "");
    const offers = this.kind.offers?.(this.mapping);
    const warnings = (preview?.warnings ?? []).map((one) => h("p.notice", this.#pointing(one)));
    fill(this.#details, offers, warnings, found.details);
    this.onChecked?.(preview);
  }

  /** A message in the page's words, with a button for each control that it names. */
  #pointing(message) {
    const tasks = [...(message.match(/`task` to \w+ \(.*/)?.[0].matchAll(/to (\w+) \(/g) ?? [])];
    const button = (caption, onclick) => h("button.pointer", { type: "button", onclick }, caption);
    const pointer = (key) => {
      const control = this.#control(key);
      const offer = ([, task]) =>
        button(`Use the task “${control.querySelector(`[value="${task}"]`).text}”`, () => {
          control.value = task;
          control.dispatchEvent(new Event("change"));
        });
      if (key === "task" && control && tasks.length) return tasks.map(offer);
      if (!control || !captionOf(key)) return null;
      return button(`Go to “${captionOf(key)}”`, () => {
        unfold(this.#control(key));
        this.#control(key).focus();
      });
    };
    return message ? [inPlainWords(message), fieldsIn(message).map(pointer)] : [];
  }

  /** A log that was refused has no columns to choose from, and takes a path instead. */
  #control(key) {
    if (key !== "columns") return this.#options.control(key) ?? this.controls[key];
    return this.mapping.element.querySelector("select") ?? this.#options.control("columns.text");
  }

  /** The columns of the files as they stand, which can be had when no sense is made of them. */
  async #headers() {
    const { columns } = await call("POST", "v1/headers", this.#form()).catch(() => ({
      columns: [],
    }));
    return columns.map((column) => ({ ...column, sample: sample(column.values) }));
  }
}
