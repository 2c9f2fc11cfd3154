// Whether the result is certified, and how good the winner is: each with the button that gets it.

import { call, download, get } from "../shared/api.js";
import { action, badge, byId, fill, h, whenChanged } from "../shared/dom.js";
import { capital, count, moment, number, sure } from "../shared/format.js";
import { isEngineer } from "../shared/session.js";
import { inPagesWords } from "../shared/words.js";
import { inPoints, level, levels, span } from "./scale.js";

const USUAL_PRECISION = 0.03;

const figure = (...text) => h("p.figure", text);
const note = (...text) => h("p.hint", text);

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
    this.#drawEarlier(convergence.certificates.filter(({ ended }) => ended));
  });

  #drawEarlier = whenChanged((certificates) => {
    const { path, user } = this.#board;
    const [list, more] = [h("ul"), h("div")];
    const entry = ({ number, state, leader, issued_at: issued, ended }) => {
      const save = () => download(`${path}/certificates/${number}`);
      return h(
        "li",
        badge(capital(state), state === "withdrawn" ? "bad" : "plain"),
        " Certificate of ",
        h("bdi", leader),
        note(`Issued ${moment(issued)}. ${ended} `, isEngineer(user) && this.#button("button.link", `Download no. ${number}`, save)),
      );
    };
    const showAll = async () => {
      const all = await get(`${path}/certificates`);
      fill(list, all.certificates.filter(({ ended }) => ended).map(entry));
      fill(more);
    };
    fill(list, certificates.map(entry));
    fill(more, certificates.at(-1)?.number > 1 && this.#button("button.link", "Show earlier ones", showAll));
    fill(byId("earlier"), certificates.length > 0 && [list, more]);
  });

  #button(selector, caption, work) {
    return h(selector, { "data-key": caption, onclick: action(byId("problem"), work) }, caption);
  }

  #changeButton(selector, caption, settings) {
    const board = this.#board;
    const change = () => call("PATCH", board.path, settings).then(() => board.reload());
    return board.manager && this.#button(selector, caption, change);
  }

  #certificate(job, convergence) {
    const { verdict, certificate, answers, answers_to_certify: cost } = convergence;
    if (certificate?.state === "certified") {
      const save = () => download(`${this.#board.path}/certificate`);
      return [
        isEngineer(this.#board.user) &&
          this.#button("button.primary", "Download the certificate", save),
        figure("Certified by an audit"),
        note(inPagesWords(verdict.caveat, this.#board.manager), " Anyone can check the file with ", h("code", "ulam verify"), "."),
      ];
    }
    if (convergence.proved_tolerance !== null) {
      const proved = inPoints(convergence.proved_tolerance);
      return [
        null,
        figure(`Proved only to ${proved}`),
        note(
          "The job ran out first. Its labels show that no rival is more than ",
          `${proved} ahead of `,
          h("bdi", convergence.leader),
          ` on this pool, and a certificate needs ${inPoints(job.tolerance)}.`,
        ),
      ];
    }
    const price = cost > 0 && ` It should take about ${count(Number(cost.toPrecision(2)), "more answer")}.`;
    if (certificate) return [null, ...auditProgress(job, certificate), price && note(price)];
    if (job.certify) {
      return [null, figure("Not yet"), note("An audit will begin once the search has a leader.", price)];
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
    const aim = `to ± ${inPoints(precision)}`;
    if (job.precision)
      return [null, figure("Not yet measured"), note(`Random items will measure the leader ${aim}.`)];
    return [
      this.#changeButton("button", "Measure", { precision }),
      figure("Not measured"),
      note(
        job.score.averaged
          ? "The scores below are estimates, and the leader’s may be flattered. "
          : "The search asks about disputed items, which show who is ahead and not how good they are. ",
        `Measuring that ${aim} can take several hundred answers on random items.`,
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

function measurement(job, measured) {
  const { hypothesis, value, low, high, answers, skipped, items_needed: tooFew } = measured;
  const narrowing = Math.max(value - low, high - value) > span() * (job.precision ?? 1);
  const people = measured.labels_by === "experts" ? "the experts" : "these annotators";
  const interval = `${sure(1 - measured.confidence)} interval ${levels(low, high)}`;
  return [
    figure(level(value), " ", h("span.hint", interval)),
    note(
      job.metric === "accuracy" && !job.score.averaged
        ? ["How often ", h("bdi", hypothesis), ` agrees with ${people}`]
        : [`The ${job.score.name} of `, h("bdi", hypothesis), ` by the labels of ${people}`],
      measured.scope === "traffic" ? ", on traffic like this pool" : ", on this pool alone",
      `, from ${answers ? count(answers, "random draw") : "every item"}.`,
      skipped > 0 && ` The interval allows for any label on ${number(skipped)} that were skipped.`,
      measured.labels_by !== "experts" && !job.score.averaged && " Their own mistakes count against it.",
      narrowing && ` It has yet to reach ± ${inPoints(job.precision)}.`,
      narrowing && tooFew && ` That takes about ${count(tooFew, "more item")} in the pool.`,
    ),
  ];
}
