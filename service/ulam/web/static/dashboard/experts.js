// What experts do beside the claims: check the others, and settle disputes.

import { call } from "../shared/api.js";
import { action, badge, byId, fill, h, problemLine, table, whenChanged } from "../shared/dom.js";
import { count, number, percent, range } from "../shared/format.js";

const MORE_CHECKS = 100;
const MOST_CLASSES = 6;

const share = ({ value, low, high }) => [percent(value), " ", h("span.hint", range(low, high))];

export class Experts {
  #problems = { checks: problemLine(), review: problemLine() };

  constructor(board) {
    this.board = board;
    byId("checks").after(this.#problems.checks);
    byId("disputes").before(this.#problems.review);
  }

  draw = whenChanged((job, labelsBy, annotators) => {
    const hasExperts = labelsBy === "experts";
    const others = annotators.filter((one) => one.answers && !one.expert && !one.excluded);
    byId("checks-card").hidden = !hasExperts || !others.length;
    fill(byId("checks"), report(others.filter((one) => one.with_experts)), this.#checks(job));
    fill(byId("review"), hasExperts && this.#review(job));
  });

  #button(place, caption, settings) {
    const { board } = this;
    const change = () => call("PATCH", board.path, settings).then(() => board.reload());
    const onclick = action(this.#problems[place], change);
    return board.manager && h("button", { "data-key": place, onclick }, caption);
  }

  #checks({ spot_checks: asked, items, outputs }) {
    const wanted = Math.min((asked ?? 0) + MORE_CHECKS, outputs ?? items);
    const more = wanted - (asked ?? 0);
    const caption = `Have the experts label ${number(more)}${asked ? " more" : ""} at random`;
    return h(
      "div.row",
      more > 0 && this.#button("checks", caption, { spot_checks: wanted }),
      asked && h("span.hint", `They have been asked for ${number(asked)}.`),
    );
  }

  #review({ review }) {
    if (!review) return this.#button("review", "Send disputes to the experts", { review: true });
    return [badge("Experts settle these", "good"), this.#button("review", "Stop sending", { review: false })];
  }
}

function report(annotators) {
  if (!annotators.length) return h("p.muted", "The experts have labelled none of the others’ items yet.");
  const row = ({ name, machine, with_experts: agreed }) => [
    [h("bdi", name), " ", machine && badge("Machine")],
    share(agreed),
    [number(agreed.items), " ", h("span.hint", agreed.fair ? "at random" : "not yet a random sample")],
    byClass(agreed.by_class),
  ];
  const headers = ["Name", "Agrees with the experts", "Items", "Agrees, where the experts said"];
  return [table("Against the experts", headers, annotators.map(row)), annotators.map(falsePasses)];
}

/** Of many classes, those that they get wrong most often. */
function byClass(classes) {
  const worstFirst = Object.entries(classes).sort(([, a], [, b]) => a.high - b.high);
  const line = ([name, one]) => h("div", h("bdi", name), ": ", share(one), " ", h("span.hint", `of ${number(one.items)}`));
  const rest = worstFirst.length - MOST_CLASSES;
  return [worstFirst.slice(0, MOST_CLASSES).map(line), rest > 0 && h("div.hint", count(rest, "better class", "better classes"))];
}

function falsePasses({ name, machine, with_experts: { by_class: classes, fair } }) {
  if (!machine || !fair || !classes.wrong) return null;
  const { value, low, high } = classes.wrong;
  const passed = `${percent(1 - value)} (${range(1 - high, 1 - low)})`;
  return h("p", h("bdi", name), ` passes ${passed} of what the experts call wrong.`);
}
