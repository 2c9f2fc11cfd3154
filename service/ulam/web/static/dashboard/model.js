// The trained model: its report, and a box to try it.

import { call, download } from "../shared/api.js";
import {
  action,
  badge,
  byId,
  field,
  fill,
  h,
  problemLine,
  table,
  whenChanged,
} from "../shared/dom.js";
import { count, number, range } from "../shared/format.js";
import { stillMissing } from "./next-step.js";

let servedModel;

export const drawModels = whenChanged((models, missing, unteachable) => {
  const [latest] = models;
  const ready = models.find((model) => model.state === "ready");
  servedModel = ready?.id;
  byId("trial").hidden = !ready;
  const none =
    unteachable ?? `A model trains by itself once the labels suffice. ${stillMissing(missing)}`;
  fill(
    byId("model"),
    latest ? latest !== ready && progress(latest) : h("p.muted", none),
    ready && report(ready),
  );
});

function progress({ state, version, error }) {
  if (state === "failed")
    return h("p.problem", `Version ${version} could not be trained. ${error}`);
  return h(
    "p.notice",
    `Version ${version} is ${state === "queued" ? "waiting to train" : "training"}…`,
  );
}

function report({
  id,
  version,
  method,
  answers,
  excluded_answers: excluded,
  report: { summary, scores = [] },
}) {
  const row = (score) => [score.name, range(score.low, score.high), number(score.items)];
  const headers = ["Compared", "Agreement with the labels", "Items"];
  const problem = problemLine();
  const save = action(problem, () => download(`v1/models/${id}/file`));
  return [
    h(
      "div.row",
      badge(method.toUpperCase(), "good"),
      h("span.hint", `Version ${version}, from ${count(answers, "answer")}`),
      h(
        "button.quiet",
        { onclick: save, "data-key": "model file", "aria-label": "Download the model" },
        "Download",
      ),
    ),
    problem,
    excluded > 0 &&
      h(
        "p.notice",
        `It learned from ${count(excluded, "answer")} by people since excluded. The next version will leave them out.`,
      ),
    h(
      "p.sentences",
      summary.split(/(?<=\. )(?=[A-Z])/).map((sentence) => h("span", sentence)),
    ),
    scores.length > 0 && table("Scores", headers, scores.map(row)),
  ];
}

/** Numbers as they are pasted from a row: an empty place between commas or tabs is a missing value. */
function numbers(typed, expected) {
  const places = (/[,\t]/.test(typed) ? typed.split(/[,\t]/) : typed.trim().split(/\s+/)).map(
    (place) => place.trim(),
  );
  const wrong = places.find((place) => !Number.isFinite(Number(place)));
  if (wrong) throw new Error(`“${wrong}” is not a number.`);
  if (places.length !== expected)
    throw new Error(`Give ${count(expected, "number")}, not ${places.length}.`);
  return places.map((place) => (place ? Number(place) : null));
}

/** Built apart from the report, so that a new model does not wipe what is being typed. */
export const drawTrial = whenChanged((hasText, names) => {
  const text = h("textarea", { rows: 2, required: true, dir: "auto", placeholder: "Any text" });
  const features = h("input", { required: true });
  const result = h("p", { role: "status" });
  const problem = problemLine();
  let asked = 0;
  // A label belongs to the input that it was asked for, so typing or asking again disowns it.
  const disown = () => {
    fill(result);
    return ++asked;
  };
  const predict = async () => {
    const turn = disown();
    const item = {
      text: hasText ? text.value : null,
      features: names.length ? numbers(features.value, names.length) : null,
    };
    const reply = await call("POST", `v1/models/${servedModel}/predict`, { items: [item] });
    const [{ label, score }] = reply.predictions;
    if (turn !== asked) return;
    fill(result, badge(label, "good"), " ", h("span.hint", `score ${score.toFixed(2)}`));
  };
  // A new action for each press, since one action would ignore a press while it runs.
  const onsubmit = (event) => action(problem, predict)(event);
  const order = names.slice(0, 4).join(", ") + (names.length > 4 ? ", …" : "");
  fill(
    byId("trial"),
    h(
      "form.stack",
      { onsubmit, oninput: disown },
      hasText && field("Try it on a text", text),
      names.length > 0 &&
        field(
          "Try it on features",
          features,
          `${count(names.length, "number")} with commas between: ${order}`,
        ),
      h("div.row", h("button", "Predict"), result),
      problem,
    ),
  );
});
