// Everything that can be taken away.

import { download } from "../shared/api.js";
import { action, byId, fill, h, problemLine } from "../shared/dom.js";

const TABLES = { csv: "CSV", jsonl: "JSON Lines", parquet: "Parquet" };
const TASKS = { ...TABLES, "label-studio": "Label Studio" };
const EXPORTS = [
  ["answers", "Answers, with notes", TASKS],
  ["labels", "Likely labels", TASKS],
  ["labels?metadata=true", "Likely labels, with metadata", TABLES],
  ["ranking", "Ranking", TABLES],
  ["pool", "Pool", TASKS],
];

export function drawDownloads(job, withArchive, withTasks) {
  const problem = problemLine();
  const button = (title, caption, path) => {
    const onclick = action(problem, () => download(`${job}/${path}`));
    return h("button.quiet", { "aria-label": `${title} as ${caption}`, onclick }, caption);
  };
  const line = (title, buttons) => h("li.heading", h("span", title), h("div", buttons));
  const table = ([name, title, formats]) =>
    line(
      title,
      Object.entries(withTasks ? formats : TABLES).map(([format, caption]) =>
        button(title, caption, `${name}${name.includes("?") ? "&" : "?"}format=${format}`),
      ),
    );
  const archive = line("The whole job", button("The whole job", "Archive", "archive"));
  fill(byId("downloads"), h("ul", EXPORTS.map(table), withArchive && archive), problem);
}
