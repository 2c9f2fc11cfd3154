// The cards for free text: head to head, by criterion, and the judges.

import { badge, byId, fill, h, table, whenChanged } from "../shared/dom.js";
import { count, number, percent, range } from "../shared/format.js";
import { level, levels, points, span } from "./scale.js";

/** `part(name)` fetches one of the job's reports. */
export async function loadFreeText(job, part) {
  const compares = job.can.includes("head-to-head") && job.hypotheses > 1;
  const [pairs, criteria, judges] = await Promise.all([
    compares && part("head-to-head"),
    job.criteria && part("criteria"),
    compares && part("judges"),
  ]);
  drawHeadToHead(pairs, job.score.name);
  drawCriteria(criteria?.criteria ?? []);
  drawJudges(judges?.judges ?? []);
}

const drawHeadToHead = whenChanged((found, score) => {
  byId("head-to-head-card").hidden = !found;
  if (!found) return;
  const { hypotheses, cells, even, leans, circle } = found;
  const shown = even ? level : points;
  const cell = ({ value, low, high }) => {
    const strength = Math.min(Math.abs(value - even) / (0.3 * span()), 1);
    const colour = `var(--series-${value > even ? 0 : 1})`;
    const background = `color-mix(in srgb, ${colour} ${percent(0.4 * strength)}, transparent)`;
    return h(
      "div.versus",
      { style: { background } },
      h(low > even || high < even ? "strong" : "span", shown(value)),
      h("small", `${points(low)} to ${points(high)}`),
    );
  };
  const row = (name, at) => [
    [h("span.rank", at + 1), " ", h("bdi", name)],
    ...cells[at].map((one, other) => (other === at ? "" : cell(one))),
  ];
  const lean = ([side, { value, low, high, votes, clear }]) =>
    h(
      "p",
      `People chose the ${side} output in ${percent(value)} (${range(low, high)}) of `,
      `${count(votes, "vote")} that were not ties. `,
      clear && badge("More than chance", "warn"),
    );
  const what = even ? "win rate against" : `lead in ${score} over`;
  fill(
    byId("head-to-head"),
    h("p.hint", `Each row’s estimated ${what} each column, with its 95% interval. Bold means that the interval rules out a tie.`),
    table("Head to head", ["Hypothesis", ...hypotheses.map((name, at) => h("span", { title: name }, `Against ${at + 1}`))], hypotheses.map(row)),
    Object.entries(leans).map(lean),
    circle.length > 0 && h("p.notice", `Preferences go round: ${[...circle, circle[0]].join(" beats ")}.`),
  );
});

const drawCriteria = whenChanged((criteria) => {
  byId("criteria-card").hidden = !criteria.length;
  if (!criteria.length) return;
  const cell = ({ hypotheses }, name) => {
    const one = hypotheses.find((each) => each.name === name);
    const interval = h("span.hint", levels(one.estimated_score_low, one.estimated_score_high));
    return [h(one === hypotheses[0] ? "strong" : "span", level(one.estimated_score)), " ", interval];
  };
  const overall = (name) =>
    criteria.reduce((sum, one) => sum + one.weight * one.hypotheses.find((each) => each.name === name).estimated_score, 0);
  const names = criteria[0].hypotheses.map(({ name }) => name).sort((a, b) => overall(b) - overall(a));
  const isWeighted = criteria.some(({ weight }) => weight !== criteria[0].weight);
  const headers = criteria.map(({ name, weight }) => [h("bdi", name), isWeighted && ` (weight ${percent(weight)})`]);
  const row = (name) => [h("bdi", name), ...criteria.map((criterion) => cell(criterion, name))];
  fill(byId("criteria"), table("By criterion", ["Hypothesis", ...headers], names.map(row)));
});

const drawJudges = whenChanged((judges) => {
  byId("judges-card").hidden = !judges.length;
  const row = ({ name, machine, compared, correlation: found, pick, picks_leader: agrees }) => [
    [h("bdi", name), " ", machine && badge("Machine")],
    number(compared),
    found ? [found.value.toFixed(2), " ", h("span.hint", `${found.low.toFixed(2)} to ${found.high.toFixed(2)}`)] : "–",
    [h("bdi", pick ?? "–"), " ", agrees !== null && (agrees ? badge("The leader", "good") : badge("Not the leader", "warn"))],
  ];
  const headers = ["Judge", "Answers compared", "Correlation with people", "Alone, it would pick"];
  fill(byId("judges"), table("Judges", headers, judges.map(row)));
});
