// The answer buttons, and the search box that many classes get.

import { byId, fill, h, say, whenChanged } from "../shared/dom.js";

const KEYS = [..."1234567890"];

const needsSearch = (classes) => classes.length > KEYS.length;

/** By class. Key 1 answering "0" would be a trap, so a class that is a digit is its own key. */
function keysOf(classes) {
  // Whoever types "401k" or "12" is searching, so those first digits answer nothing.
  const begins = (key) => classes.some((name) => name !== key && name.startsWith(key));
  const keys = needsSearch(classes) ? KEYS.filter((key) => !begins(key)) : KEYS;
  const free = keys.filter((key) => !classes.includes(key));
  const keyOf = (name) => (KEYS.includes(name) ? keys.find((key) => key === name) : free.shift());
  return new Map(classes.map((name) => [name, keyOf(name)]));
}

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
/** "top_up_limits", "top-up limits" and "TopUpLimits" are the same words. */
const plain = (text) =>
  folded(text.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ")).replace(/[\s_./:-]+/g, " ").trim();

/** The classes that hold all the typed words, the closest first. */
function matching(classes, options, typed) {
  const wanted = plain(typed);
  const tests = [
    (name) => folded(name) === folded(typed),
    (name) => plain(name) === wanted,
    (name) => plain(name).startsWith(wanted) || folded(name).startsWith(folded(typed)),
    (name) => plain(name).includes(` ${wanted}`),
    () => true,
  ];
  const rank = (name) => tests.findIndex((test) => test(name));
  const caption = (name) => folded(`${name} ${options.get(name) ?? ""}`);
  return classes
    .filter((name) => wanted.split(" ").every((word) => caption(name).includes(word)))
    .sort((a, b) => rank(a) - rank(b));
}

export class Choices {
  #classes = [];
  #keys = new Map();
  #options = new Map();
  #earlier;
  #found = [];
  #highlighted = 0;
  #search = byId("search");

  /** `choose(label, event)` is called for a tap, or Enter in the search box. True: taken. */
  constructor(choose) {
    this.choose = choose;
    this.#search.addEventListener("input", () => this.#filter());
    this.#search.addEventListener("keydown", (event) => this.#steer(event));
  }

  /** `label` is the one that this item had before, if any. */
  show(classes, { item, label }) {
    this.#classes = item.offered ?? classes;
    this.#keys = keysOf(this.#classes);
    this.#options = new Map(Object.entries(item.offered ? item.choices : {}));
    this.#earlier = label;
    byId("finder").hidden = !needsSearch(this.#classes);
    this.#draw();
  }

  classFor(key) {
    return this.#classes.find((name) => this.#keys.get(name) === key);
  }

  clearSearch() {
    this.#search.value = "";
    this.#filter();
  }

  #filter() {
    const typed = this.#search.value.trim();
    this.#found = typed ? matching(this.#classes, this.#options, typed) : [];
    this.#highlighted = 0;
    this.#draw();
    byId("choices").scrollTop = 0;
  }

  #steer(event) {
    if (event.key === "Escape") return this.clearSearch();
    const found = this.#found;
    if (event.isComposing || !found.length) return;
    if (event.key === "Enter") {
      // The next keys are commands again, and not more of the search.
      if (!event.repeat && this.choose(found[this.#highlighted], event)) byId("item").focus();
      return;
    }
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    this.#highlighted = (this.#highlighted + step + found.length) % found.length;
    this.#draw();
    byId("choices").children[this.#highlighted].scrollIntoView({ block: "nearest" });
  }

  #draw() {
    const searching = Boolean(this.#search.value.trim());
    const best = this.#found[this.#highlighted];
    const advice = best === undefined ? "No class matches." : `Enter answers “${best}”.`;
    say(byId("found"), searching ? advice : "");
    const keyed = (name) => [name, this.#keys.get(name)];
    const found = (name) => [name, name === best ? "Enter" : undefined];
    const buttons = searching ? this.#found.map(found) : this.#classes.map(keyed);
    this.#drawButtons(buttons, this.#earlier, [...this.#options]);
  }

  #drawButtons = whenChanged((buttons, earlier) => {
    const option = (name) => this.#options.get(name) ?? name;
    const button = ([name, key]) =>
      h(
        "button.choice",
        {
          "data-key": name,
          "aria-keyshortcuts": key,
          "aria-current": name === earlier && "true",
          onclick: (event) => this.choose(name, event),
        },
        key && key !== name ? h("kbd", { "aria-hidden": "true" }, key) : null,
        h("span", { dir: "auto" }, name),
        option(name) !== name && h("span.option", { dir: "auto" }, option(name)),
      );
    const short = this.#classes.every((name) => name.length <= 3);
    const layout = short && this.#classes.length > 4 ? "short" : "";
    byId("choices").className = this.#options.size ? "options" : layout;
    fill(byId("choices"), buttons.map(button));
  });
}
