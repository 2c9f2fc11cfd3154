// The cards for the questions that a release turns on.

import { download, get } from "../shared/api.js";
import { action, byId } from "../shared/dom.js";
import { drawClasses, drawSlices } from "./breakdowns.js";
import { drawComparison } from "./compare.js";
import { drawCosts, editHypotheses } from "./costs.js";

const ITEMS_SAMPLED = 20;

export class Decisions {
  #board;
  #all = [];
  #loadedFor = null;

  constructor(board) {
    this.#board = board;
    const edit = async () => editHypotheses(board, await this.#ranking());
    byId("edit-hypotheses").hidden = !board.manager;
    byId("edit-hypotheses").addEventListener("click", action(byId("problem"), edit));
    const save = () => download(`${board.path}/summary`);
    byId("save-summary").addEventListener("click", action(byId("problem"), save));
  }

  #ranking = async () => (await get(`${this.#board.path}/hypotheses`)).hypotheses;

  /** The forms keep what was chosen in them, so they are drawn once for a pool. */
  async load(job) {
    const pool = `${job.items} ${job.hypotheses}`;
    if (!job.hypotheses || (pool === this.#loadedFor && !job.costs)) return;
    this.#all = await this.#ranking();
    if (pool === this.#loadedFor) return;
    const { items } = await get(`${this.#board.path}/items?limit=${ITEMS_SAMPLED}`);
    const names = this.#all.map(({ name }) => name);
    drawComparison(this.#board, names);
    drawSlices(this.#board, [...new Set(items.flatMap(({ metadata }) => Object.keys(metadata)))]);
    drawClasses(this.#board, names);
    this.#loadedFor = pool;
  }

  draw(job, { cheapest }) {
    byId("races").hidden = job.hypotheses < 2;
    byId("classes-card").hidden = !job.hypotheses || !job.can.includes("classes");
    byId("save-summary").hidden = job.state === "draft";
    drawCosts(job.costs ? this.#all : [], cheapest, job.tolerance);
  }
}
