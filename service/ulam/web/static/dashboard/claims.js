// Whether the result is certified, and how good the winner is: each with the button that gets it.

import { call, download } from "../shared/api.js";
import { action, byId, fill, h, whenChanged } from "../shared/dom.js";
import { count, number, percent, range } from "../shared/format.js";
import { isEngineer } from "../shared/session.js";

const USUAL_PRECISION = 0.03;
const Z = 1.96;

const points = (share) => count(Number((100 * share).toPrecision(3)), "point");
const figure = (...text) => h("p.figure", text);
const note = (...text) => h("p.hint", text);

/** The draws that a plain random sample needs at worst, which is at a score of a half. */
function mostDraws(precision, items) {
  const ofEndlessPool = (Z / 2 / precision) ** 2;
  return Math.min(items, Number((1 / (1 / ofEndlessPool + 1 / items)).toPrecision(2)));
}

export class Claims {
  #board;

  constructor(board) {
    this.#board = board;
  }

  draw = whenChanged((job, convergence) => {
    const compares = convergence.verdict.kind !== "nothing-to-compare";
    byId("claims").hidden = !job.hypotheses;
    byId("certificate-card").hidden = !compares;
    byId("score-card").hidden = !job.can.includes("measure");
    const show = (id, [button, ...words]) => {
      fill(byId(id), words);
      fill(byId(`${id}-action`), button);
    };
    show("certificate", this.#certificate(job, convergence));
    show("score", this.#score(job, convergence));
  });

  #button(selector, caption, work) {
    return h(selector, { "data-key": caption, onclick: action(byId("problem"), work) }, caption);
  }

  #changeButton(selector, caption, settings) {
    const board = this.#board;
    const change = () => call("PATCH", board.path, settings).then(() => board.reload());
    return board.manager && this.#button(selector, caption, change);
  }

  #certificate(job, { verdict, certificate, answers, answers_to_certify: cost }) {
    if (certificate?.state === "certified") {
      const save = () => download(`${this.#board.path}/certificate`);
      return [
        isEngineer(this.#board.user) &&
          this.#button("button.primary", "Download the certificate", save),
        figure("Certified by an audit"),
        note(verdict.caveat, " Anyone can check the file with ", h("code", "ulam verify"), "."),
      ];
    }
    if (certificate) return [null, ...auditProgress(job, certificate)];
    if (job.certify) {
      return [null, figure("Not yet"), note("An audit will begin once the search has a leader.")];
    }
    const look = verdict.kind === "estimate" ? "button.primary" : "button";
    return [
      job.can.includes("certify") && this.#changeButton(look, "Certify", { certify: true }),
      figure("Not certified"),
      note(verdict.caveat, " ", offer(job, cost, answers)),
    ];
  }

  #score(job, { measured }) {
    if (measured) return [null, ...measurement(job, measured)];
    const precision = job.precision ?? USUAL_PRECISION;
    const draws = job.metric === "accuracy" ? mostDraws(precision, job.items) : job.items;
    const cost = `up to about ${count(draws, "answer")}`;
    if (job.precision) {
      const words = `Random items will measure the leader to ± ${points(precision)}, with ${cost}.`;
      return [null, figure("Not yet measured"), note(words)];
    }
    return [
      this.#changeButton("button", "Measure", { precision }),
      figure("Not measured"),
      note(
        "The search asks about disputed items, which show gaps and not accuracy. ",
        `Measuring it to ± ${points(precision)} takes ${cost} on random items.`,
      ),
    ];
  }
}

function offer(job, cost, answers) {
  if (!job.can.includes("certify")) return `This job cannot be certified: ${job.cannot.certify}`;
  if (cost === null) return "An audit on random draws can certify the winner.";
  if (!cost) return "The answers so far probably suffice for a certificate.";
  const beyondBudget = job.budget !== null && answers + cost > job.budget;
  return [
    "Certifying should take ",
    h("strong", `about ${count(cost, "more answer")}`),
    beyondBudget ? ", which is more than the budget has left." : ".",
  ];
}

function auditProgress(job, { leader, rivals_left: left, answers, skipped }) {
  const rivals = job.hypotheses - job.retired.length - 1;
  const ruledOut = `${number(rivals - left)} of ${count(rivals, "rival")} ruled out`;
  return [
    figure(`Auditing: ${ruledOut}`),
    h("progress", { max: rivals, value: rivals - left, "aria-label": ruledOut }),
    note(
      "The audit of ",
      h("bdi", leader),
      ` has had ${count(answers, "answer")}.`,
      skipped > 0 && ` It counts ${count(skipped, "skipped item")} against the leader.`,
    ),
  ];
}

function measurement(job, { hypothesis, value, low, high, answers, skipped }) {
  const narrowing = Math.max(value - low, high - value) > (job.precision ?? 1);
  return [
    figure(percent(value, 1), " ", h("span.hint", `95% interval ${range(low, high, 1)}`)),
    note(
      job.metric === "accuracy"
        ? ["How often ", h("bdi", hypothesis), " agrees with these annotators"]
        : [`The ${job.metric} of `, h("bdi", hypothesis), " by these annotators’ labels"],
      `, from ${count(answers, "random draw")}`,
      skipped > 0 && `, without ${number(skipped)} that were skipped`,
      ". Their own mistakes count against it.",
      narrowing && ` It has yet to reach ± ${points(job.precision)}.`,
    ),
  ];
}
