// The annotator's answers as the server has them, which another tab or device may have changed.

import { promptly } from "../shared/api.js";

export const RECENT = 10;

/** {count, recent} */
export const latestAnswers = (job) => promptly("GET", `v1/jobs/${job}/my-answers?limit=${RECENT}`);

/** {count, standing}, where `standing` is the answer to `query`, if it has one. */
export async function answerTo(job, query) {
  const which = query ? `query=${query}` : "limit=0";
  const { count, recent } = await promptly("GET", `v1/jobs/${job}/my-answers?${which}`);
  return { count, standing: recent[0] };
}

/** What an answer says, without its item. */
export const contentOf = ({ label, labels, note }) => ({
  ...(labels ? { labels } : { label }),
  note: note ?? null,
});

export const sameAnswer = (one, other) =>
  JSON.stringify(contentOf(one)) === JSON.stringify(contentOf(other));
