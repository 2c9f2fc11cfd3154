// Selecting words in the item quotes them into the note.

/** `getText` gives the item's text node, and `onQuote` is called after `note` has changed. */
export function quoteSelections(getText, note, onQuote) {
  let last = null;

  document.addEventListener("selectionchange", () => {
    const text = getText();
    const span = text && selectedSpan(text);
    const words = span && text.data.slice(span.start, span.end).replace(/\s+/g, " ").trim();
    if (!words) return;
    // A selection being dragged or adjusted rewrites its own quotation instead of adding more.
    const adjusted =
      last?.text === text &&
      last.note === note.value &&
      span.start <= last.end &&
      span.end >= last.start;
    const before = adjusted ? last.before : note.value.trimEnd();
    const quote = `“${words}”`;
    const quoted = before.includes(quote) ? before : `${before} ${quote}`.trimStart();
    if (quoted.length > note.maxLength) return;
    note.value = quoted;
    last = { ...span, text, before, note: quoted };
    onQuote();
  });
}

/** The part of a selection that lies in `text`, provided that the selection began there. */
function selectedSpan(text) {
  const selection = getSelection();
  if (selection.isCollapsed || !text.parentNode.contains(selection.anchorNode)) return null;
  const range = selection.getRangeAt(0);
  return {
    start: range.startContainer === text ? range.startOffset : 0,
    end: range.endContainer === text ? range.endOffset : text.length,
  };
}
