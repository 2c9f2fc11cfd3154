// Who may change a job, and deleting one once the user has seen what goes with it.

import { call } from "./api.js";
import { action, h, openDialog, problemLine } from "./dom.js";
import { count } from "./format.js";

export const mayManage = (user, job) => user.role === "admin" || user.id === job.owner;

export function confirmDeletion(job, onDeleted) {
  const problem = problemLine();
  const remove = action(problem, async () => {
    await call("DELETE", `v1/jobs/${job.id}`);
    dialog.close();
    onDeleted();
  });
  const contents =
    job.state === "draft" ? "" : `, with its pool, its models and ${count(job.answers, "answer")}`;
  const dialog = openDialog(
    "Delete this job?",
    h("p", h("strong", h("bdi", job.name)), ` will be deleted${contents}. This can’t be undone.`),
    problem,
    h("div.row", h("button.danger", { onclick: remove }, "Delete for good")),
  );
}
