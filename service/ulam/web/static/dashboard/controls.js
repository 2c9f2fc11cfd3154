// The engineer's buttons. Each takes the board, for its path, job and reload().

import { address, call } from "../shared/api.js";
import { action, byId, fill, h, problemLine, select } from "../shared/dom.js";
import { addAnswers, addTable, editSettings, invite } from "./dialogs.js";

const METHODS = {
  "": "Job’s method",
  auto: "The better of both",
  "svm+": "SVM+",
  svm: "Plain SVM",
};

export function drawActions(board, state) {
  const { path } = board;
  const reload = () => board.reload();
  const button = (caption, onclick, selector = "button") =>
    h(selector, { onclick, "data-key": caption }, caption);
  const settings = button("Settings", () => editSettings(path, board.job, reload));
  const paused = state === "paused";
  const togglePause = action(byId("problem"), async () => {
    await call("POST", `${path}/${paused ? "resume" : "pause"}`);
    reload();
  });
  const draft = [
    button("Upload the pool", () => addTable(path, board.job, "pool", reload), "button.primary"),
    settings,
  ];
  const running = [
    button("Invite", () => invite(path, reload), "button.primary"),
    h("a.button", { href: address(`label/${board.job.id}`) }, "Label"),
    state !== "done" &&
      h("button", { onclick: togglePause, "data-key": "pause" }, paused ? "Resume" : "Pause"),
    button("Add hypotheses", () => addTable(path, board.job, "hypotheses", reload)),
    button("Add items", () => addTable(path, board.job, "items", reload)),
    button("Import answers", () => addAnswers(path, reload)),
    settings,
  ];
  byId("actions").hidden = false;
  fill(byId("actions"), state === "draft" ? draft : running);
}

export function drawTraining(board) {
  const method = select({ "aria-label": "Method" }, METHODS);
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
  return ({ name, excluded }) =>
    action(problem, async () => {
      await call("PATCH", `${board.path}/annotators/${encodeURIComponent(name)}`, {
        excluded: !excluded,
      });
      board.reload();
    });
}
