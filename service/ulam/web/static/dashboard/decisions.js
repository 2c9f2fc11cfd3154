// The cards for the questions that a release turns on.

import { download, get } from "../shared/api.js";
import { action, byId } from "../shared/dom.js";
import { drawClasses, drawSlices } from "./breakdowns.js";
import { drawComparison } from "./compare.js";
import { drawCosts, editHypotheses } from "./costs.js";

export class Decisions {
  #board;
  #all = [];
  #inquiries = [];
  #loadedFor = null;
  #answeredFor = null;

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
  async load(job, convergence) {
    if (!job.hypotheses) return;
    const [pool, now] = [`${job.items} ${job.hypotheses}`, JSON.stringify([job, convergence])];
    if (pool !== this.#loadedFor || job.costs) this.#all = await this.#ranking();
    if (pool !== this.#loadedFor) await this.#drawForms();
    if (now !== this.#answeredFor) await Promise.all(this.#inquiries.map((one) => one?.refresh()));
    [this.#loadedFor, this.#answeredFor] = [pool, now];
  }

  async #drawForms() {
    const { columns } = await get(`${this.#board.path}/metadata`);
    const sliceable = columns.filter(({ values }) => values?.length > 1);
    const names = this.#all.map(({ name }) => name);
    this.#inquiries = [
      drawComparison(this.#board, names, sliceable),
      drawSlices(this.#board, sliceable.map(({ name }) => name)),
      drawClasses(this.#board, names),
    ];
  }

  draw(job, { cheapest }) {
    byId("races").hidden = job.hypotheses < 2;
    byId("classes-card").hidden = !job.hypotheses || !job.can.includes("classes");
    byId("save-summary").hidden = job.state === "draft";
    drawCosts(job.costs ? this.#all : [], cheapest, job.tolerance);
  }
}
