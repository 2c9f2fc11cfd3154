// A report that is worked out when asked for, because it costs the server far more than a poll.

import { action, fill, h, problemLine } from "../shared/dom.js";

/** A form whose `answer` gives what to show below it. */
export function inquiry(controls, caption, answer) {
  const [problem, result] = [problemLine(), h("div.stack", { "aria-live": "polite" })];
  const onsubmit = action(problem, async () => fill(result, await answer()));
  // An answer never stays under a question that it is not to.
  const form = h("form.row.end", { onsubmit, oninput: () => fill(result) }, controls, h("button", caption));
  return [form, problem, result];
}

export const points = (share) => (Math.round(1000 * share) / 10 || 0).toFixed(1).replace("-", "−");
export const byName = (names) => Object.fromEntries(names.map((name) => [name, name]));
