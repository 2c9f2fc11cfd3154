// The verdict, in the server's words, and what to do next.

import { byId, fill, h, say, whenChanged } from "../shared/dom.js";
import { count, number, verdictBadge } from "../shared/format.js";
import { plainNotices } from "../shared/words.js";

const OF_A_DRAFT = { kind: "undecided", text: "This job starts once it has a pool of items." };

export const withVerdict = (convergence) => ({
  ...convergence,
  verdict: convergence.verdict ?? OF_A_DRAFT,
});

export const drawVerdict = whenChanged((job, convergence) => {
  const { verdict, leader, warnings } = convergence;
  const [headline, rest] = firstSentence(verdict.text, leader);
  document.title = `${job.name} · Ulam`;
  say(byId("job"), job.name);
  fill(byId("kind"), verdictBadge(verdict));
  fill(byId("headline"), headline);
  say(byId("grounds"), rest);
  fill(byId("warnings"), plainNotices(warnings));
  say(byId("outlook"), nextStep(job, convergence).text);
  announce(convergence.state, verdict.kind, leader);
});

/** That sentence with its subject, the leader, in bold; and the rest. */
function firstSentence(text, leader) {
  const subjects = [0, text.indexOf(": ") + 2];
  const at = leader ? subjects.find((start) => text.startsWith(`${leader} `, start)) : undefined;
  const from = at === undefined ? 0 : at + leader.length;
  const subject = from > 0 && [text.slice(0, at), h("strong", h("bdi", leader))];
  // Looking after the name, which may have a full stop of its own.
  const end = text.indexOf(". ", from) + 2;
  return end < 2
    ? [[subject, text.slice(from)], ""]
    : [[subject, text.slice(from, end)], text.slice(end)];
}

// A screen reader hears of a new state, verdict or leader, rather than of every answer.
const announce = whenChanged((state, kind, leader) => {
  const who = leader && kind !== "nothing-to-compare" ? ` Leader: ${leader}.` : "";
  say(byId("announcement"), `State: ${state}. Verdict: ${kind}.${who}`);
});

/** In words, and as the caption of the button that does it. */
export function nextStep(job, convergence) {
  const { state, verdict, answers, missing, answers_to_certify: toCertify } = convergence;
  const step = (button, text) => ({ button, text });
  const measuring = job.precision && state === "searching";
  if (state === "draft") return step("Upload the pool", "Upload a table of predictions.");
  if (state === "paused") return step("Resume", "Resume the job: annotators get no new items.");
  if (verdict.kind === "nothing-to-compare" && job.hypotheses && !measuring) {
    return step("Add hypotheses", "Add hypotheses that differ, to compare them.");
  }
  if (state === "teaching") return step("Invite", `Label for a model. ${stillMissing(missing)}`);
  if (state === "searching") {
    if (!answers) return step("Invite", "Invite annotators, or label some items yourself.");
    return step("Invite", `Keep labelling. ${stillToLabel(convergence)}`);
  }
  if (job.budget !== null && answers >= job.budget) {
    return step("Settings", "Raise the budget in Settings, if you want more answers.");
  }
  if (verdict.kind === "undecided") {
    return step("Invite", "Invite another annotator, or add items.");
  }
  const first = {
    certified: "Keep the certificate.",
    estimate: "Certify it before you rely on it.",
  };
  const now = (verdict.kind === "certified" || toCertify !== null) && first[verdict.kind];
  return step(
    null,
    `${now || ""} When you have a new hypothesis, add it: these answers count for it too.`,
  );
}

function stillToLabel(convergence) {
  const {
    converged,
    certificate,
    answers_needed_low: low,
    answers_needed_high: high,
  } = convergence;
  if (converged) return "This job is set to keep searching.";
  if (certificate?.state === "auditing") return "The audit ends when every rival is ruled out.";
  if (certificate || convergence.measured)
    return "The job ends when it has all that you asked for.";
  if (!high) return "It is too early to say how many more answers it will take.";
  return `An estimate should take ${number(low)} to ${number(high)} more answers.`;
}

export function stillMissing(missing) {
  if (!missing) return "";
  if (missing.items) return `It needs ${count(missing.items, "more labelled item")}.`;
  const short = Object.entries(missing.classes).map(([name, more]) => `${more} more of “${name}”`);
  return `It needs ${short.join(", ")}.`;
}
