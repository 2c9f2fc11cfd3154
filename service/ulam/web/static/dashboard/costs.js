// Score against cost, and the form that sets the costs and retires hypotheses.

import { call } from "../shared/api.js";
import { action, byId, fill, h, openDialog, problemLine, table, whenChanged } from "../shared/dom.js";
import { chance, percent } from "../shared/format.js";
import { points } from "./inquiry.js";

const NAMED = 8;

/** The score is drawn as the gap to the leader, which is what the answers show. */
export const drawCosts = whenChanged((hypotheses, cheapest, tolerance) => {
  const priced = hypotheses.filter((one) => one.cost !== null && !one.retired);
  byId("costs-card").hidden = !priced.length;
  if (!priced.length) return;
  const costs = priced.map((one) => one.cost);
  const [least, most] = [Math.min(...costs), Math.max(...costs)];
  const logarithmic = least > 0 && most > 20 * least;
  const scale = logarithmic ? Math.log : Number;
  const across = (cost) => (scale(cost) - scale(least)) / (scale(most) - scale(least) || 1);
  const top = Math.min(0, ...priced.map((one) => one.gap_low));
  const bottom = Math.max(2 * tolerance, 0.01, ...priced.map((one) => one.gap_high));
  const down = (gap) => percent(gap / (bottom - top), 2);
  const mark = (one, rank) => {
    const [left, chosen] = [percent(across(one.cost), 2), one.name === cheapest?.name];
    const label = (chosen || rank < NAMED) && h(across(one.cost) > 0.5 ? "bdi.before" : "bdi", one.name);
    const title = `${one.name}: costs ${one.cost}, ${points(one.gap)} points behind`;
    return [
      h("span", { style: { left, top: down(one.gap_low - top), height: down(one.gap_high - one.gap_low) } }),
      h(chosen ? "i.chosen" : "i", { title, style: { left, top: down(one.gap - top) } }, label),
    ];
  };
  const band = h("b", { style: { top: down(-top), height: down(tolerance) } });
  const axis = `Cost${logarithmic ? ", on a log scale" : ""}`;
  fill(
    byId("costs"),
    cheapest &&
      h(
        "p",
        h("strong", h("bdi", cheapest.name)),
        ` is the cheapest that is probably within the tolerance of the best: ${chance(cheapest.probability)} sure.`,
      ),
    h("div.scatter", { role: "img", "aria-label": "Score against cost" }, band, priced.map(mark)),
    h("div.heading.hint", h("span", String(least)), h("span", axis), h("span", String(most))),
    h("p.hint", `Higher is better, down to ${points(bottom)} points behind the leader. Lines are 95% intervals, and the band is the tolerance.`),
  );
});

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
      h("p.hint", "Costs are in any one unit. A retired hypothesis cannot win, and retiring one starts an audit again."),
      table("Hypotheses", ["Hypothesis", "Cost", "Retired"], rows),
      problem,
      h("div.row", h("button.primary", "Save")),
    ),
  );
}
