// What the annotator has before them, and what each of their actions does to it. No DOM here.

import { persist, promptly } from "../shared/api.js";
import { thisTab } from "../shared/storage.js";
import { Drafts } from "./drafts.js";
import { Outbox } from "./outbox.js";

export const RECENT = 10;
const IDLE_MS = 3000;
const BRISK_CHECK_MS = 1000;
const RECHECK_DONE_SECONDS = 30;

export class Desk {
  /** The server's turn, or null from answering it until the next arrives. */
  turn = null;
  /** A recent answer that is open for correction. */
  correcting = null;
  /** Whether the last action put an item away, so that the one on screen came unasked. */
  movedOn = false;
  /** The ApiError that holds things up, if one does. */
  trouble = null;
  problem = "";
  // A reply to a request made before the annotator's latest action is out of date.
  #actions = 0;
  // The count and the recent answers differ from the server's, so undo could take the wrong one.
  #behind = false;
  #checkedAt = performance.now();
  #turnTimer;
  #refreshTimer;

  constructor(user, job, own, { onChange, onStop }) {
    Object.assign(this, { job, count: own.count, recent: own.recent, onChange, onStop });
    this.key = `${job.id}:${user.id}`;
    this.drafts = new Drafts(this.key);
    this.outbox = new Outbox(this.key, {
      troubled: this.#troubled,
      delivered: (turn) => this.#delivered(turn),
      refused: (entry, error) => this.#refused(entry, error),
      failed: onStop,
    });
  }

  start() {
    this.#behind = this.outbox.size > 0;
    if (!this.#behind) this.#recall();
    const known = [...this.#returned, ...this.recent].map(({ query }) => query);
    const unfinished = this.drafts.unfinished.filter(({ query }) => !known.includes(query));
    this.#returned = [...this.#returned, ...unfinished];
    this.onChange();
    this.outbox.send();
  }

  /** Items that are shown again before the server's turn, the next one first. */
  get #returned() {
    return thisTab.get(`undone:${this.key}`) ?? [];
  }

  set #returned(queries) {
    thisTab.set(`undone:${this.key}`, queries);
  }

  /** What undo can reverse, latest first: each is {answered}, {skipped} or {corrected}. */
  get #done() {
    const stands = (answered) => this.recent.some(({ query }) => query === answered);
    const done = thisTab.get(`done:${this.key}`) ?? [];
    return done.filter(({ answered }) => !answered || stands(answered));
  }

  set #done(actions) {
    thisTab.set(`done:${this.key}`, actions.slice(0, RECENT));
  }

  get canUndo() {
    return !this.#behind && this.#done.length > 0;
  }

  /** What to show: {query, item, output}, with its earlier label and note, and what was `undone`. */
  get current() {
    const asked = this.turn?.query;
    return this.correcting ?? this.#returned[0] ?? (asked && { ...asked, query: asked.id });
  }

  get draft() {
    const current = this.current;
    return current ? (this.drafts.of(current.query) ?? current.note ?? "") : "";
  }

  set draft(note) {
    const current = this.current;
    if (current) this.drafts.keep(this.correcting ? { query: current.query } : current, note);
  }

  answer(label) {
    const { query, item, output } = this.current;
    const answer = { query, item, output, label, note: this.draft.trim() || null };
    const corrected = this.correcting;
    this.#done = [corrected ? { corrected } : { answered: query }, ...this.#done];
    if (corrected) {
      this.#replace(answer);
    } else {
      this.recent = [answer, ...this.recent.filter((old) => old.query !== query)].slice(0, RECENT);
      this.count += 1;
    }
    this.#putAway(query);
    // Another tab or device may have answered it, with a note that was never on this screen.
    this.#send("answer", query, { label, note: answer.note, keep_note: !corrected });
  }

  skip() {
    if (this.correcting) return this.correct(null);
    const { query, item, output } = this.current;
    this.#done = [{ skipped: { query, item, output, note: this.draft } }, ...this.#done];
    this.#putAway(query);
    this.#send("skip", query);
  }

  undo() {
    if (!this.canUndo) return;
    const [{ answered, skipped, corrected }, ...earlier] = this.#done;
    this.#done = earlier;
    this.movedOn = false;
    this.correcting = corrected ? { ...corrected, undone: "correction" } : null;
    if (corrected) {
      this.#replace(corrected);
      this.#send("answer", corrected.query, { label: corrected.label, note: corrected.note });
    } else if (skipped) {
      // The server need not be told: a skipped query can still be answered.
      this.#returned = [{ ...skipped, undone: "skip" }, ...this.#returned];
      this.onChange();
    } else {
      const answer = this.recent.find(({ query }) => query === answered);
      this.recent = this.recent.filter((other) => other !== answer);
      this.count -= 1;
      this.#returned = [{ ...answer, undone: "answer" }, ...this.#returned];
      this.#send("undo", answered);
    }
  }

  /** Open a recent answer for correction, or with null leave it as it was. */
  correct(answer) {
    if (this.correcting && !answer) this.draft = null;
    this.#update({ correcting: answer, movedOn: false });
  }

  /** Catch up with new instructions, and with answers given elsewhere. `whole` assumes some. */
  async refresh({ whole = false } = {}) {
    const actions = this.#actions;
    const path = `v1/jobs/${this.job.id}`;
    this.#checkedAt = performance.now();
    try {
      const [job, { count, recent }] = await Promise.all([
        promptly("GET", path),
        promptly("GET", `${path}/my-answers?limit=${whole ? RECENT : 0}`),
      ]);
      const settled = actions === this.#actions && !this.outbox.size;
      if (settled && whole) {
        Object.assign(this, { count, recent });
        this.#recall();
      }
      this.#update({ job });
      if (settled && count !== this.count) await this.refresh({ whole: true });
    } catch (error) {
      if (!error.passing) this.onStop(error);
    }
  }

  /** With nothing done in this tab left to undo, the latest answers come next. */
  #recall() {
    if (!this.#done.length) this.#done = this.recent.map(({ query }) => ({ answered: query }));
  }

  #replace({ undone, ...answer }) {
    this.recent = this.recent.map((old) => (old.query === answer.query ? answer : old));
  }

  #putAway(query) {
    this.draft = null;
    Object.assign(this, { correcting: null, movedOn: true });
    this.#returned = this.#returned.filter((other) => other.query !== query);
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

  #troubled = (trouble) => this.#update({ trouble });

  async #delivered(turn) {
    if (this.#behind) await this.refresh({ whole: true });
    this.#behind = false;
    this.trouble = null;
    if (this.outbox.size) return this.outbox.send();
    this.#refreshTimer = setTimeout(() => this.refresh({ whole: true }), IDLE_MS);
    // An item on screen is never swapped under the reader, even if its lease has run out.
    if (this.turn?.query) this.onChange();
    // What follows a returned item depends on its new answer, whose reply will say.
    else if (this.#returned.length) this.#update({ turn: null });
    else if (turn) this.#take(turn);
    else this.#askForTurn();
    if (performance.now() - this.#checkedAt > BRISK_CHECK_MS) this.refresh();
  }

  #refused({ kind, query, body }, error) {
    if (body) this.drafts.keep({ query }, body.note);
    this.problem = `Your ${kind} was not accepted. ${error.message.replace(/^\w+: /, "")}`;
    this.#behind = true;
  }

  #take(turn) {
    clearTimeout(this.#turnTimer);
    if (!turn.query) {
      // A finished job reopens when its engineer adds hypotheses or raises the budget.
      const seconds = turn.retry_after ?? RECHECK_DONE_SECONDS;
      this.#turnTimer = setTimeout(() => this.#askForTurn(), 1000 * seconds);
    }
    this.#update({ turn, trouble: null });
  }

  async #askForTurn() {
    const actions = this.#actions;
    try {
      const ask = async () => {
        const turn = await promptly("POST", `v1/jobs/${this.job.id}/queries`);
        // While the job was paused, or a draft, its classes and instructions may have changed.
        if (turn.query && (this.turn || !this.job.classes)) await this.refresh();
        return turn;
      };
      const turn = await persist(ask, this.#troubled);
      if (actions === this.#actions) this.#take(turn);
    } catch (error) {
      this.onStop(error);
    }
  }
}
