// Selecting words in the item quotes them into the note.

export class Quotes {
  /** On this item, oldest first: each one's range, and the note before and after it. */
  #made = [];

  /** `onChange` is called after `note` has changed. */
  constructor(item, note, onChange) {
    Object.assign(this, { item, note, onChange });
    document.addEventListener("selectionchange", () => this.#quote());
  }

  /** Take back the last quotation, if nothing has been done since. Returns whether it did. */
  undo() {
    if (!this.#last) return false;
    if (this.item.contains(getSelection().anchorNode)) getSelection().removeAllRanges();
    this.#write(this.#made.pop().before);
    return true;
  }

  /** Call before the item is redrawn. A selection that ends outside it would cover the next one. */
  unselect() {
    const selection = getSelection();
    if (!selection.isCollapsed && selection.containsNode(this.item, true))
      selection.removeAllRanges();
  }

  get #last() {
    this.#made = this.#made.filter(({ passage }) => passage.isConnected);
    const last = this.#made.at(-1);
    return !this.note.readOnly && last?.after === this.note.value ? last : null;
  }

  #quote() {
    const { item, note } = this;
    const selection = getSelection();
    if (selection.isCollapsed || note.readOnly || !item.contains(selection.anchorNode)) return;
    const range = selection.getRangeAt(0).cloneRange();
    const passages = [...item.querySelectorAll(".text")].filter((p) => range.intersectsNode(p));
    const selected = passages.map((passage) => within(passage, range)).join(" ");
    const words = selected.replace(/\s+/g, " ").trim();
    if (!words) return;
    // A selection being dragged or adjusted rewrites its own quotation instead of adding more.
    const adjusted = this.#last && overlap(this.#last.range, range);
    const before = adjusted ? this.#last.before : note.value;
    const quote = `“${words}”`;
    const after = before.includes(quote) ? before : `${before.trimEnd()} ${quote}`.trimStart();
    if (after.length > note.maxLength) return;
    if (adjusted) this.#made.pop();
    if (after !== before) this.#made.push({ passage: passages[0], range, before, after });
    this.#write(after);
  }

  #write(text) {
    this.note.value = text;
    this.onChange();
  }
}

/** The text of `passage` that lies in `range`. */
function within(passage, range) {
  const part = new Range();
  part.selectNodeContents(passage);
  if (passage.contains(range.startContainer))
    part.setStart(range.startContainer, range.startOffset);
  if (passage.contains(range.endContainer)) part.setEnd(range.endContainer, range.endOffset);
  // A formula is quoted whole, as it was typed.
  const formulaAt = (node) => (node.closest ? node : node.parentElement).closest(".formula");
  const [first, last] = [part.startContainer, part.endContainer].map(formulaAt);
  if (first) part.setStartBefore(first);
  if (last) part.setEndAfter(last);
  const copy = part.cloneContents();
  for (const formula of copy.querySelectorAll(".formula")) formula.replaceWith(formula.dataset.source);
  return copy.textContent;
}

const overlap = (one, other) =>
  one.compareBoundaryPoints(Range.START_TO_END, other) >= 0 &&
  one.compareBoundaryPoints(Range.END_TO_START, other) <= 0;
