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
  say,
  select,
  table,
  whenChanged,
} from "../shared/dom.js";
import { count, number, percent, range } from "../shared/format.js";
import { keyed, scoreAgainstCalls, USES } from "./model-chart.js";
import { stillMissing } from "./next-step.js";

let servedModel;
let askFor = () => {};

export const drawModels = whenChanged((models, missing, unteachable, manager, classes) => {
  const [latest] = models;
  const current = models.find((model) => model.state === "ready" && !model.outdated);
  const outdated = models.find((model) => model.state === "ready");
  servedModel = current;
  askFor(current?.uses ?? [], classes);
  byId("trial").hidden = !current;
  const none =
    unteachable ?? `A model trains by itself once the labels suffice. ${stillMissing(missing)}`;
  fill(
    byId("model"),
    outdated?.outdated &&
      h(
        "p.notice",
        `Version ${outdated.version} is no longer served. ${withdrawal(outdated)}`,
      ),
    latest && latest.state !== "ready" ? progress(latest) : !current && h("p.muted", none),
    current && report(current, manager),
  );
});

const withdrawal = (model) =>
  `It learned from ${count(model.withdrawn_answers, "answer")} since withdrawn.`;

function progress({ state, version, error }) {
  if (state === "failed")
    return h("p.problem", `Version ${version} could not be trained. ${error}`);
  return h(
    "p.notice",
    `Version ${version} is ${state === "queued" ? "waiting to train" : "training"}…`,
  );
}

const sentences = (text) =>
  h(
    "p.sentences",
    text.split(/(?<=\. )(?=[A-Z])/).map((sentence) => h("span", sentence)),
  );

function report(model, manager) {
  const { id, version, method, answers } = model;
  const { summary, advice, details, curve = [], scores = [] } = model.report;
  const row = (score) => [score.name, range(score.low, score.high), number(score.items)];
  const measured =
    scores.length > 0 &&
    table("Scores", ["Compared", "Agreement with the labels", "Items"], scores.map(row));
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
    model.withdrawn_answers > 0 && h("p.notice", withdrawal(model)),
    // A report of an earlier release has only its summary.
    advice ? advice.map(adviceLine) : [sentences(summary), measured],
    curve.length > 0 && [scoreAgainstCalls(model.report), optionsTable(model.report)],
    curve.length > 0 && manager && proofForm(model),
    details &&
      h("details", h("summary", "How it was trained and scored"), sentences(details.join(" ")), measured),
  ];
}

function adviceLine(words, place) {
  const line = words.replaceAll(" %", "\u00a0%");
  const [opening, ...rest] = line.split(/(?<=\.) (?=Its estimated)/);
  return h("p.advice", place ? line : [h("strong", opening), " ", rest]);
}

function optionsTable({ options, metric }) {
  const priced = options.some(({ cost }) => cost !== null);
  const row = ({ use, estimate: { mean, low, high }, calls, cost }) => [
    keyed(use),
    [percent(mean), " ", h("span.hint", range(low, high))],
    number(Number(calls.toFixed(2))),
    ...(priced ? [cost === null ? "–" : percent(cost)] : []),
  ];
  const headers = ["Use", `Estimated ${metric}`, "Calls", ...(priced ? ["Relative cost"] : [])];
  return table("Ways to deploy", headers, options.map(row));
}

function proofForm({ id, report: { deploy } }) {
  const titles = Object.entries(USES).filter(([use]) => use !== "winner");
  const use = select(
    { "aria-label": "The use to prove", "data-key": "use to prove" },
    Object.fromEntries(titles.map(([name, { title }]) => [name, title])),
    deploy,
  );
  const [result, problem] = [h("p.hint", { role: "status" }), problemLine()];
  const add = async () => {
    const added = await call("POST", `v1/models/${id}/hypothesis`, { use: use.value });
    say(
      result,
      `The job has the hypothesis ${added.name}. Gate it against ${added.baseline}: ` +
        "only labels given since it was added can prove it.",
    );
  };
  return h(
    "form.stack",
    { onsubmit: action(problem, add) },
    h("div.proof", use, h("button", { "data-key": "add model" }, "Add as a hypothesis")),
    result,
    problem,
  );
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
  const votes = h("details");
  askFor = whenChanged((uses, classes) => {
    const options = [["", "No prediction"], ...classes.map((name) => [name, name])];
    const choice = (name) =>
      h("select", { name }, options.map(([value, caption]) => h("option", { value }, caption)));
    votes.hidden = !uses.length;
    fill(
      votes,
      h("summary", "Add the predictions that it uses"),
      h("div.stack", uses.map((name) => field(name, choice(name)))),
    );
  });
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
      predictions: Object.fromEntries(
        [...votes.querySelectorAll("select")].map(({ name, value }) => [name, value || null]),
      ),
    };
    const reply = await call("POST", `v1/models/${servedModel.id}/predict`, { items: [item] });
    const [{ label, score, sure }] = reply.predictions;
    if (turn !== asked) return;
    const { winner } = servedModel;
    const standing = sure ? `, sure enough to stand in for ${winner}` : `, not sure: ask ${winner}`;
    const words = `score ${score.toFixed(2)}${winner ? standing : ""}`;
    fill(result, badge(label, "good"), " ", h("span.hint", words));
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
      votes,
      h("div.row", h("button", "Predict"), result),
      problem,
    ),
  );
});
