// Any two hypotheses: the estimated difference, and what the gate says.

import { get } from "../shared/api.js";
import { action, byId, field, h, problemLine, select } from "../shared/dom.js";
import { chance } from "../shared/format.js";
import { inPagesWords, plainNotices } from "../shared/words.js";
import { byName, Inquiry } from "./inquiry.js";
import { request } from "./requests.js";
import { asPoints, points } from "./scale.js";

/** `columns` are the metadata that the items can be narrowed by. */
export function drawComparison(board, names, columns) {
  const [candidate, baseline] = [names[1], names[0]].map((one) => select({}, byName(names), one));
  const margin = h("input", { type: "number", min: 0, max: asPoints(0.99), step: "any", required: true });
  margin.value = asPoints(board.job.score.margin);
  const criterion = select({}, { "": "Overall", ...byName(board.job.criteria ?? []) });
  const where = h("select", h("option", { value: "" }, "All"), columns.map(sliceOptions));
  const controls = [
    field("Candidate", candidate),
    field("Baseline", baseline),
    field("Margin (points)", margin),
    board.job.criteria && field("Criterion", criterion),
    columns.length > 0 && field("On which items", where),
  ];
  const answer = async () => {
    const gate = {
      candidate: candidate.value,
      baseline: baseline.value,
      margin: Number((margin.valueAsNumber / asPoints(1)).toPrecision(12)),
      where: where.value || null,
      criterion: criterion.value || null,
    };
    const audited = board.job.can.includes("gate");
    const query = new URLSearchParams(Object.entries(gate).filter(([, value]) => value !== null));
    const found = await get(`${board.path}/${audited ? "gate" : "compare"}?${query}`);
    const interval = `${points(found.low)} to ${points(found.high)}`;
    const own = found.warnings.filter((one) => !board.convergence.warnings.includes(one));
    return [
      audited && h("p", h("strong", inPagesWords(found.text, board.manager))),
      h(
        "p",
        audited
          ? `By the random draws, the candidate minus the baseline is from ${interval} points.`
          : `The candidate minus the baseline is an estimated ${points(found.difference)} points ` +
              `(95% interval ${interval}). The chance that it is no more than the margin behind is ${chance(found.probability)}.`,
      ),
      plainNotices(own),
      found.outcome === "undecided" && collector(board, gate, found),
    ];
  };
  return new Inquiry(byId("comparison"), controls, "Compare", answer);
}

function sliceOptions({ name, values }) {
  const option = (value) => h("option", { value: `${name}=${value ?? ""}` }, `${name}: ${value ?? "(none)"}`);
  // The API reads a column's name up to the first equals sign.
  return !name.includes("=") && h("optgroup", { label: name }, values.map(option));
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
