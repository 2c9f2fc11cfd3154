// What an upload shows of a file of answers.

import { h, table } from "../shared/dom.js";
import { capital, count, number } from "../shared/format.js";
import { glimpse, inBrief } from "../shared/item.js";

const NAMES_SHOWN = 8;
// Imported like this, everyone would become one annotator, and count again once they are named.
const NOBODY_NAMED =
  "The file does not say whose answers these are. Choose the column of annotators below, or " +
  "name the one person who gave them all.";

const ANSWERS_FILE = {
  several: false,
  roles: {
    "": "Detect",
    item: "Item id",
    text: "Item’s text",
    annotator: "Annotator",
    label: "Label",
    image: "Item’s image",
    note: "Note",
    answered_at: "Time of the answer",
    seconds: "Seconds taken",
    expert: "Whether by an expert",
  },
  options: {
    open: ["annotator"],
    folded: [
      "unknown_labels",
      "labels",
      "columns.item",
      "columns.label",
      "dates",
      "encoding",
      "decimal",
      "sheet",
    ],
  },

  describe({ format, encoding, added, corrected, unchanged, annotators, named, first_answers }) {
    const readAs = [format, encoding].filter(Boolean).join(", ");
    const row = ({ item, annotator, label, labels, note }) => [
      h("bdi", item),
      h("bdi", annotator),
      h("bdi", inBrief({ label, labels }) ?? "Skipped"),
      glimpse({ text: note ?? "–" }),
    ];
    const headers = ["Item", "Annotator", "Label", "Note"];
    return {
      summary:
        `This would add ${count(added, "answer")}, correct ${number(corrected)} and leave ` +
        `${number(unchanged)} unchanged (${readAs}).`,
      problem: named ? null : NOBODY_NAMED,
      details: named && [credits(annotators), table("First answers", headers, first_answers.map(row))],
    };
  },
};

export const GOLD_FILE = {
  several: false,
  roles: { "": "Detect", item: "Item id", text: "Item’s text", label: "Gold label" },
  options: { folded: ["labels", "encoding", "sheet"] },
  describe: ({ added_gold: added }) => ({ summary: `This would add ${count(added, "gold label")}.` }),
};

/** `outputColumns` say which outputs an answer is about. */
export function answersFile(outputColumns) {
  const outputs = outputColumns.flatMap((column) =>
    outputColumns.length > 1
      ? [[column, `${capital(column)} output`], [`${column}_hypothesis`, `Who wrote the ${column} output`]]
      : [[column, "Output that was judged"], ["hypothesis_name", "Who wrote the output"]],
  );
  return { ...ANSWERS_FILE, roles: { ...ANSWERS_FILE.roles, ...Object.fromEntries(outputs) } };
}

function credits(annotators) {
  const all = Object.entries(annotators);
  const one = ([name, rows], index) => [index > 0 && ", ", h("bdi", name), ` (${number(rows)})`];
  const more = all.length > NAMES_SHOWN && ", …";
  return h("p", `By ${count(all.length, "annotator")}: `, all.slice(0, NAMES_SHOWN).map(one), more);
}
