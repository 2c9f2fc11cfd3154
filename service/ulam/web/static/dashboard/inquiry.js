// A report that is worked out when asked for, because it costs the server far more than a poll.

import { action, afterClick, fill, h, problemLine } from "../shared/dom.js";

/** A form, and below it what `answer` gives. */
export class Inquiry {
  #result = h("div.stack");
  #answer;
  /** Counts the questions, so that a late answer never shows under another. */
  #asked = 0;

  constructor(element, controls, caption, answer) {
    this.#answer = answer;
    const problem = problemLine();
    const onsubmit = action(problem, () => this.#ask());
    const oninput = () => {
      this.#asked += 1;
      fill(this.#result);
    };
    const form = h("form.inquiry", { onsubmit, oninput }, controls, h("button", caption));
    // Screen readers hear the answer that was asked for, and not each refresh of it.
    form.addEventListener("submit", () => (this.#result.ariaLive = "polite"));
    fill(element, form, problem, this.#result);
  }

  /** Bring the answer up to date, if one is on show. */
  async refresh() {
    if (!this.#result.firstChild) return;
    this.#result.ariaLive = "off";
    await this.#ask();
  }

  async #ask() {
    const question = ++this.#asked;
    const answer = await this.#answer();
    await afterClick();
    if (question === this.#asked) fill(this.#result, answer);
  }
}

const FITS = 16; // characters, in a closed drop-down list on a phone

/** Options for a list. Long names lose the start that they all share, since the end may be hidden. */
export function byName(names) {
  const [first, last] = [0, -1].map((at) => names.toSorted().at(at));
  const differsAt = first?.split("").findIndex((unit, at) => unit !== last[at]) ?? 0;
  const shared = first?.slice(0, differsAt < 0 ? undefined : differsAt) ?? "";
  const stem = names.length > 1 ? (shared.match(/^.*[\s_/:.-]/)?.[0] ?? "") : "";
  const caption = (name) => (stem.length >= FITS ? `…${name.slice(stem.length - 1)}` : name);
  return Object.fromEntries(names.map((name) => [name, caption(name)]));
}
