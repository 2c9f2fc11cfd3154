// Whether a text would survive being drawn as Markdown. Code that is not in a fence would not,
// because Markdown ignores most indentation.

const indentOf = (line) => line.match(/^\s*/)[0];
const cellsIn = (row) => row.trim().replace(/^\||\|$/g, "").split("|").length;

/** `tokens` are markdown-it's, and `lines` are those that it parsed. */
export function keepsLayout(tokens, lines) {
  // The text, each list and each list item may have one indentation for its own lines.
  const open = [{ indent: "" }];
  const fits = (line) => !line || (open.at(-1).indent ??= indentOf(line)) === indentOf(line);

  return tokens.every(({ type, map, children }) => {
    const own = map ? lines.slice(...map) : [];
    if (type.endsWith("list_open")) return open.push({});
    if (type === "list_item_open") return fits(own[0]) && open.push({ marked: map[0] });
    if (/list_(item_)?close$/.test(type)) return open.pop();
    if (type === "fence") return own.every((line) => !line || line.startsWith(indentOf(own[0])));
    // Cells beyond the header's are dropped, and so is the backslash of \|.
    if (type === "table_open")
      return own.every((row) => cellsIn(row) <= cellsIn(own[0]) && !row.includes("\\|"));
    if (type === "inline") return keepsLines(children, own);
    if (!["paragraph_open", "heading_open", "hr"].includes(type)) return true;
    // An item's first line begins with its marker, and many models begin with a space.
    const isExempt = map[0] === open.at(-1).marked || (map[0] === 0 && /^ \S/.test(own[0]));
    return own.slice(isExempt ? 1 : 0).every(fits);
  });
}

/** Backticks that span lines would join them. */
function keepsLines(children, own) {
  const kept = children.map(({ content }) => content).join("");
  return kept.split("\n").length >= own.length;
}
