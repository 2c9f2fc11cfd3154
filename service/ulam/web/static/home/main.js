// The list of jobs.

import { address, get } from "../shared/api.js";
import { byId, fill, h, table } from "../shared/dom.js";
import { day, number, stateBadge, verdictBadge } from "../shared/format.js";
import { confirmDeletion, mayManage } from "../shared/jobs.js";
import { isEngineer, openPage } from "../shared/session.js";
import { newJobForm } from "./new-job.js";

function jobList(user, { jobs, owners }) {
  const annotator = user.role === "annotator";
  if (!jobs.length) {
    const next = isEngineer(user)
      ? "Start one from a table of predictions."
      : "Ask for an invitation.";
    return h("p.muted", `No jobs yet. ${next}`);
  }
  const link = (job) =>
    h(
      "a",
      { href: address(`${annotator ? "label" : "dashboard"}/${job.id}`), dir: "auto" },
      job.name,
    );
  const brief = (job) => [link(job), stateBadge(job.state)];
  if (annotator) return table("Jobs", ["Job", "State"], jobs.map(brief));
  const redraw = async () => fill(byId("jobs"), jobList(user, await get("v1/jobs")));
  const deleteButton = (job) =>
    h(
      "button.quiet",
      { "aria-label": `Delete ${job.name}`, onclick: () => confirmDeletion(job, redraw) },
      "Delete",
    );
  const full = (job) => [
    [link(job), job.verdict && h("p.hint", job.verdict.text)],
    job.verdict && verdictBadge(job.verdict),
    stateBadge(job.state),
    ...[job.answers, job.items, job.hypotheses].map(number),
    h("bdi", owners[job.owner]),
    day(job.created_at),
    mayManage(user, job) && deleteButton(job),
  ];
  const newestFirst = jobs.toSorted((a, b) => new Date(b.created_at) - new Date(a.created_at));
  const headers = [
    "Job",
    "Verdict",
    "State",
    "Answers",
    "Items",
    "Hypotheses",
    "Owner",
    "Created",
    h("span.unseen", "Action"),
  ];
  return table("Jobs", headers, newestFirst.map(full));
}

openPage(["v1/jobs", "v1/tasks"], (user, list, { tasks }) => {
  fill(byId("jobs"), jobList(user, list));
  byId("new-job").hidden = byId("to-people").hidden = !isEngineer(user);
  if (isEngineer(user)) byId("new-job").append(...newJobForm(tasks));
});
