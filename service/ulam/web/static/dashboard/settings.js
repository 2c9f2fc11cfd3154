// The dialog that changes a job's settings.

import { address, call, get } from "../shared/api.js";
import { action, h, openDialog, problemLine, say } from "../shared/dom.js";
import { confirmDeletion } from "../shared/jobs.js";
import { inFormsWords, SettingsForm } from "../shared/settings.js";
import { accepted, kindOfChange } from "./evidence.js";

export async function editSettings(board) {
  const { path } = board;
  const paths = [path, "v1/tasks", `${path}/metadata`];
  const [job, { tasks }, { columns }] = await Promise.all(paths.map(get));
  const settings = new SettingsForm(tasks, job);
  settings.offerMetadata([...new Set([...job.show, ...columns.map(({ name }) => name)])]);
  const problem = problemLine();
  const save = action(problem, async () => {
    const changes = settings.changes();
    if (!(await accepted(board, kindOfChange(changes), "Save anyway"))) return;
    await call("PATCH", path, changes).catch(inFormsWords);
    dialog.close();
    board.reload();
  });
  const remove = () => confirmDeletion(job, () => location.assign(address("")));
  const dialog = openDialog(
    "Settings",
    h(
      "form.stack",
      { onsubmit: save },
      settings.element,
      problem,
      h(
        "div.heading",
        h("button.primary", "Save"),
        h("button.quiet", { type: "button", onclick: remove }, "Delete the job"),
      ),
    ),
  );
  // The key, and not the dialog's `cancel`, which a browser lets a page refuse only once.
  dialog.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || !Object.keys(settings.changes()).length) return;
    event.preventDefault();
    say(problem, "Your changes are not saved. Press Save to keep them, or Close to discard them.");
    problem.scrollIntoView({ block: "nearest" });
  });
}
