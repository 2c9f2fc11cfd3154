// Probabilities over answers, drawn with uPlot.

import { byId, fill, h, say } from "../shared/dom.js";
import { chance, count, percent } from "../shared/format.js";

const HEIGHT = 210;
const MOST_LINES = 5;
const FONT = "12px Inter, system-ui, sans-serif";

// A canvas cannot use CSS variables, so they are looked up at each draw.
const colour = (name) => () => getComputedStyle(document.body).getPropertyValue(name);

const inPoints = (share) => Number((100 * share).toFixed(2));

function meaningOfConfidence(job, { verdict }) {
  const aside = verdict.kind === "certified" ? " The certificate does not rest on it." : "";
  return `The estimated chance that the leader is ${job.goal}.${aside}`;
}

class Chart {
  #plot;
  #lines = [];
  #canvas = h("div.plot", { role: "img" });
  #legend = h("ul.legend");

  constructor(container) {
    container.append(this.#canvas, this.#legend);
    new ResizeObserver(() => this.#plot?.setSize(this.#size)).observe(this.#canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () =>
      this.#plot?.redraw(),
    );
  }

  get #size() {
    return { width: this.#canvas.clientWidth, height: HEIGHT };
  }

  /** Each line has a name, values, a colour variable, and optionally `dash` and `shaded`. */
  draw(answers, lines, description) {
    const look = (of) => JSON.stringify(of.map((line) => [line.name, line.colour]));
    const sameLines = look(lines) === look(this.#lines);
    const data = [answers, ...lines.map((line) => line.values)];
    this.#lines = lines;
    this.#canvas.ariaLabel = description;
    if (sameLines && this.#plot) {
      this.#plot.setData(data);
    } else {
      this.#plot?.destroy();
      this.#plot = new uPlot(this.#options(), data, this.#canvas);
    }
    this.#drawLegend(this.#plot);
  }

  #options() {
    const axis = { stroke: colour("--muted"), font: FONT, ticks: { show: false } };
    const wholeSteps = [1, 2, 5].flatMap((step) =>
      [0, 1, 2, 3, 4, 5, 6].map((power) => step * 10 ** power),
    );
    const series = (line) => ({
      stroke: colour(line.colour),
      fill: line.shaded ? () => `${colour(line.colour)()}1c` : undefined,
      width: line.dash ? 1 : 2,
      dash: line.dash,
      points: { show: (plot) => !line.dash && plot.data[0].length === 1, size: 7 },
    });
    return {
      ...this.#size,
      padding: [8, 12, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, points: { show: false } },
      scales: {
        x: { time: false, range: (_, first, last) => [0, Math.max(last ?? 0, 10)] },
        y: { range: [0, 1.005] },
      },
      axes: [
        { ...axis, size: 28, grid: { show: false }, incrs: wholeSteps.sort((a, b) => a - b) },
        {
          ...axis,
          size: 44,
          grid: { stroke: colour("--line"), width: 1 },
          splits: [0, 0.25, 0.5, 0.75, 1],
          values: (_, splits) => splits.map((share) => percent(share)),
        },
      ],
      series: [{}, ...this.#lines.map(series)],
      hooks: { setCursor: [(plot) => this.#drawLegend(plot)] },
    };
  }

  /** The values under the pointer, or else the latest. */
  #drawLegend({ cursor, data: [answers] }) {
    const index = cursor.idx ?? answers.length - 1;
    const entry = (line) =>
      h(
        "li",
        h(line.dash ? "i.dashed" : "i", { style: { color: `var(${line.colour})` } }),
        h("bdi", line.name),
        !line.dash && h("strong", line.values[index] == null ? "–" : chance(line.values[index])),
      );
    fill(
      this.#legend,
      h("li.muted", `After ${count(answers[index] ?? 0, "answer")}`),
      this.#lines.map(entry),
    );
  }
}

export class Charts {
  #confidence = new Chart(byId("confidence-chart"));
  #contenders = new Chart(byId("contenders-chart"));
  #slots = [];

  draw(job, convergence, history) {
    const top = convergence.hypotheses.slice(0, MOST_LINES);
    const now = {
      ...convergence,
      p_best: Object.fromEntries(top.map(({ name, p_best }) => [name, p_best])),
    };
    // A point from before an exclusion rests on other answers, so it is no part of this curve.
    const excluded = (point) => JSON.stringify(point.excluded);
    const comparable = history.filter((point) => excluded(point) === excluded(history.at(-1)));
    byId("charts-cut").hidden = !history.at(-1)?.excluded.length;
    const points = [...rising(comparable.filter((point) => point.answers < now.answers)), now];
    const answers = points.map((point) => point.answers);
    const after = `after ${count(now.answers, "answer")}`;

    say(byId("confidence-meaning"), meaningOfConfidence(job, convergence));
    const confidence = points.map((point) => point.confidence);
    const goal = points.map(() => job.confidence);
    this.#confidence.draw(
      answers,
      [
        { name: "Confidence", values: confidence, colour: "--series-0", shaded: true },
        {
          name: `${inPoints(job.confidence)}% goal`,
          values: goal,
          colour: "--muted",
          dash: [5, 5],
        },
      ],
      `Confidence over answers: ${chance(now.confidence)} ${after}.`,
    );

    this.#keepColours(top.map(({ name }) => name));
    const line = ({ name }) => ({
      name,
      // History has only the top few at each point, so a line breaks where it was not among them.
      values: points.map(({ p_best }) => (Object.hasOwn(p_best, name) ? p_best[name] : null)),
      colour: `--series-${this.#slots.indexOf(name)}`,
    });
    this.#contenders.draw(
      answers,
      top.map(line),
      `The chance of being best for the top ${top.length}, over answers, ${after}.`,
    );
  }

  /** A hypothesis keeps its colour for as long as it stays on the chart. */
  #keepColours(names) {
    const newcomers = names.filter((name) => !this.#slots.includes(name));
    const kept = (_, slot) =>
      names.includes(this.#slots[slot]) ? this.#slots[slot] : newcomers.shift();
    this.#slots = Array.from({ length: MOST_LINES }, kept);
  }
}

/** The latest point for each number of answers, in order: an undo takes the count back. */
function rising(points) {
  const latest = new Map(points.map((point) => [point.answers, point]));
  return [...latest.values()].sort((a, b) => a.answers - b.answers);
}
