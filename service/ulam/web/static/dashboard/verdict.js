// The verdict, in the server's words, and what to do next.

import { byId, fill, h, say, whenChanged } from "../shared/dom.js";
import { count, number, verdictBadge } from "../shared/format.js";
import { inPagesWords, plainNotices } from "../shared/words.js";

const OF_A_DRAFT = { kind: "undecided", text: "This job starts once it has a pool of items." };

export const withVerdict = (convergence) => ({
  ...convergence,
  verdict: convergence.verdict ?? OF_A_DRAFT,
});

export const drawVerdict = whenChanged((job, convergence, next, isManager) => {
  const { verdict, leader, warnings } = convergence;
  const [headline, rest] = firstSentence(inPagesWords(verdict.text, isManager), leader);
  document.title = `${job.name} · Ulam`;
  say(byId("job"), job.name);
  fill(byId("kind"), verdictBadge(verdict));
  fill(byId("headline"), headline);
  say(byId("grounds"), rest);
  fill(byId("warnings"), plainNotices(warnings));
  say(byId("outlook"), next);
  say(byId("spending"), spending(job, convergence));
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

function spending({ budget }, { state, answers, machine_answers: byMachines }) {
  if (state === "draft") return "";
  const machines = byMachines ? `, and ${number(byMachines)} from machines` : "";
  if (budget === null) return `${count(answers, "answer")} from people so far${machines}.`;
  return `${number(answers)} of a budget of ${count(budget, "answer")} used${machines}.`;
}
