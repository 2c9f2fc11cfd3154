// Score against cost, and the form that sets the costs and retires hypotheses.

import { call } from "../shared/api.js";
import { action, byId, fill, h, openDialog, problemLine, table, whenChanged } from "../shared/dom.js";
import { amount, chance } from "../shared/format.js";
import { accepted } from "./evidence.js";
import { points, span } from "./scale.js";
import { roundValues, scatter } from "./scatter.js";

const NAMED = 10;

/** The score is drawn as the gap to the leader, which is what the answers show. */
export const drawCosts = whenChanged((hypotheses, cheapest, share) => {
  const tolerance = share * span();
  const priced = hypotheses.filter((one) => one.cost !== null && one.gap !== null && !one.retired);
  byId("costs-card").hidden = !priced.length;
  if (!priced.length) return;
  const across = costAxis(priced.map((one) => one.cost));
  const top = Math.min(0, ...priced.map((one) => one.gap_low));
  const bottom = Math.max(2 * tolerance, 0.01, ...priced.map((one) => one.gap_high));
  const y = (gap) => (gap - top) / (bottom - top);
  const mark = (one, rank) => ({
    x: across.position(one.cost),
    y: y(one.gap),
    top: y(one.gap_low),
    bottom: y(one.gap_high),
    chosen: one.name === cheapest?.name,
    name: (one.name === cheapest?.name || rank < NAMED) && one.name,
    title: `${one.name}: costs ${amount(one.cost)}, ${points(one.gap)} points behind`,
  });
  const down = {
    title: "Points behind the leader",
    ticks: roundValues(top, bottom).map((gap) => [y(gap), points(gap).replace(/\.0+$/, "")]),
  };
  fill(
    byId("costs"),
    cheapest &&
      h(
        "p",
        h("strong", h("bdi", cheapest.name)),
        ` is the cheapest that is probably within the tolerance of the best: ${chance(cheapest.probability)} sure.`,
      ),
    scatter({ marks: priced.map(mark), across, down, band: [y(0), y(tolerance)] }),
    h("p.hint", "The top left is best. Lines are 95% intervals, and the band is the tolerance."),
  );
});

function costAxis(costs) {
  const [least, most] = [Math.min(...costs), Math.max(...costs)];
  const logarithmic = least > 0 && most > 20 * least;
  const scale = logarithmic ? Math.log10 : Number;
  const position = (cost) =>
    most > least ? (scale(cost) - scale(least)) / (scale(most) - scale(least)) : 0.5;
  const powers = () => {
    const round = roundValues(scale(least), scale(most)).filter(Number.isInteger);
    return round.length > 1 ? round.map((power) => 10 ** power) : [least, most];
  };
  const ticks = logarithmic ? powers() : roundValues(least, most);
  return {
    position,
    title: logarithmic ? "Cost, on a log scale" : "Cost",
    ticks: ticks.map((cost) => [position(cost), amount(cost)]),
  };
}

export function editHypotheses(board, hypotheses) {
  const rows = hypotheses.map(({ name, cost, retired }) => [
    name,
    h("input", { type: "number", min: 0, step: "any", value: cost, "aria-label": `Cost of ${name}` }),
    h("input", { type: "checkbox", checked: retired, "aria-label": `Retire ${name}` }),
  ]);
  const problem = problemLine();
  const onsubmit = action(problem, async () => {
    const costs = rows.filter(([, cost]) => cost.value).map(([name, cost]) => [name, cost.valueAsNumber]);
    const retired = rows.filter(([, , box]) => box.checked).map(([name]) => name);
    const same = retired.length === board.job.retired.length && hypotheses.every((one) => one.retired === retired.includes(one.name));
    if (!same && !(await accepted(board, "restart", "Save anyway"))) return;
    await call("PATCH", board.path, {
      costs: costs.length ? Object.fromEntries(costs) : null,
      ...(same ? {} : { retired }),
    });
    dialog.close();
    board.reload();
  });
  const dialog = openDialog(
    "Costs and retirement",
    h(
      "form.stack",
      { onsubmit },
      h("p.hint", "Costs are in any one unit. A retired hypothesis cannot win, and new items need no prediction from it."),
      table("Hypotheses", ["Hypothesis", "Cost", "Retired"], rows),
      problem,
      h("div.row", h("button.primary", "Save")),
    ),
  );
}
