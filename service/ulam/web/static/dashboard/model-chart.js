// A model's estimated score against its calls to the hypotheses, with a mark for each use.

import { h } from "../shared/dom.js";
import { percent } from "../shared/format.js";

export const USES = {
  winner: { title: "The winner", colour: "--series-4" },
  alone: { title: "Alone", colour: "--series-2" },
  cascade: { title: "Cascade", colour: "--series-0" },
  combined: { title: "With predictions", colour: "--series-1" },
};
const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [400, 190, 38, 20, 10, 36];

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat());
  return element;
}

export function scoreAgainstCalls({ options, curve, metric }) {
  const estimates = [...curve, ...options.map((option) => option.estimate)];
  const least = Math.min(...estimates.map(({ low }) => low));
  const most = Math.max(...estimates.map(({ high }) => high));
  const step = [0.01, 0.02, 0.05, 0.1].find((size) => (most - least) / size <= 4) ?? 0.2;
  const first = Math.floor(least / step);
  const steps = Math.max(Math.ceil(most / step) - first, 1);
  const y = (score) => TOP + (HEIGHT - TOP - BOTTOM) * (1 - (score / step - first) / steps);
  // A cascade makes under one call, so that range keeps most of the width.
  const calls = Math.max(...options.map((option) => option.calls));
  const part = (n) => (calls > 1 ? 0.75 * Math.min(n, 1) + (n > 1 ? 0.25 : 0) : n);
  const x = (n) => LEFT + 8 + (WIDTH - LEFT - RIGHT - 8) * part(n);

  const grid = Array.from({ length: steps + 1 }, (_, n) => (first + n) * step).flatMap((score) => [
    svg("line", { x1: LEFT, x2: WIDTH, y1: y(score), y2: y(score), class: "grid" }),
    svg("text", { x: LEFT - 6, y: y(score) + 4, "text-anchor": "end" }, percent(score)),
  ]);
  const below = (at, down, words) =>
    svg("text", { x: at, y: HEIGHT - BOTTOM + down, "text-anchor": "middle" }, words);
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((n) => below(x(n), 16, String(n)));
  if (calls > 1) ticks.push(below((x(1) + x(calls)) / 2, 16, "…"), below(x(calls), 16, `${calls}`));
  const along = (key) => curve.map((point) => `${x(point.calls)},${y(point[key])}`);
  const mark = ({ use, calls, estimate: { mean, low, high } }) =>
    svg(
      "g",
      { color: `var(${USES[use].colour})` },
      svg("line", { x1: x(calls), x2: x(calls), y1: y(low), y2: y(high), class: "interval" }),
      svg("circle", { cx: x(calls), cy: y(mean), r: 4.5, fill: "currentColor" }),
    );
  const description = `Estimated ${metric} against calls an item. The table below has the figures.`;
  return svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": description, class: "calls" },
    grid,
    ticks,
    below((LEFT + WIDTH) / 2, 32, "Calls to hypotheses for each item"),
    svg("polygon", { points: [...along("low"), ...along("high").reverse()].join(" ") }),
    svg("polyline", { points: along("mean").join(" ") }),
    options.map(mark),
  );
}

/** A use's title, beside the colour of its mark. */
export const keyed = (use) =>
  h("span.keyed", h("i", { style: { color: `var(${USES[use].colour})` } }), USES[use].title);
