// The result taken apart: by a metadata column, and by class.

import { get } from "../shared/api.js";
import { action, badge, byId, field, fill, h, problemLine, select, table } from "../shared/dom.js";
import { count, number, range } from "../shared/format.js";
import { byName, Inquiry } from "./inquiry.js";
import { request, stateOf } from "./requests.js";
import { points } from "./scale.js";

const MORE_ANSWERS = 50;

export function drawSlices(board, columns) {
  const by = select({}, byName(columns));
  const answer = async () => {
    const column = by.value;
    const { hypotheses, slices } = await get(`${board.path}/hypotheses?by=${encodeURIComponent(column)}`);
    const [leader, problem] = [hypotheses[0].name, problemLine()];
    const headers = [column, "Items", "Labels", "Leads there", [h("bdi", leader), ", points behind"]];
    const row = (slice) => [
      h("bdi", slice.value ?? "(none)"),
      number(slice.items),
      number(slice.labelled_items),
      ...standing(slice, leader),
      ...(board.manager ? [focusButton(board, column, slice, problem)] : []),
    ];
    return [table("Slices", board.manager ? [...headers, "More answers"] : headers, slices.map(row)), problem];
  };
  if (columns.length) return new Inquiry(byId("slices"), field("By", by), "Show slices", answer);
  fill(byId("slices"), h("p.muted", "No metadata column has from 2 to 50 values to slice by."));
  return null;
}

function standing({ hypotheses, labelled_items: labelled, other_leader: other }, leader) {
  if (!labelled) return ["No labels yet", "–"];
  const [top, ours] = [hypotheses[0], hypotheses.find(({ name }) => name === leader)];
  const interval = h("span.hint", `${points(ours.gap_low)} to ${points(ours.gap_high)}`);
  return [
    [h("bdi", top.name), " ", other && badge("Probably better here", "warn")],
    ours === top ? "–" : [points(ours.gap), " ", interval],
  ];
}

function focusButton(board, by, { value, items, labelled_items: labelled }, problem) {
  const asked = board.requests.focus;
  const isAsked = asked?.by === by && asked.value === value;
  if (isAsked && (asked.state !== "met" || asked.labelled < asked.wanted)) return stateOf(asked);
  if (labelled >= items && !board.job.outputs) return "All labelled";
  const more = board.job.outputs ? MORE_ANSWERS : Math.min(MORE_ANSWERS, items - labelled);
  const focus = { by, value, labelled_items: labelled + more };
  const onclick = action(problem, () => request(board, "focus", focus));
  return h("button.quiet", { onclick, "data-key": `focus ${value}` }, `Label ${more} more`);
}

export function drawClasses(board, names) {
  const whose = select({}, byName(names), names[0]);
  const answer = async () => {
    const report = await get(`${board.path}/classes?hypothesis=${encodeURIComponent(whose.value)}`);
    const span = (interval) => (interval ? range(interval.low, interval.high) : "–");
    const classes = report.classes.map(({ name }) => name);
    const scores = (one) => [one.name, number(one.predicted), span(one.precision), span(one.recall)];
    const counts = (row, at) => [classes[at], ...row.map((items) => number(Math.round(items)))];
    return [
      h("p.hint", `95% intervals, estimated from ${count(report.labelled_items, "labelled item")}.`),
      table("Classes", ["Class", "Predicted", "Precision", "Recall"], report.classes.map(scores)),
      h("p.hint", "About how many items of each class (down) get each prediction (across)."),
      table("Confusion matrix", ["Label", ...classes, "(none)"], report.confusion.map(counts), { matrix: true }),
    ];
  };
  return new Inquiry(byId("class-report"), field("Of", whose), "Show classes", answer);
}
