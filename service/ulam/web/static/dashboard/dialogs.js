// What engineers do in a dialog: add files to a job. Each is tried first, which stores nothing.

import { call } from "../shared/api.js";
import { action, fill, h, openDialog, problemLine, reopenDialog } from "../shared/dom.js";
import { count } from "../shared/format.js";
import { POOL_FILE } from "../shared/pool-file.js";
import { Upload } from "../shared/upload.js";
import { plainNotices, refusePlainly, UNTUNED } from "../shared/words.js";
import { answersFile, GOLD_FILE } from "./answers-file.js";
import { accepted } from "./evidence.js";
import { ImportList } from "./imports.js";

const TABLES = {
  pool: {
    method: "PUT",
    title: "Upload the pool",
    advice: "One row for each item, and a column for each hypothesis.",
  },
  hypotheses: {
    title: "Add hypotheses",
    advice: "A column for each new hypothesis, and a row for each item, or for the newest items only.",
    flag: {
      name: "untuned",
      label: UNTUNED,
      hint: "Then the labels so far can prove it. Otherwise they only rank it, and later ones must prove it.",
    },
  },
  items: {
    title: "Add items",
    advice: "One row for each new item, with the pool’s columns. Retired hypotheses can be left out.",
  },
};

/** `kind` is pool, hypotheses or items. */
export function addTable(board, kind) {
  const outcome = ({ added_items: items, added_hypotheses: hypotheses }) =>
    `Added ${count(items, "item")} and ${count(hypotheses, "hypothesis", "hypotheses")}.`;
  const cost = (tried) => (tried.added_items || tried.added_hypotheses ? kind : null);
  uploadDialog(board, { ...TABLES[kind], route: kind, file: POOL_FILE, cost, outcome });
}

export function addGold(board) {
  uploadDialog(board, {
    title: "Add gold labels",
    advice:
      "True labels for items that the job already has, as the columns id and gold. " +
      "They count as an expert’s, and cannot be changed or taken back.",
    route: "gold",
    file: GOLD_FILE,
    cost: (tried) => (tried.added_gold ? "labels" : null),
    outcome: (change) => `Added ${count(change.added_gold, "gold label")}.`,
  });
}

export function addAnswers(board) {
  const imports = new ImportList(board);
  uploadDialog(board, {
    title: "Import answers",
    advice: "Labels collected elsewhere. You see how the file is read before anything is stored.",
    route: "answers",
    file: answersFile(board.job.output_columns),
    flag: {
      name: "expert",
      label: "These are experts’ answers",
      hint: "Everyone in the file becomes an expert, and only experts’ labels then count as the truth.",
    },
    cost: ({ added, corrected, restarts_draws: restarts }) =>
      restarts ? "restart" : added || corrected ? "labels" : null,
    outcome: ({ added, corrected, unchanged }) =>
      `Added ${count(added, "answer")}, corrected ${corrected} and left ${unchanged} unchanged.`,
    // A reply can be lost after the answers were stored.
    onAttempt: () => imports.load(),
    below: imports.element,
  });
}

/**
 * `flag` is a box to tick. `cost(tried)` gives the kind of change from the dry run's reply,
 * and `outcome(reply)` says what was stored.
 */
function uploadDialog(board, dialog) {
  const { title, advice, method = "POST", route, file, flag, cost, outcome } = dialog;
  const box = h("input", { type: "checkbox", onchange: () => upload.check() });
  const send = (body) => {
    if (flag) body.set(flag.name, box.checked);
    return call(method, `${board.path}/${route}`, body);
  };
  let tried;
  const preview = async (body) => {
    body.set("dry_run", true);
    const { preview, ...reply } = await send(body);
    tried = { ...reply, ...preview, warnings: reply.warnings };
    return tried;
  };
  const upload = new Upload(file, {
    preview,
    onFile: () => (button.disabled = true),
    onChecked: () => (button.disabled = false),
  });
  const problem = problemLine();
  const onclick = action(problem, async () => {
    const body = await upload.body();
    if (!(await accepted(board, cost(tried), `${title} anyway`))) return;
    const reply = await send(body).catch(refusePlainly).finally(dialog.onAttempt);
    const message = h("p", { tabindex: -1 }, outcome(reply));
    fill(content, message, plainNotices(reply.warnings));
    if (reply.warnings.length) reopenDialog(content);
    message.focus();
    board.reload();
  });
  const button = h("button.primary", { disabled: true, onclick }, title);
  const content = h(
    "div.stack",
    h("p.muted", advice),
    upload.element,
    flag && h("div.field", h("label.check", box, flag.label), h("p.hint", flag.hint)),
    problem,
    h("div.row", button),
  );
  openDialog(title, content, dialog.below);
}
