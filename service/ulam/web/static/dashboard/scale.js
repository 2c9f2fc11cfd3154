// The units of the job's scores: hundredths, or points on a scale of ratings.

import { count } from "../shared/format.js";

let [low, high] = [0, 1];

/** `score` is the job's. */
export function useScale(score) {
  ({ low, high } = score);
}

export const span = () => high - low;
export const isShare = () => low === 0 && high === 1;
/** What a score or a gap is multiplied by to be in points. */
export const perPoint = () => (isShare() ? 100 : 1);

/** A score or a gap, as a reply has it. */
export function points(value) {
  const digits = isShare() || span() >= 50 ? 1 : 2;
  return (Number((perPoint() * value).toFixed(digits)) || 0).toFixed(digits).replace("-", "−");
}

/** A setting such as the tolerance, which is a share of the scale, in points. */
export const asPoints = (share) => Number((perPoint() * span() * share).toPrecision(3));
export const inPoints = (share) => count(asPoints(share), "point");

export const level = (value) => points(value) + (isShare() ? "%" : "");
export const levels = (from, to) => `${points(from)}${low < 0 ? " to " : "–"}${level(to)}`;
