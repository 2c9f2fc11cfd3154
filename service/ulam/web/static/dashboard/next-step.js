// What to do next.

import { count, number } from "../shared/format.js";

/** `button` is the caption of the one that does it. Viewers have no buttons, so their words differ. */
const step = (button, text, forViewers) => ({ button, text, forViewers });

export function nextStep(job, convergence, requests, annotators) {
  const { state, verdict, answers, missing } = convergence;
  const open = requests.filter((one) => one.open);
  const measuring = job.precision && state === "searching";
  if (state === "draft")
    return step("Upload the pool", "Upload a table of predictions.", "Its owner has yet to upload the pool.");
  if (state === "paused")
    return step("Resume", "Resume the job: annotators get no new items.", "Nothing changes until its owner resumes the job.");
  if (verdict.kind === "nothing-to-compare" && job.hypotheses && !measuring)
    return step("Add hypotheses", "Add hypotheses that differ, to compare them.", "Its owner can add hypotheses that differ.");
  if (state === "teaching") return labelling(`These labels are for training a model. ${stillMissing(missing)}`);
  if (state === "searching" && !answers)
    return step("Invite", "Invite annotators, or label some items yourself.", "Nobody has begun to label.");
  const experts = annotators.filter((one) => one.expert && !one.excluded);
  const lacksExpert = convergence.labels_by === "experts" && experts.length > 0 && !experts.some((one) => one.user);
  if (lacksExpert && (verdict.kind !== "certified" || open.length))
    return step("Invite", "Invite an expert, or import more of their answers: only theirs count.", "Only experts’ labels count. Its owner can invite one.");
  if (state === "searching") {
    const fromExperts = experts.length > 0 && convergence.certificate ? " It needs the experts’ answers." : "";
    return labelling(stillToLabel(convergence, open) + fromExperts);
  }
  if (job.budget !== null && answers >= job.budget && (open.length || verdict.kind !== "certified"))
    return step("Settings", "Raise the budget in Settings, if you want more answers.", "The budget is spent. Its owner can raise it.");
  const tooFew = convergence.measured?.items_needed || open.some((one) => one.lacksItems);
  if (tooFew || (job.traffic_margin ?? 1) < convergence.certificate?.traffic_margin)
    return step("Add items", "Add items: the pool is too small for what was asked.", "The pool is too small for what was asked. Its owner can add items.");
  if (verdict.kind === "undecided" || open.length)
    return step("Invite", "Invite another annotator, or add items.", "Its owner can invite another annotator, or add items.");
  return whenDone(convergence);
}

const labelling = (why) => step("Invite", `Keep labelling. ${why}`, `Labelling goes on. ${why}`);

function whenDone({ verdict, answers_to_certify: toCertify }) {
  const later = "When you have a new hypothesis, add it.";
  if (verdict.kind === "certified")
    return step(null, `Keep the certificate. ${later}`, "Nothing more is needed.");
  if (verdict.kind === "estimate" && toCertify !== null)
    return step(null, `Certify it before you rely on it. ${later}`, "Ask its owner to certify it before you rely on it.");
  return step(null, later, "Nothing: the job has ended.");
}

function stillToLabel(convergence, open) {
  const { converged, certificate, answers_needed_low: low, answers_needed_high: high } = convergence;
  const titles = open.map(({ title }) => `the ${title.toLowerCase()}`);
  if (open.length) return `The next answers go to ${titles.join(" and ")} below.`;
  if (converged) return "The job has its winner, and was asked to go on.";
  if (certificate?.state === "auditing") return "The audit ends when every rival is ruled out.";
  if (certificate || convergence.measured) return "The job ends when it has all that it was asked for.";
  if (!high) return "It is too early to say how many more answers it will take.";
  return `An estimate should take ${number(low)} to ${number(high)} more answers.`;
}

export function stillMissing(missing) {
  if (!missing) return "";
  if (missing.items) return `It needs ${count(missing.items, "more labelled item")}.`;
  const short = Object.entries(missing.classes).map(([name, more]) => `${more} more of “${name}”`);
  return `It needs ${short.join(", ")}.`;
}
