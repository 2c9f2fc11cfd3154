// Any two hypotheses: the estimated difference, and what the gate says.

import { get } from "../shared/api.js";
import { action, byId, field, h, problemLine, select } from "../shared/dom.js";
import { chance } from "../shared/format.js";
import { byName, Inquiry, points } from "./inquiry.js";
import { request } from "./requests.js";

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
      found.outcome === "undecided" && collector(board, gate, found),
    ];
  };
  return new Inquiry(byId("comparison"), controls, "Compare", answer);
}

function collector(board, gate, { collecting }) {
  if (collecting) return h("p.hint", "The job is asking for these answers.");
  const isAsked = Object.entries(gate).every(([key, value]) => board.job.gate?.[key] === value);
  if (isAsked || !board.manager) return null;
  const problem = problemLine();
  const onclick = action(problem, () => request(board, "gate", gate));
  const button = h("button", { onclick, "data-key": "collect" }, "Collect these answers");
  return [h("div.row", button), problem];
}
