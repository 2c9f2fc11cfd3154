// Where a file, several files or a folder are dropped or chosen.

import { h, say } from "./dom.js";
import { count } from "./format.js";

const READABLE = /\.(csv|tsv|json|jsonl|ndjson|parquet|xlsx|eval)$/i;
const HIDDEN = /\/(\.|~\$)/;
const FORMATS = "CSV, TSV, JSON, JSON Lines, Parquet, XLSX or Label Studio tasks";

/** `onFiles` gets a list of { file, path }, and a name for them all. */
export function dropZone(onFiles, { several = false } = {}) {
  const caption = h("strong", `Drop ${several ? "files or a folder" : "a file"} here, or choose`);
  const take = (found) => {
    if (!found.length) return;
    // What was picked by itself is sent whatever its name; a folder holds other things too.
    const wanted = ({ path }) => !path.includes("/") || (READABLE.test(path) && !HIDDEN.test(path));
    const files = found.filter(wanted).sort((a, b) => (a.path < b.path ? -1 : 1));
    if (!files.length) return say(caption, "That folder has no tables or logs");
    if (!several && files.length > 1) return say(caption, "Drop one file at a time");
    const [name] = files[0].path.split("/");
    say(caption, files.length > 1 ? count(files.length, "file") : files[0].path);
    onFiles(files, name);
  };
  const onchange = ({ target }) => {
    take([...target.files].map((file) => ({ file, path: file.webkitRelativePath || file.name })));
    target.value = ""; // So that the same file can be chosen again once it is mended.
  };
  const drag = async (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") take(await dropped(event.dataTransfer));
  };
  const zone = h(
    "label.drop",
    { ondragover: drag, ondragleave: drag, ondrop: drag },
    h("input.unseen", { type: "file", multiple: several, onchange }),
    caption,
    h("span.hint", several ? `Evaluation logs, ${FORMATS}` : FORMATS),
  );
  if (!several) return zone;
  const chooseFolder = () => h("input", { type: "file", webkitdirectory: true, onchange }).click();
  return [zone, h("div.row", h("button", { onclick: chooseFolder }, "Choose a folder"))];
}

async function dropped(transfer) {
  const items = [...transfer.items].filter(({ kind }) => kind === "file");
  const found = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesIn(entry) : named(item.getAsFile());
  });
  return (await Promise.all(found)).flat();
}

const named = (file, path = file.name) => [{ file, path }];

async function filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return named(file, entry.fullPath.slice(1));
  }
  const reader = entry.createReader();
  const found = [];
  // A reader gives a folder's entries a hundred at a time.
  for (;;) {
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return found;
    found.push(...(await Promise.all(entries.map(filesIn))).flat());
  }
}
