// The hypotheses, best first, with their gaps to the leader on one scale. It shows no accuracy,
// because answers to disputed items say little about the level.

import { badge, byId, fill, h, say, table, whenChanged } from "../shared/dom.js";
import { amount, capital, chance, number, percent } from "../shared/format.js";
import { level, levels, perPoint, points } from "./scale.js";

const TOP_ROWS = 8;

const unread = (one) => one.unread > 0 && [" ", h("span.hint", `${percent(one.unread, 1)} of outputs unusable`)];
const estimate = (one) => [level(one.estimated_score), " ", h("span.hint", levels(one.estimated_score_low, one.estimated_score_high))];

/** The top few, which come with each event, and any that were added since the page opened. */
export class Ranking {
  showAll = false;
  #all = [];
  #original = null;

  /** The whole ranking costs a request, so it is fetched only while it can change the table. */
  wantsAll(job) {
    return this.showAll || this.#original?.size !== job.hypotheses;
  }

  take(all) {
    this.#all = all;
    this.#original ??= new Set(all.map(({ name }) => name));
  }

  draw(job, { hypotheses, answers, leader, verdict }) {
    const ranked = (some) =>
      some.map((one, index) => ({
        ...one,
        rank: index + 1,
        new: this.#original?.has(one.name) === false,
      }));
    const [top, all] = [ranked(hypotheses.slice(0, TOP_ROWS)), ranked(this.#all)];
    const below = (one) => (this.showAll || one.new) && !top.some(({ name }) => name === one.name);
    drawTable([...top, ...all.filter(below)], answers > 0 && leader, verdict.kind, job.score);
    byId("show-all").hidden = job.hypotheses <= top.length;
    say(byId("show-all"), this.showAll ? "Show the top few" : `Show all ${number(job.hypotheses)}`);
  }
}

const drawTable = whenChanged((hypotheses, leader, kind, score) => {
  const compares = kind !== "nothing-to-compare";
  // Beside a certificate, the label model's chances would be taken for the audit's.
  const withChances = compares && kind !== "certified";
  const withGaps = compares && hypotheses.every((one) => one.gap !== null);
  const withCosts = hypotheses.some((one) => one.cost !== null);
  const mark = (one) => {
    if (one.retired) return badge("Retired");
    if (one.name === leader) return badge(kind === "certified" ? "Certified" : "Leader", "good");
    return withChances && !one.contender && badge("Too far behind");
  };
  const columns = [
    [
      "Hypothesis",
      (one) => [
        h("span.rank", one.rank),
        " ",
        h("bdi", one.name),
        " ",
        one.new && badge("New", "warn"),
        compares && mark(one),
        unread(one),
      ],
    ],
    ...(score.averaged ? [[capital(score.name), estimate]] : []),
    ...(withChances ? [["Chance of being best", (one) => chance(one.p_best)]] : []),
    ...(withCosts ? [["Cost", (one) => (one.cost === null ? "–" : amount(one.cost))]] : []),
    ...(withGaps ? gapColumns(hypotheses) : []),
  ];
  const row = (one) => columns.map(([, cell]) => cell(one));
  const headers = columns.map(([header]) => header);
  byId("ranking-meaning").hidden = !withGaps;
  fill(byId("ranking"), table("Ranking", headers, hypotheses.map(row)));
});

function gapColumns(hypotheses) {
  const least = hypotheses.reduce((found, one) => Math.min(found, one.gap_low), 0);
  const most = hypotheses.reduce((found, one) => Math.max(found, one.gap_high), 0.01);
  const [low, high] = [Math.floor(100 * least) / 100, Math.ceil(100 * most) / 100];
  const rounded = (gap) => Number((perPoint() * gap).toFixed(2));
  const width = (gap) => percent(gap / (high - low), 2);
  const figures = (one) =>
    one === hypotheses[0]
      ? "–"
      : [points(one.gap), " ", h("span.hint", `${points(one.gap_low)} to ${points(one.gap_high)}`)];
  const bar = (one) =>
    h(
      one.contender ? "div.interval.contender" : "div.interval",
      h("b", { style: { left: width(-low) } }),
      h("span", {
        style: { left: width(one.gap_low - low), width: width(one.gap_high - one.gap_low) },
      }),
      h("i", { style: { left: width(one.gap - low) } }),
    );
  const scale = h(
    "div.heading.scale",
    h("span", low < 0 ? `${rounded(-low)} ahead` : "Level"),
    h("span", `${rounded(high)} behind`),
  );
  return [
    ["Points behind", figures],
    [scale, bar],
  ];
}
