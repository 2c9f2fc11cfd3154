// The verdict, in the server's words, and what to do next.

import { byId, fill, h, notices, say, whenChanged } from "../shared/dom.js";
import { count, number, verdictBadge } from "../shared/format.js";

const OF_A_DRAFT = { kind: "undecided", text: "This job starts once it has a pool of items." };

export const withVerdict = (convergence) => ({
  ...convergence,
  verdict: convergence.verdict ?? OF_A_DRAFT,
});

export const drawVerdict = whenChanged((job, convergence) => {
  const { verdict, leader, warnings } = convergence;
  const [headline, rest] = firstSentence(verdict.text, leader ?? "");
  const named = leader && headline.startsWith(`${leader} `);
  document.title = `${job.name} · Ulam`;
  say(byId("job"), job.name);
  fill(byId("kind"), verdictBadge(verdict));
  fill(
    byId("headline"),
    named ? [h("strong", h("bdi", leader)), headline.slice(leader.length)] : headline,
  );
  say(byId("grounds"), rest);
  fill(byId("warnings"), notices(warnings));
  say(byId("outlook"), nextStep(job, convergence).text);
  announce(convergence.state, verdict.kind, leader);
});

/** A full stop inside the leader's name ends no sentence. */
function firstSentence(text, leader) {
  const end = text.indexOf(". ", text.startsWith(leader) ? leader.length : 0);
  return end < 0 ? [text, ""] : [text.slice(0, end + 1), text.slice(end + 2)];
}

// A screen reader hears of a new state, verdict or leader, rather than of every answer.
const announce = whenChanged((state, kind, leader) => {
  const who = leader && kind !== "nothing-to-compare" ? ` Leader: ${leader}.` : "";
  say(byId("announcement"), `State: ${state}. Verdict: ${kind}.${who}`);
});

/** In words, and as the caption of the button that does it. */
export function nextStep(job, convergence) {
  const { state, verdict, answers, missing } = convergence;
  const step = (button, text) => ({ button, text });
  if (state === "draft") return step("Upload the pool", "Upload a table of predictions.");
  if (state === "paused") return step("Resume", "Resume the job: annotators get no new items.");
  if (state === "teaching") return step("Invite", `Label for a model. ${stillMissing(missing)}`);
  if (state === "searching") {
    if (!answers) return step("Invite", "Invite annotators, or label some items yourself.");
    return step("Invite", `Keep labelling. ${stillToLabel(job, convergence)}`);
  }
  if (verdict.kind === "nothing-to-compare") {
    return step("Add hypotheses", "Add hypotheses that differ, to compare them.");
  }
  if (job.budget !== null && answers >= job.budget) {
    return step("Settings", "Raise the budget in Settings, if you want more answers.");
  }
  if (verdict.kind === "undecided") {
    return step("Invite", "Invite another annotator, or add items.");
  }
  return step(null, "When you have a new hypothesis, add it: these answers count for it too.");
}

function stillToLabel(job, convergence) {
  const {
    converged,
    certificate,
    answers_needed_low: low,
    answers_needed_high: high,
  } = convergence;
  if (converged) return "This job is set to keep searching.";
  if (certificate?.state === "auditing") return "The audit takes its answers as the search did.";
  if (certificate || convergence.measured) return "The winner is still being measured.";
  if (!high) return "It is too early to say how many more answers it will take.";
  const then = job.certify ? ", and then the audit" : "";
  return `An estimate should take ${number(low)} to ${number(high)} more answers${then}.`;
}

export function stillMissing(missing) {
  if (!missing) return "";
  if (missing.items) return `It needs ${count(missing.items, "more labelled item")}.`;
  const short = Object.entries(missing.classes).map(([name, more]) => `${more} more of “${name}”`);
  return `It needs ${short.join(", ")}.`;
}
