// Choosing files, seeing what the server understood of them, and correcting that.

import { call } from "./api.js";
import { afterClick, fill, h, problemLine, say } from "./dom.js";
import { dropZone } from "./drop-zone.js";
import { glimpse } from "./item.js";
import { Mapping } from "./mapping.js";
import { ReadingOptions } from "./reading-options.js";
import { inPlainWords, plainNotices } from "./words.js";

// Under another of these the file has other headers, so what was said of the old ones is void.
const RESHAPING = ["encoding", "sheet"];

export const sample = (values) =>
  glimpse({ text: values.map((value) => value ?? "–").join("  ·  ") });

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
   */
  constructor(kind, { preview, onFile, onChecked }) {
    Object.assign(this, { kind, preview, onChecked });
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
      this.mapping.element,
      this.#details,
      this.#options.element,
    );
    const take = (files, name) => {
      this.#files = files;
      this.#options.clear();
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
    // After an error the last table stays, so that the choice that caused it can be changed.
    if (!found.columns && !this.mapping.columns.length) found.columns = await this.#headers();
    await afterClick();
    if (number !== this.#checks) return;
    this.#readable = !found.problem;
    say(this.#problem, inPlainWords(found.problem ?? ""));
    say(this.#summary, found.summary ?? "");
    if (found.columns) this.mapping.show(found.columns);
    const offers = this.kind.offers?.(this.mapping);
    fill(this.#details, offers, found.details, plainNotices(preview?.warnings ?? []));
    this.onChecked?.(preview);
  }

  /** The columns of a lone file as it stands, which can be had when no sense is made of it. */
  async #headers() {
    if (this.#files.length > 1) return [];
    const { columns } = await call("POST", "v1/headers", this.#form()).catch(() => ({
      columns: [],
    }));
    return columns.map((column) => ({ ...column, sample: sample(column.values) }));
  }
}
