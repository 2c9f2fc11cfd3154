// The buttons of a job's owner. Each takes the board, for its path, job and reload().

import { address, call } from "../shared/api.js";
import { action, byId, fill, h, problemLine, select } from "../shared/dom.js";
import { changeAnnotator } from "../shared/people.js";
import { METHODS } from "../shared/settings.js";
import { addAnswers, addGold, addTable } from "./dialogs.js";
import { accepted, kindOfMarking } from "./evidence.js";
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
  const settings = button("Settings", () => editSettings(board));
  const paused = state === "paused";
  const togglePause = () => call("POST", `${path}/${paused ? "resume" : "pause"}`).then(reload);
  const draft = [
    button("Upload the pool", () => addTable(board, "pool")),
    settings,
  ];
  const running = [
    button("Invite", () => invite(board)),
    h("a.button.quiet", { href: address(`label/${board.job.id}`) }, "Label"),
    state !== "done" && button(paused ? "Resume" : "Pause", togglePause, "pause"),
    button("Add hypotheses", () => addTable(board, "hypotheses")),
    button("Add items", () => addTable(board, "items")),
    button("Import answers", () => addAnswers(board)),
    board.job.can.includes("gold") && button("Add gold labels", () => addGold(board)),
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

/** `change` sets `excluded`, `machine` or `expert`. `caption` is that of the button pressed. */
export async function markAnnotator(board, { name }, change, caption) {
  const after = board.annotators.map((one) => (one.name === name ? { ...one, ...change } : one));
  if (!(await accepted(board, kindOfMarking(board.annotators, after), caption))) return;
  await changeAnnotator(board.path, name, change);
  board.reload();
}

export function toggleAnnotator(board) {
  const problem = problemLine();
  byId("annotators").after(problem);
  return (...marking) => action(problem, () => markAnnotator(board, ...marking));
}
