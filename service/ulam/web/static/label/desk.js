// What the annotator has before them, and what each of their actions does to it. No DOM here.

import { persist } from "../shared/api.js";
import { thisTab } from "../shared/storage.js";
import { Outbox, promptly } from "./outbox.js";

export const RECENT = 10;
const IDLE_MS = 3000;
const RECHECK_DONE_SECONDS = 30;

export class Desk {
  /** The server's turn, or null from answering it until the next arrives. */
  turn = null;
  /** A recent answer that is open for correction. */
  correcting = null;
  offline = false;
  problem = "";
  // A reply to a request made before the annotator's latest action is out of date.
  #actions = 0;
  // The count and the recent answers differ from the server's, so undo could take the wrong one.
  #behind = false;
  #turnTimer;
  #refreshTimer;

  constructor(user, job, own, { onChange, onStop }) {
    Object.assign(this, { job, count: own.count, recent: own.recent, onChange, onStop });
    this.key = `${job.id}:${user.id}`;
    this.outbox = new Outbox(this.key, {
      retrying: () => this.#update({ offline: true }),
      delivered: (turn) => this.#delivered(turn),
      refused: (entry, error) => this.#refused(entry, error),
      failed: onStop,
    });
  }

  start() {
    this.#behind = this.outbox.size > 0;
    this.onChange();
    this.outbox.send();
  }

  /** Withdrawn answers, whose items are shown again before the server's turn. Latest first. */
  get undone() {
    return thisTab.get(`undone:${this.key}`) ?? [];
  }

  set undone(answers) {
    thisTab.set(`undone:${this.key}`, answers);
  }

  /** What to show: {query, item, output}, with the earlier label and note if it has been here before. */
  get current() {
    const asked = this.turn?.query;
    return this.correcting ?? this.undone[0] ?? (asked && { ...asked, query: asked.id });
  }

  get draft() {
    const current = this.current;
    return current ? (thisTab.get(`note:${current.query}`) ?? current.note ?? "") : "";
  }

  set draft(note) {
    if (this.current) thisTab.set(`note:${this.current.query}`, note);
  }

  answer(label) {
    const { query, item, output } = this.current;
    const answer = { query, item, output, label, note: this.draft.trim() || null };
    if (this.correcting) {
      this.recent = this.recent.map((old) => (old.query === query ? answer : old));
    } else {
      this.recent = [answer, ...this.recent.filter((old) => old.query !== query)].slice(0, RECENT);
      this.count += 1;
    }
    this.#putAway(query);
    this.#send("answer", query, { label, note: answer.note });
  }

  skip() {
    if (this.correcting) return this.correct(null);
    const { query } = this.current;
    this.#putAway(query);
    this.#send("skip", query);
  }

  undo() {
    const [last, ...rest] = this.recent;
    if (!last || this.#behind) return;
    Object.assign(this, { recent: rest, count: this.count - 1, correcting: null });
    this.undone = [last, ...this.undone];
    this.#send("undo", last.query);
  }

  /** Open a recent answer for correction, or with null leave it as it was. */
  correct(answer) {
    if (this.correcting) this.draft = null;
    this.#update({ correcting: answer });
  }

  #putAway(query) {
    this.draft = null;
    this.correcting = null;
    this.undone = this.undone.filter((answer) => answer.query !== query);
    if (this.turn?.query?.id === query) this.turn = null;
  }

  #send(kind, query, body) {
    this.#actions += 1;
    clearTimeout(this.#turnTimer);
    clearTimeout(this.#refreshTimer);
    this.outbox.add(kind, query, body);
    this.#update({ problem: "" });
  }

  #update(changes) {
    Object.assign(this, changes);
    this.onChange();
  }

  async #delivered(turn) {
    if (this.#behind) await this.#refresh();
    this.#behind = false;
    this.offline = false;
    if (this.outbox.size) return this.outbox.send();
    this.#refreshTimer = setTimeout(() => this.#refresh(), IDLE_MS);
    // An item on screen is never swapped under the reader, even if its lease has run out.
    if (this.turn?.query) this.onChange();
    // What follows an undone item depends on its new answer, whose reply will say.
    else if (this.undone.length) this.#update({ turn: null });
    else if (turn) this.#take(turn);
    else this.#askForTurn();
  }

  #refused(entry, error) {
    if (entry.body) thisTab.set(`note:${entry.query}`, entry.body.note);
    this.problem = `Your ${entry.kind} was not accepted. ${error.message}`;
    this.#behind = true;
  }

  #take(turn) {
    clearTimeout(this.#turnTimer);
    if (!turn.query) {
      // A finished job reopens when its engineer adds hypotheses or raises the budget.
      const seconds = turn.retry_after ?? RECHECK_DONE_SECONDS;
      this.#turnTimer = setTimeout(() => this.#askForTurn(), 1000 * seconds);
    }
    this.#update({ turn, offline: false });
  }

  async #askForTurn() {
    const actions = this.#actions;
    try {
      const ask = async () => {
        const turn = await promptly("POST", `v1/jobs/${this.job.id}/queries`);
        // A job that was a draft when the page opened has only now got its classes.
        if (turn.query && !this.job.classes) await this.#refresh();
        return turn;
      };
      const turn = await persist(ask, () => this.#update({ offline: true }));
      if (actions === this.#actions) this.#take(turn);
    } catch (error) {
      this.onStop(error);
    }
  }

  /** Catch up with new instructions, and with answers given in another tab. */
  async #refresh() {
    const actions = this.#actions;
    const path = `v1/jobs/${this.job.id}`;
    try {
      const [job, { count, recent }] = await Promise.all([
        promptly("GET", path),
        promptly("GET", `${path}/my-answers?limit=${RECENT}`),
      ]);
      const settled = actions === this.#actions && !this.outbox.size;
      this.#update(settled ? { job, count, recent } : { job });
    } catch (error) {
      if (!error.passing) this.onStop(error);
    }
  }
}
