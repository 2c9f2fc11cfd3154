// What engineers do in a dialog: add files to a job.

import { call } from "../shared/api.js";
import { action, fill, h, notices, openDialog, problemLine } from "../shared/dom.js";
import { count } from "../shared/format.js";
import { dropZone } from "../shared/drop-zone.js";
import { Upload } from "../shared/upload.js";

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
export function addTable(path, job, kind, onChange) {
  const [method, title, advice] = TABLES[kind];
  const upload = new Upload({
    classes: () => job.classes,
    onFile: () => (button.disabled = false),
  });
  const problem = problemLine();
  const submit = action(problem, async () => {
    const change = await call(method, `${path}/${kind}`, await upload.body());
    const hypotheses = count(change.added_hypotheses, "hypothesis", "hypotheses");
    showOutcome(
      content,
      `Added ${count(change.added_items, "item")} and ${hypotheses}.`,
      change.warnings,
    );
    onChange();
  });
  const button = h("button.primary", { disabled: true, onclick: submit }, title);
  const content = h(
    "div.stack",
    h("p.muted", advice),
    upload.element,
    problem,
    h("div.row", button),
  );
  openDialog(title, content);
}

export function addAnswers(path, onChange) {
  const body = new FormData();
  const options = {
    annotator: h("input", { maxlength: 200, placeholder: "Named in the file" }),
    dates: select({}, { "": "Detected", "day-first": "Day first", "month-first": "Month first" }),
    columns: h("input", { placeholder: '{"item": "Input.id"}', spellcheck: false }),
  };
  const problem = problemLine();
  const submit = action(problem, async () => {
    for (const [name, control] of Object.entries(options)) body.set(name, control.value.trim());
    const { id, added, corrected, unchanged, warnings } = await call("POST", `${path}/answers`, body);
    const outcome = `Added ${count(added, "answer")}, corrected ${corrected} and left ${unchanged} unchanged.`;
    showOutcome(content, outcome, warnings);
    const undo = action(problem, async () => {
      const { withdrawn, restored } = await call("DELETE", `${path}/imports/${id}`);
      showOutcome(content, `Withdrew ${count(withdrawn, "answer")} and restored ${restored}.`, []);
      onChange();
    });
    if (id) content.append(problem, h("div.row", h("button", { onclick: undo }, "Undo the import")));
    onChange();
  });
  const button = h("button.primary", { disabled: true, onclick: submit }, "Import answers");
  const zone = dropZone(([{ file }]) => {
    body.set("file", file);
    button.disabled = false;
  });
  const advice = h(
    "p.muted",
    "Labels collected elsewhere, in the columns item, annotator, label and, if you have it, note.",
  );
  const fields = h(
    "div.fields",
    field("Annotator", options.annotator),
    field("Dates", options.dates),
    field("Other headers", options.columns),
  );
  const content = h("div.stack", advice, zone, fields, problem, h("div.row", button));
  openDialog("Import answers", content);
}

function showOutcome(content, outcome, warnings) {
  const message = h("p", { tabindex: -1 }, outcome);
  fill(content, message, notices(warnings));
  message.focus();
}
