// A scatter plot whose labels keep clear of each other and of the dots.

import { h } from "../shared/dom.js";
import { percent } from "../shared/format.js";

const GAP = 7; // pixels from a dot's centre to its label
const DISTANCES = [GAP, 3 * GAP, 5 * GAP];
const SIDES = [[1, 0], [-1, 0], [1, -1], [1, 1], [-1, -1], [-1, 1], [0, -1], [0, 1]];

const place = (share) => percent(share, 2);
const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

/** About four round values from `low` to `high`. */
export function roundValues(low, high) {
  if (high <= low) return [low];
  const power = 10 ** Math.floor(Math.log10((high - low) / 4));
  const step = power * [1, 2, 5, 10].find((times) => (high - low) / (times * power) <= 5);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(12)));
}

/**
 * Positions are shares of the width and height, from the top left. Each of `marks` has x, y, top,
 * bottom, a `title`, and perhaps a `name` and `chosen`. An axis has a `title`, and `ticks` as
 * [position, text]. `band` is [top, bottom].
 */
export function scatter({ marks, across, down, band }) {
  const span = (top, bottom) => ({ top: place(top), height: place(bottom - top) });
  const named = marks.filter(({ name }) => name);
  const labels = named.map(({ chosen }) => h(chosen ? "bdi.label.chosen" : "bdi.label"));
  const plot = h(
    "div.area",
    h("div.band", { style: span(...band) }),
    down.ticks.map(([at, text]) => h("div.down", { style: { top: place(at) } }, h("span", text))),
    across.ticks.map(([at, text]) => h("span.across", { style: { left: place(at) } }, text)),
    marks.map(({ x, top, bottom }) => h("span.range", { style: { left: place(x), ...span(top, bottom) } })),
    marks.map(({ x, y, title, chosen }) =>
      h(chosen ? "i.chosen" : "i", { title, style: { left: place(x), top: place(y) } }),
    ),
    labels,
  );
  const key = h("ol.key", named.map(({ name }) => h("li", h("bdi", name))));
  const description = marks.map(({ title }) => title).slice(0, named.length).join(". ");
  // Names are never cut short. Where they do not fit, the dots get numbers and a key.
  new ResizeObserver(() => {
    key.hidden = arrange(plot, named, labels, ({ name }) => name);
    if (!key.hidden) arrange(plot, named, labels, (_, index) => index + 1);
  }).observe(plot);
  return h(
    "div.scatter",
    h("p.hint", down.title),
    h("div", { role: "img", "aria-label": description }, plot),
    h("p.hint.axis", across.title),
    key,
  );
}

/** Put each label in the nearest free place. Returns whether all found one. */
function arrange(plot, marks, labels, textOf) {
  const area = plot.getBoundingClientRect();
  const taken = [...plot.querySelectorAll("i")].map((dot) => dot.getBoundingClientRect());
  const isFree = (box) =>
    box.left >= area.left - GAP &&
    box.right <= area.right + GAP &&
    box.top >= area.top - 2 * GAP &&
    box.bottom <= area.bottom + GAP &&
    !taken.some((other) => overlap(box, other));
  const placed = marks.map((mark, index) => {
    const label = Object.assign(labels[index], { textContent: textOf(mark, index), hidden: false });
    const { width, height } = label.getBoundingClientRect();
    const at = (distance) => ([right, below]) => {
      const left = area.left + mark.x * area.width + right * (distance + width / 2) - width / 2;
      const top = area.top + mark.y * area.height + below * (distance / 2 + height / 2 + 2) - height / 2;
      return { left, top, right: left + width, bottom: top + height };
    };
    // A name far from its dot would be taken for another's.
    const distances = label.textContent === mark.name ? [GAP] : DISTANCES;
    const box = distances.flatMap((distance) => SIDES.map(at(distance))).find(isFree);
    label.hidden = !box;
    if (!box) return false;
    taken.push(box);
    Object.assign(label.style, { left: `${box.left - area.left}px`, top: `${box.top - area.top}px` });
    return true;
  });
  return placed.every(Boolean);
}
