// The buttons of a job's owner. Each takes the board, for its path, job and reload().

import { address, call } from "../shared/api.js";
import { action, byId, fill, h, problemLine, select } from "../shared/dom.js";
import { METHODS } from "../shared/settings.js";
import { addAnswers, addTable } from "./dialogs.js";
import { invite, showMembers } from "./members.js";
import { editSettings } from "./settings.js";

/** `next` is the caption of the one button to stress. The others stay in the background. */
export function drawActions(board, state, next) {
  const { path } = board;
  const reload = () => board.reload();
  const button = (caption, work, key = caption) =>
    h(
      caption === next ? "button.primary" : "button.quiet",
      { onclick: action(byId("problem"), work), "data-key": key },
      caption,
    );
  const settings = button("Settings", () => editSettings(path, reload));
  const paused = state === "paused";
  const togglePause = () => call("POST", `${path}/${paused ? "resume" : "pause"}`).then(reload);
  const draft = [
    button("Upload the pool", () => addTable(path, "pool", reload)),
    settings,
  ];
  const running = [
    button("Invite", () => invite(board)),
    h("a.button.quiet", { href: address(`label/${board.job.id}`) }, "Label"),
    state !== "done" && button(paused ? "Resume" : "Pause", togglePause, "pause"),
    button("Add hypotheses", () => addTable(path, "hypotheses", reload)),
    button("Add items", () => addTable(path, "items", reload)),
    button("Import answers", () => addAnswers(board)),
    button("People", () => showMembers(board)),
    settings,
  ];
  byId("actions").hidden = false;
  fill(byId("actions"), state === "draft" ? draft : running);
}

export function drawTraining(board) {
  const method = select({ "aria-label": "Method" }, { "": "Job’s method", ...METHODS });
  const problem = problemLine();
  const train = action(problem, async () => {
    await call("POST", `${board.path}/models`, { method: method.value || null });
    board.reload();
  });
  fill(byId("training"), method, h("button", { onclick: train }, "Train now"));
  byId("model").before(problem);
}

export function toggleAnnotator(board) {
  const problem = problemLine();
  byId("annotators").after(problem);
  return (name, change) =>
    action(problem, async () => {
      // The space keeps the names "." and ".." from being read as steps of the path.
      await call("PATCH", `${board.path}/annotators/${encodeURIComponent(name)}%20`, change);
      board.reload();
    });
}
