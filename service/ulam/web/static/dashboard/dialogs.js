// What engineers do in a dialog: add files to a job. Each is tried first, which stores nothing.

import { call } from "../shared/api.js";
import { action, fill, h, openDialog, problemLine, reopenDialog } from "../shared/dom.js";
import { count } from "../shared/format.js";
import { POOL_FILE } from "../shared/pool-file.js";
import { Upload } from "../shared/upload.js";
import { plainNotices, refusePlainly } from "../shared/words.js";
import { answersFile } from "./answers-file.js";
import { ImportList } from "./imports.js";

const TABLES = {
  pool: ["PUT", "Upload the pool", "One row for each item, and a column for each hypothesis."],
  hypotheses: [
    "POST",
    "Add hypotheses",
    "One row for each item, and a column for each new hypothesis. The answers so far count for them too.",
  ],
  items: ["POST", "Add items", "One row for each new item, with the same columns as the pool."],
};

/** `kind` is pool, hypotheses or items. */
export function addTable(path, kind, onChange) {
  const [method, title, advice] = TABLES[kind];
  const route = [method, `${path}/${kind}`];
  uploadDialog({ title, advice, route, file: POOL_FILE, onChange }, (change, tell) => {
    const hypotheses = count(change.added_hypotheses, "hypothesis", "hypotheses");
    tell(`Added ${count(change.added_items, "item")} and ${hypotheses}.`, change.warnings);
  });
}

export function addAnswers(board) {
  const imports = new ImportList(board);
  const dialog = {
    title: "Import answers",
    advice: "Labels collected elsewhere. You see how the file is read before anything is stored.",
    route: ["POST", `${board.path}/answers`],
    file: answersFile(board.job.output_columns),
    onChange: () => board.reload(),
    // A reply can be lost after the answers were stored.
    onAttempt: () => imports.load(),
    below: imports.element,
  };
  uploadDialog(dialog, ({ added, corrected, unchanged, warnings }, tell) =>
    tell(
      `Added ${count(added, "answer")}, corrected ${corrected} and left ${unchanged} unchanged.`,
      warnings,
    ),
  );
}

/** `onStored` gets the server's reply, and `tell(outcome, warnings)` to show it by. */
function uploadDialog({ title, advice, route, file, onChange, onAttempt, below }, onStored) {
  const preview = async (body) => {
    body.set("dry_run", true);
    const { preview, ...outcome } = await call(...route, body);
    return { ...outcome, ...preview, warnings: outcome.warnings };
  };
  const upload = new Upload(file, {
    preview,
    onFile: () => (button.disabled = true),
    onChecked: () => (button.disabled = false),
  });
  const tell = (outcome, warnings) => {
    const message = h("p", { tabindex: -1 }, outcome);
    fill(content, message, plainNotices(warnings));
    if (warnings.length) reopenDialog(content);
    message.focus();
    onChange();
  };
  const problem = problemLine();
  const onclick = action(problem, async () => {
    const body = await upload.body();
    onStored(await call(...route, body).catch(refusePlainly).finally(onAttempt), tell);
  });
  const button = h("button.primary", { disabled: true, onclick }, title);
  const content = h("div.stack", h("p.muted", advice), upload.element, problem, h("div.row", button));
  openDialog(title, content, below);
}
