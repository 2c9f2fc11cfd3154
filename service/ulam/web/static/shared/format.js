// Numbers and states in words.

import { badge } from "./dom.js";

export const number = (value) => value.toLocaleString("en");
export const amount = (value) => value.toLocaleString("en", { maximumSignificantDigits: 4 });
export const count = (value, one, many = `${one}s`) =>
  `${number(value)} ${value === 1 ? one : many}`;
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
export const range = (low, high, digits = 0) =>
  `${(100 * low).toFixed(digits)}–${percent(high, digits)}`;

/** A probability, rounded down: 94.9% must not read as the 95% that ends a search. */
export function chance(probability) {
  if (probability < 0.01) return "under 1%";
  if (probability >= 0.995) return "over 99%";
  return `${Math.floor(100 * probability + 1e-9)}%`;
}

export const sure = (risk) => `${Number((100 * (1 - risk)).toPrecision(6))}%`;

export const day = (time) => new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
export const moment = (time) =>
  new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sentence = (text) => capital(text) + (/[.!?]$/.test(text) ? "" : ".");

const TONES = { searching: "good", teaching: "good", paused: "warn" };
const STATES = { teaching: "Labelling for a model" };
export const stateBadge = (state) => badge(STATES[state] ?? capital(state), TONES[state]);

const VERDICT_TONES = { certified: "good", estimate: "warn" };
export const verdictBadge = ({ kind }) =>
  badge(capital(kind.replaceAll("-", " ")), VERDICT_TONES[kind]);
