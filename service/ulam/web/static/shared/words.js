// The server's messages name the API's fields. These say them as the pages do.

import { notices } from "./dom.js";
import { READING_OPTIONS } from "./reading-options.js";

export const UNTUNED = "Made without this job’s labels";

const FIELDS = {
  ...Object.fromEntries(Object.entries(READING_OPTIONS).map(([key, { label }]) => [key, label])),
  columns: "Use as",
  classes: "Classes",
  untuned: UNTUNED,
  task: "Annotators’ task",
  instructions: "Instructions",
  "unknown_labels=abstain": "Unknown labels: Count as abstaining",
};
// The user's own words come in double quotes, and are matched only to be passed over.
const NAMED = /"(?:\\.|[^"\\])*"|`([\w=]+)`(?:, (?:such as|as in) \{[^}]*\})?/g;
const VALIDATION = /(?<=^|\. )(?:settings\.)?(\w+)(?:\.\d+)?: (?:(?:String|Input|List|Value)( should))?/g;

/** `labels` are those of a form's own fields, by their names in the API. */
export function inPlainWords(message, labels = {}) {
  const known = new Map(Object.entries({ ...FIELDS, ...labels }));
  const named = (written, key) => (key ? `“${known.get(key) ?? key}”` : written);
  const faulted = (written, key, should) =>
    known.has(key) ? known.get(key) + (should ?? ": ") : written;
  return message
    .replace(VALIDATION, faulted)
    .replace(/set `header` to (true|false)/g, (_, on) => `${on === "true" ? "" : "un"}tick \`header\``)
    .replace(/ after validation(?=, not \d)/g, "")
    .replace(NAMED, named);
}

/** For verdicts and gates, whose unquoted names of hypotheses must be left alone. */
export const inPagesWords = (text, isManager) =>
  text
    .replace(/ If you label alone and trust[^:]*: `ulam mark-expert .*? in Python\./, () =>
      isManager ? " If you label alone and trust your labels, use “Mark as expert” under Annotators." : "",
    )
    .replace(/ If it was made without this job's labels, [\w ]+ `untuned`\./, () =>
      isManager ? ` If it never saw them, add it again with “${UNTUNED}” ticked.` : "",
    );

/** The fields that a message names. */
export const fieldsIn = (message) => [
  ...new Set([...message.matchAll(NAMED)].map(([, key]) => key?.split("=")[0]).filter(Boolean)),
];

export const captionOf = (key) => FIELDS[key];

export const plainNotices = (warnings) => notices(warnings.map((one) => inPlainWords(one)));

/** Throw the server's refusal again, in plain words. */
export function refusePlainly(error, labels) {
  error.message = inPlainWords(error.message, labels);
  throw error;
}
