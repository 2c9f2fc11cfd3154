// Any two hypotheses: the estimated difference, and what the gate says.

import { call, get } from "../shared/api.js";
import { action, byId, field, fill, h, problemLine, select } from "../shared/dom.js";
import { chance } from "../shared/format.js";
import { byName, inquiry, points } from "./inquiry.js";

export function drawComparison(board, names) {
  const [candidate, baseline] = [names[1], names[0]].map((one) => select({}, byName(names), one));
  const margin = h("input", { type: "number", min: 0, max: 99, step: "any", value: 1, required: true });
  const controls = [
    field("Candidate", candidate),
    field("Baseline", baseline),
    field("Margin (points)", margin),
  ];
  const answer = async () => {
    const gate = { candidate: candidate.value, baseline: baseline.value, margin: margin.valueAsNumber / 100 };
    const audited = board.job.can.includes("gate");
    const found = await get(`${board.path}/${audited ? "gate" : "compare"}?${new URLSearchParams(gate)}`);
    return [
      audited && h("p", h("strong", found.text)),
      h(
        "p",
        `The candidate minus the baseline is an estimated ${points(found.difference)} points `,
        `(95% interval ${points(found.low)} to ${points(found.high)}). `,
        `The chance that it is within the margin is ${chance(found.probability)}.`,
      ),
      found.outcome === "undecided" && board.manager && collector(board, gate, found.collecting),
    ];
  };
  fill(byId("comparison"), inquiry(controls, "Compare", answer));
}

function collector(board, gate, collecting) {
  const [problem, asking] = [problemLine(), h("p.hint", "The job is asking for these answers.")];
  const onclick = action(problem, async () => {
    const { state, reason } = await call("PATCH", board.path, { gate });
    board.reload();
    if (state !== "searching") throw new Error(`The job cannot ask for them. ${reason ?? ""}`);
    button.replaceWith(asking);
  });
  const button = h("button", { onclick }, "Collect these answers");
  return collecting ? asking : [h("div.row", button), problem];
}
