// What the pool itself says about how hard the search will be.

import { get, persist } from "../shared/api.js";
import { action, byId, field, fill, h, problemLine, whenChanged } from "../shared/dom.js";
import { count, number } from "../shared/format.js";

const GROUPS_SHOWN = 5;

function groups(title, found, joint) {
  if (!found.length) return null;
  const named = found.slice(0, GROUPS_SHOWN).map((names) => names.join(joint));
  if (found.length > GROUPS_SHOWN) named.push(`and ${number(found.length - GROUPS_SHOWN)} more`);
  return h("p", h("strong", `${title}: `), named.join("; "));
}

function drawReport(report, withTheory) {
  const theory = {
    Cells: number(report.cells),
    Neighborly: { true: "Yes", false: "No" }[report.neighborly],
    "Coherence c*": report.c_star?.toFixed(3),
    "Rate λ": report.lambda?.toPrecision(2),
    "Answers guaranteed to suffice": report.guaranteed_answers && number(report.guaranteed_answers),
  };
  const fact = ([name, value]) => value && h("div", h("dt", name), h("dd", value));
  const facts = (some) => h("dl.metadata.facts", Object.entries(some).map(fact));
  fill(
    byId("pool"),
    facts({ Items: number(report.items), Hypotheses: number(report.hypotheses) }),
    groups("Identical", report.duplicates, " = "),
    groups("Opposite", report.complements, " and "),
    withTheory && h(
      "details",
      { open: byId("pool").querySelector("details")?.open ?? false },
      h("summary.muted", "Theory"),
      facts(theory),
      h("p.hint", "A cell is a group of items that no hypothesis tells apart."),
      h("p.hint", report.notes.join(" ")),
    ),
  );
}

/** The report costs much more than a poll and ignores answers, so it is fetched once for a pool. */
export const loadPoolReport = whenChanged((path, guarantees, withTheory, _items, _hypotheses) => {
  const alpha = h("input", { type: "number", min: 0, max: 0.499, step: "any", required: true });
  const problem = problemLine();
  const outcome = h("p", { role: "status" });
  const attempt = action(problem, async () => {
    fill(outcome);
    const report = await get(`${path}/report?alpha=${alpha.valueAsNumber}`);
    drawReport(report, withTheory);
    const answers = report.guaranteed_answers;
    outcome.append(
      answers === null
        ? `There is no guarantee here. ${report.notes.join(" ")}`
        : `${count(answers, "answer")} are guaranteed to suffice at that error rate.`,
    );
  });
  const form = h(
    "form.row.end",
    { onsubmit: attempt },
    field("Annotators’ error rate α, at most", alpha),
    h("button", "Work out the guarantee"),
  );
  fill(byId("guarantee"), guarantees && [form, outcome, problem]);
  const status = (words) => fill(byId("pool"), h("p.muted", words));
  status("Working it out…");
  persist(
    () => get(`${path}/report`),
    () => status("Waiting for the server…"),
  ).then((report) => drawReport(report, withTheory), (error) => status(error.message));
});
