// The dashboard. Convergence arrives live; the costlier reports follow it at a gentler pace.

import { call, jobInAddress, pause } from "../shared/api.js";
import { afterClick, byId, fill, ifSlow, say, whenChanged } from "../shared/dom.js";
import { stateBadge } from "../shared/format.js";
import { mayManage } from "../shared/jobs.js";
import { openPage } from "../shared/session.js";
import { Charts } from "./charts.js";
import { Claims } from "./claims.js";
import { drawActions, drawTraining, toggleAnnotator } from "./controls.js";
import { Decisions } from "./decisions.js";
import { drawDownloads } from "./downloads.js";
import { Experts } from "./experts.js";
import { loadFreeText } from "./free-text.js";
import { follow, LINKS } from "./live.js";
import { drawModels, drawTrial } from "./model.js";
import { nextStep } from "./next-step.js";
import { drawAnnotators, drawDisputes } from "./people.js";
import { loadPoolReport } from "./pool.js";
import { Ranking } from "./ranking.js";
import { listed, Requests } from "./requests.js";
import { useScale } from "./scale.js";
import { Standing } from "./standing.js";
import { drawVerdict, withVerdict } from "./verdict.js";
import { drawWebhooks } from "./webhooks.js";

const JOB = `v1/jobs/${jobInAddress()}`;
const SHUT_OUT = [401, 403, 404];
const DISPUTES = 5;
const REDRAW_MS = 400;
const REST_SECONDS = 1;
// Waiting this many times as long as the reports took leaves the server to the annotators.
const REST_FACTOR = 4;
const MODEL_CHECK_MS = 3000;
const FULL_CHECK_MS = 30_000;
const REPORT_TIMEOUT_MS = 60_000;

// Or one hung request would stop the reports for good.
const get = (path) => call("GET", path, null, AbortSignal.timeout(REPORT_TIMEOUT_MS));

class Board {
  path = JOB;
  annotators = [];
  requests = {};
  #experts = new Experts(this);
  #standing = new Standing(this);
  #requests = new Requests(this);
  #charts = new Charts();
  #claims = new Claims(this);
  #decisions;
  #history = [];
  #models = [];
  #ranking = new Ranking();
  #stale = false;
  #loading = false;
  #toggle = null;
  #redraw = null;
  #end;

  constructor(user, job, convergence) {
    Object.assign(this, { job, convergence, user, manager: mayManage(user, job) });
    if (this.manager) {
      this.#toggle = toggleAnnotator(this);
      drawTraining(this);
      drawWebhooks(this.path);
    }
    this.#decisions = new Decisions(this);
    drawDownloads(this.path, this.manager, job.can.includes("label-studio"));
    byId("show-all").addEventListener("click", () => {
      this.#ranking.showAll = !this.#ranking.showAll;
      this.#draw();
      this.reload();
    });
  }

  /** Ends only when the job is gone, or is no longer this person's to see. */
  async run() {
    this.#draw();
    this.reload();
    // Training, invitations and new settings leave convergence as it was, so no event tells of them.
    const every = (ms, work) => setInterval(() => document.hidden || work(), ms);
    const timers = [
      every(MODEL_CHECK_MS, () => this.#checkModels()),
      every(FULL_CHECK_MS, () => this.reload()),
    ];
    try {
      await new Promise((_, reject) => {
        this.#end = reject;
        follow(this.path, (convergence) => this.#hear(convergence), showLink).catch(reject);
      });
    } finally {
      timers.forEach(clearInterval);
    }
  }

  #hear(convergence) {
    if (JSON.stringify(convergence) === JSON.stringify(this.convergence)) return;
    this.convergence = convergence;
    // Several events a second are drawn as one: nobody reads faster, and the page stays calm.
    this.#redraw ??= setTimeout(() => {
      this.#redraw = null;
      this.#draw();
    }, REDRAW_MS);
    this.reload();
  }

  /** Fetch the reports again, soon. Calls that come while it is at work share one more round. */
  async reload() {
    this.#stale = true;
    if (this.#loading) return;
    this.#loading = true;
    while (this.#stale) {
      this.#stale = false;
      const started = performance.now();
      await this.#attempt();
      await pause(Math.max(REST_SECONDS, (REST_FACTOR * (performance.now() - started)) / 1000));
    }
    this.#loading = false;
  }

  async #attempt() {
    try {
      const slow = () =>
        say(byId("trouble"), "The server is slow, so the reports may be out of date.");
      await ifSlow(this.#loadReports(), slow);
      say(byId("trouble"), "");
    } catch (error) {
      if (SHUT_OUT.includes(error.status)) return this.#end(error);
      this.#stale ||= error.passing;
      // A lost connection already shows in the header.
      say(
        byId("trouble"),
        error.status === 0 ? "" : `Some reports are out of date. ${error.message}`,
      );
    }
    this.#draw();
  }

  /** While the reports are loading it leaves the models to them, so that hung checks cannot pile up. */
  async #checkModels() {
    if (this.#loading) return;
    await ifSlow(this.#loadModels(), () => this.reload()).catch(() => this.reload());
    this.#draw();
  }

  async #loadModels() {
    this.#models = (await get(`${this.path}/models`)).models;
  }

  async #loadReports() {
    const part = (name) => get(`${this.path}/${name}`);
    this.job = await get(this.path);
    if (this.job.state === "draft") return;
    this.requests = this.job.gate || this.job.focus ? await part("requests") : {};
    await Promise.all([
      part("history").then(({ points }) => (this.#history = points)),
      part("annotators").then(({ annotators }) => (this.annotators = annotators)),
      part(`disputes?limit=${DISPUTES}`).then(({ disputes }) => drawDisputes(disputes)),
      this.#ranking.wantsAll(this.job) &&
        part("hypotheses").then(({ hypotheses }) => this.#ranking.take(hypotheses)),
      loadFreeText(this.job, part),
      this.#loadModels(),
      this.#decisions.load(this.job, this.convergence),
    ]);
  }

  async #draw() {
    await afterClick();
    const [job, convergence] = [this.job, withVerdict(this.convergence)];
    const requests = listed(this.requests);
    const draft = convergence.state === "draft";
    useScale(job.score);
    const [unteachable, hasClasses] = [job.cannot.train, job.can.includes("classes")];
    byId("reports").hidden = draft;
    byId("ranking-card").hidden = !job.hypotheses;
    byId("charts").hidden = convergence.verdict.kind === "nothing-to-compare";
    byId("training").hidden = !this.manager || Boolean(unteachable);
    byId("model-card").hidden = !hasClasses;
    const next = nextStep(job, convergence, requests, this.annotators);
    drawVerdict(job, convergence, this.manager ? next.text : next.forViewers, this.manager);
    this.#standing.draw(job, convergence, this.annotators);
    this.#requests.draw(requests);
    this.#claims.draw(job, convergence);
    this.#decisions.draw(job, convergence);
    this.#drawState(convergence.state, next.button);
    if (draft) return;
    drawAnnotators(this.annotators, this.#toggle, job.score);
    this.#experts.draw(job, convergence.labels_by, this.annotators);
    if (job.hypotheses) {
      this.#ranking.draw(job, convergence);
      this.#drawCharts(job, convergence, this.#history);
    }
    drawTrial(job.has_text, job.features);
    drawModels(this.#models, convergence.missing, unteachable, this.manager, job.classes);
    if (job.items) loadPoolReport(this.path, job.can.includes("guarantee"), hasClasses, job.items, job.hypotheses);
  }

  #drawState = whenChanged((state, next) => {
    fill(byId("state"), stateBadge(state));
    if (this.manager) drawActions(this, state, next);
  });

  #drawCharts = whenChanged((...data) => this.#charts.draw(...data));
}

function showLink(link) {
  byId("link").className = link;
  say(byId("link"), LINKS[link]);
}

openPage([JOB, `${JOB}/convergence`], (...replies) => new Board(...replies).run());
