// Under the verdict: whose labels it rests on, and what it says of future traffic.

import { call } from "../shared/api.js";
import { action, byId, fill, h, whenChanged } from "../shared/dom.js";
import { count, sure } from "../shared/format.js";
import { markAnnotator } from "./controls.js";
import { invite } from "./members.js";
import { inPoints } from "./scale.js";

const NAMES_SHOWN = 3;

const names = (people, noun) =>
  people.length > NAMES_SHOWN
    ? count(people.length, noun)
    : people.map(({ name }, index) => [index > 0 && ", ", h("bdi", name)]);

export class Standing {
  constructor(board) {
    this.board = board;
  }

  draw = whenChanged((job, convergence, annotators) => {
    const compares = convergence.verdict.kind !== "nothing-to-compare";
    const hasLabels = convergence.labelled_items > 0 || convergence.labels_by === "experts";
    const isLoading = convergence.answers > 0 && !annotators.length;
    byId("whose").hidden = !job.hypotheses || !hasLabels || isLoading;
    byId("traffic").hidden = !job.hypotheses || !compares || !convergence.labelled_items;
    fill(byId("whose").lastElementChild, this.#whose(convergence, annotators));
    fill(byId("traffic").lastElementChild, this.#traffic(job, convergence));
  });

  #button(caption, work) {
    const attributes = { "data-key": caption, onclick: action(byId("problem"), work) };
    return this.board.manager && [" ", h("button.link", attributes, caption)];
  }

  #whose({ labels_by: labelsBy }, annotators) {
    const people = annotators.filter((one) => !one.machine && !one.excluded);
    const experts = people.filter((one) => one.expert);
    const answered = people.filter((one) => one.answers);
    if (labelsBy === "experts") {
      const others = answered.some((one) => !one.expert) && " The others’ answers guide the search.";
      return [experts.length ? ["Those of experts: ", names(experts, "expert"), "."] : "Gold labels.", others];
    }
    if (!answered.length) return "Gold labels.";
    const [first] = answered;
    const isMine = answered.length === 1 && first.user === this.board.user.id;
    return [
      answered.length > 1
        ? ["What ", names(answered, "annotator"), " agree on."]
        : ["Those of ", h("bdi", first.name), " alone."],
      " No expert has checked them.",
      isMine
        ? this.#button("I am the expert", () => markAnnotator(this.board, first, { expert: true }, "Mark as expert"))
        : this.#button("Invite an expert", () => invite(this.board, "expert")),
    ];
  }

  #traffic(job, { certificate, verdict }) {
    if (verdict.kind !== "certified") {
      const audit = job.can.includes("certify") && " A certificate will say how far it holds.";
      return ["Nothing is proved yet. The ranking is an estimate for this pool.", audit];
    }
    const { leader, risk, traffic_margin: margin } = certificate;
    const narrow = async () => {
      const narrower = Math.max(job.tolerance, Number((0.75 * margin).toPrecision(2)));
      await call("PATCH", this.board.path, { traffic_margin: narrower });
      this.board.reload();
    };
    const isAsked = job.traffic_margin !== null && job.traffic_margin < margin;
    return [
      `${sure(risk)} sure that no rival beats `,
      h("bdi", leader),
      margin > 0 && ` by more than ${inPoints(Math.ceil(1000 * margin - 1e-9) / 1000)}`,
      ", on items like these.",
      isAsked && ` The aim is ${inPoints(job.traffic_margin)}.`,
      !isAsked && margin > job.tolerance && this.#button("Label on to narrow it", narrow),
    ];
  }
}
