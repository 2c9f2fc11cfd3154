// Selecting words in the item quotes them into the note.

/** `onQuote` is called after `note` has changed. */
export function quoteSelections(item, note, onQuote) {
  let last = null;

  document.addEventListener("selectionchange", () => {
    const selection = getSelection();
    if (selection.isCollapsed || note.readOnly || !item.contains(selection.anchorNode)) return;
    const range = selection.getRangeAt(0).cloneRange();
    const passages = [...item.querySelectorAll(".text")].filter((p) => range.intersectsNode(p));
    const selected = passages.map((passage) => within(passage, range)).join(" ");
    const words = selected.replace(/\s+/g, " ").trim();
    if (!words) return;
    // A selection being dragged or adjusted rewrites its own quotation instead of adding more.
    const adjusted = last?.note === note.value && overlap(last.range, range);
    const before = adjusted ? last.before : note.value.trimEnd();
    const quote = `“${words}”`;
    const quoted = before.includes(quote) ? before : `${before} ${quote}`.trimStart();
    if (quoted.length > note.maxLength) return;
    note.value = quoted;
    last = { range, before, note: quoted };
    onQuote();
  });
}

/** The text of `passage` that lies in `range`. */
function within(passage, range) {
  const part = new Range();
  part.selectNodeContents(passage);
  if (passage.contains(range.startContainer))
    part.setStart(range.startContainer, range.startOffset);
  if (passage.contains(range.endContainer)) part.setEnd(range.endContainer, range.endOffset);
  return part.toString();
}

const overlap = (one, other) =>
  one.compareBoundaryPoints(Range.START_TO_END, other) >= 0 &&
  one.compareBoundaryPoints(Range.END_TO_START, other) <= 0;
