// Asking before a change that costs the job what it has shown.

import { confirmed, h } from "../shared/dom.js";
import { count } from "../shared/format.js";
import { level } from "./scale.js";

const AGAIN = "The random draws start again, and a second attempt takes more answers than the first.";

/**
 * What a kind of change does, to each thing that the job may have. What a kind leaves out is safe.
 * The kinds follow the server's rules for when a shuffle is void and a certificate ends.
 */
const EFFECTS = {
  restart: {
    certificate: "no longer stands",
    audit: "starts again",
    score: "must be measured again",
    gate: "is decided again, and may change",
    after: AGAIN,
  },
  hypotheses: {
    certificate: "no longer stands, since it says nothing of the newcomers",
    audit: "starts again",
    score: "must be measured again",
    after: AGAIN,
  },
  items: {
    certificate: "no longer stands, since it says nothing of the new items",
    score: "may need more answers",
    gate: "is decided again, and may change",
    after: "The draws so far still count, so it may take only a few answers to get back.",
  },
  labels: {
    certificate: "is withdrawn if the labels then contradict it",
    gate: "is decided again, and may change",
  },
  confidence: {
    certificate: "no longer stands, unless the draws so far also earn one at the new confidence",
  },
  uncertify: { certificate: "no longer stands", audit: "stops" },
  unmeasure: { score: "is no longer shown" },
};

/** What the job has to lose, by the names that EFFECTS uses. */
function held({ convergence: { certificate, measured }, requests: { gate } }) {
  const isCertified = certificate?.state === "certified";
  const leader = h("bdi", certificate?.leader);
  return {
    certificate: isCertified && ["The certificate of ", leader],
    audit: !isCertified && certificate?.answers > 0 && ["The audit of ", leader, `, after ${count(certificate.answers, "answer")},`],
    score: measured && `The score of ${level(measured.value)}`,
    gate: gate && gate.outcome !== "undecided" && `The release gate that ${gate.outcome}`,
  };
}

/** What this kind of change would cost, as elements. Null if it would cost nothing. */
export function lossesOf(board, kind) {
  const [effects, has] = [EFFECTS[kind] ?? {}, held(board)];
  const losses = Object.keys(has).filter((thing) => has[thing] && effects[thing]);
  if (!losses.length) return null;
  const kept = losses.includes("certificate") && " The certificate’s file stays on the dashboard.";
  return [
    h("p", "If you go on:"),
    h("ul.losses", losses.map((thing) => h("li", has[thing], ` ${effects[thing]}.`))),
    h("p", effects.after, kept),
  ];
}

/** Resolves to whether to go on. It asks only if there is something to lose. */
export async function accepted(board, kind, caption) {
  const losses = lossesOf(board, kind);
  return !losses || confirmed("This changes what the job has shown", losses, caption);
}

/** The kind of change that saving these settings is. */
export function kindOfChange(changes) {
  const has = (name) => Object.hasOwn(changes, name);
  if (["retired", "metric", "tolerance", "group", "weights", "classes"].some(has)) return "restart";
  if (changes.certify === false) return "uncertify";
  if (has("confidence")) return "confidence";
  return has("precision") && changes.precision === null ? "unmeasure" : null;
}

/** The same for a change to the annotators. It matters only if it changes whose labels count. */
export function kindOfMarking(before, after) {
  const labellers = (annotators) => {
    const people = annotators.filter((one) => !one.excluded && !one.machine);
    const experts = people.filter((one) => one.expert);
    const counting = (experts.length ? experts : people).filter((one) => one.answers);
    return JSON.stringify(counting.map(({ name }) => name));
  };
  return labellers(before) === labellers(after) ? null : "restart";
}

/** The same for someone who joins the job. */
export const kindOfJoining = ({ annotators }, { name, expert }) =>
  expert ? kindOfMarking(annotators, [...annotators, { name, expert }]) : null;
