// The texts of one item: formatted, or exactly as they were typed.

import { h, say } from "./dom.js";
import { formatted } from "./markdown.js";
import { thisDevice } from "./storage.js";

const LOOKS_LIKE_CODE = /[:{]\r?\n(\t| {2,})\S|\n(\t| {2,})\S[^]*\n(\t| {2,})\S/;
const AS_TYPED = "as-typed";

export class Passages {
  #asTyped = Boolean(thisDevice.get(AS_TYPED));
  /** For each text that can be formatted: [the element on show, the other]. */
  #pairs = [];

  draw(text) {
    const typed = h(LOOKS_LIKE_CODE.test(text) ? "p.text.indented" : "p.text", text);
    const nodes = formatted(text);
    if (!nodes) return typed;
    const pair = [h("div.text.markdown", nodes), typed];
    this.#pairs.push(this.#asTyped ? pair.reverse() : pair);
    return pair[0];
  }

  /** A button that switches the texts drawn so far, and those of later items. Null if none can. */
  switcher() {
    const caption = () => (this.#asTyped ? "Show formatted" : "Show as typed");
    const onclick = ({ target }) => {
      this.#asTyped = !this.#asTyped;
      thisDevice.set(AS_TYPED, this.#asTyped);
      for (const pair of this.#pairs) pair[0].replaceWith(pair.reverse()[0]);
      say(target, caption());
    };
    return this.#pairs.length ? h("button.quiet.switcher", { onclick }, caption()) : null;
  }
}
