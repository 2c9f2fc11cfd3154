// The result so far, in words.

import { h } from "../shared/dom.js";
import { chance, count, number, sentence } from "../shared/format.js";

export function headline(job, convergence) {
  const { state, leader, confidence, answers } = convergence;
  if (state === "draft") return ["This job starts once it has a pool of items."];
  if (!job.hypotheses) {
    return [
      `With no hypotheses to compare, this job gathers labels for a model: ${count(answers, "answer")} so far.`,
    ];
  }
  if (!answers || !leader) {
    const hypotheses = count(job.hypotheses, "hypothesis", "hypotheses");
    return [`No answers yet, so there is no leader among the ${hypotheses}.`];
  }
  // Confidence can fall again after it has reached the goal, and then nobody has won.
  const won = confidence >= job.confidence;
  return [
    h("strong", h("bdi", leader)),
    won ? " wins with " : " leads with ",
    h("strong", chance(confidence)),
    " confidence after ",
    h("span.unbroken", count(answers, "answer")),
    won ? "; the search needs no more." : shortfall(job, convergence),
  ];
}

function shortfall(job, { state, reason, answers_needed: needed }) {
  const goal = `${goalOf(job)}%`;
  if (state === "done" || (reason && !needed)) return `, short of the ${goal} goal.`;
  if (!needed) return `; it is too early to say how many more will reach ${goal}.`;
  const roughly = number(Number(needed.toPrecision(2)));
  return `; about ${roughly} more should reach ${goal}.`;
}

export const goalOf = (job) => Number((100 * job.confidence).toFixed(2));

export function meaningOfConfidence(job) {
  if (job.target === "exact") return "The chance that the leader is exactly right.";
  const points = count(Number((100 * job.tolerance).toFixed(2)), "point");
  return `The chance that the leader is within ${points} of the best accuracy.`;
}

/** What is happening now, and what comes next. */
export function outlook(job, { state, reason, converged, contenders, missing }) {
  const parts = [];
  if (state === "paused") parts.push("Paused: annotators get no new items.");
  if (converged) {
    parts.push(
      `${converged.leader} first reached ${goalOf(job)}% after ${count(converged.answers, "answer")}.`,
    );
  } else if (reason) {
    parts.push(sentence(reason));
  } else if (contenders) {
    parts.push(
      `${number(contenders)} of ${count(job.hypotheses, "hypothesis", "hypotheses")} still in contention.`,
    );
  }
  if (state === "teaching")
    parts.push(`Annotators now label for a model. ${stillMissing(missing)}`);
  return parts.join(" ");
}

export function stillMissing(missing) {
  if (!missing) return "";
  if (missing.items) return `It needs ${count(missing.items, "more labelled item")}.`;
  const short = Object.entries(missing.classes).map(([name, more]) => `${more} more of “${name}”`);
  return `It needs ${short.join(", ")}.`;
}
