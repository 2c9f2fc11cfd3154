// A form of ratings: a row for each criterion, filled in one after another.

import { byId, fill, h, whenChanged } from "../shared/dom.js";

const DIGITS = [..."1234567890"];
// For points that are no digit. None of these is a command.
const LETTERS = [..."abcdefghijk"];

/** A digit is its own key, and 0 stands for 10 where it is free. Words take 1 and 2. */
function keysOf(labels) {
  const spare = [...(labels.every(isNaN) ? DIGITS : LETTERS)];
  const keyOf = (label) => {
    if (DIGITS.includes(label)) return label;
    return label === "10" && !labels.includes("0") ? "0" : spare.shift();
  };
  return new Map(labels.map((label) => [label, keyOf(label)]));
}

export class Ratings {
  #form;
  #query;
  #given = [];
  #at = 0;
  #element = byId("ratings");

  /** `mayAnswer(event)` says whether a press counts. `answer` gets a label, or one by criterion. */
  constructor(mayAnswer, answer, afterTyping) {
    Object.assign(this, { mayAnswer, answer, afterTyping });
  }

  /** `label` and `labels` are the answer that this output had before, if any. */
  show(form, { query, label, labels }) {
    this.#form = form;
    const shown = JSON.stringify([query, label, labels]);
    if (form && shown !== this.#query) {
      this.#given = form.criteria.map(({ name }) => (name === null ? label : labels?.[name]));
      this.#at = 0;
    }
    this.#query = shown;
    this.#element.hidden = !form;
    byId("choices").hidden = Boolean(form);
    if (form) this.#draw();
  }

  /** What this key does to the form, if anything. */
  commandFor(key) {
    if (!this.#form) return undefined;
    if (key === "backspace") return () => this.back();
    if (key === "enter" && this.#isComplete && !document.activeElement.matches("button, a, summary"))
      return (event) => this.mayAnswer(event) && this.#send();
    if (!this.#form.keyed) return /^[\d.-]$/.test(key) ? (event) => this.#type(key, event) : undefined;
    const label = [...this.#keys].find(([, own]) => own === key)?.[0];
    return label && ((event) => this.#give(this.#at, label, event));
  }

  /** Go back one criterion. False if it is at the first. */
  back() {
    if (!this.#form || !this.#at) return false;
    this.#at -= 1;
    this.#draw();
    return true;
  }

  get #keys() {
    return keysOf(this.#form.criteria[0].points.map(({ label }) => label));
  }

  get #isComplete() {
    return this.#given.every((label) => label !== undefined);
  }

  #give(row, label, event) {
    if (!this.mayAnswer(event)) return;
    const fills = this.#given[row] === undefined;
    this.#given[row] = label;
    const last = this.#given.length - 1;
    // A correction is sent from its last row, or with Save, so that several rows can be changed.
    if (this.#isComplete && (fills || row === last)) return this.#send();
    this.#at = row < last ? row + 1 : this.#given.indexOf(undefined);
    this.#draw();
  }

  #send() {
    const names = this.#form.criteria.map(({ name }) => name);
    const labels = Object.fromEntries(names.map((name, row) => [name, this.#given[row]]));
    this.#at = 0;
    this.answer(names[0] === null ? this.#given[0] : labels);
  }

  #type(key, event) {
    if (!this.mayAnswer(event)) return;
    const box = this.#element.querySelectorAll(".number")[this.#at];
    box.focus();
    box.value = key;
  }

  #draw() {
    this.#drawRows(this.#form, this.#query, this.#given, this.#at);
  }

  #drawRows = whenChanged(({ criteria, keyed }) => {
    const several = criteria.length > 1;
    const row = (criterion, place) =>
      h(
        "div.criterion",
        {
          role: "group",
          "aria-label": criterion.name ?? "Rating",
          "aria-current": several && place === this.#at && "step",
        },
        criterion.name && h("p", { dir: "auto" }, h("strong", criterion.name), " ", h("span.hint", criterion.words)),
        keyed ? this.#buttons(criterion, place) : this.#slider(criterion, place),
      );
    const save = h("button", { onclick: (event) => this.mayAnswer(event) && this.#send() }, "Save");
    this.#element.classList.toggle("several", several);
    fill(this.#element, criteria.map(row), several && this.#isComplete && h("div.row", save));
    this.#element.children[this.#at].scrollIntoView({ block: "nearest" });
  });

  #buttons({ points }, row) {
    const keys = this.#keys;
    const button = ({ label, words }) =>
      h(
        "button.choice",
        {
          "data-key": `${row} ${label}`,
          "aria-keyshortcuts": row === this.#at && keys.get(label),
          "aria-current": label === this.#given[row] && "true",
          onclick: (event) => this.#give(row, label, event),
        },
        keys.get(label) !== label && h("kbd", { "aria-hidden": "true" }, keys.get(label)),
        h("span", label),
        words && h("span.words", { dir: "auto" }, words),
      );
    return h("div.points", points.map(button));
  }

  #slider({ name, points }, row) {
    const { low, high } = this.#form;
    const [value, reach] = [this.#given[row], `from ${low} to ${high}`];
    const number = () => Number(box.value.trim().replace(",", ".") || NaN);
    const box = h("input.number", {
      inputmode: low < 0 ? "text" : "decimal",
      autocomplete: "off",
      value,
      "aria-label": `${name ?? "Rating"}, ${reach}`,
      oninput: () => box.setCustomValidity(""),
    });
    const slider = h("input", {
      type: "range",
      min: low,
      max: high,
      step: high - low >= 20 ? 1 : 10 ** Math.floor(Math.log10((high - low) / 20)),
      value: value ?? (low + high) / 2,
      "aria-label": `${name ?? "Rating"} slider`,
      oninput: () => {
        box.value = slider.value;
        box.setCustomValidity("");
      },
    });
    const onsubmit = (event) => {
      event.preventDefault();
      if (!(low <= number() && number() <= high)) {
        box.setCustomValidity(`Type a number ${reach}.`);
        return box.reportValidity();
      }
      this.afterTyping();
      this.#give(row, String(number()), event);
    };
    const words = points.map((point) => h("span", { dir: "auto" }, h("strong", point.label), ` ${point.words}`));
    return [
      h("form.points", { onsubmit }, h("span.muted", String(low)), slider, h("span.muted", String(high)), box, h("button", h("kbd", { "aria-hidden": "true" }, "Enter"), "Rate")),
      words.length > 0 && h("p.hint.marks", words),
    ];
  }
}
