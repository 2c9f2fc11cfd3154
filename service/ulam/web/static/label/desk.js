// What the annotator has before them, and what each of their actions does to it. No DOM here.

import { persist, promptly } from "../shared/api.js";
import { thisTab } from "../shared/storage.js";
import { bothNotes, Drafts } from "./drafts.js";
import { Outbox } from "./outbox.js";
import { answerTo, contentOf, latestAnswers, RECENT } from "./own-answers.js";

const IDLE_MS = 3000;
const BRISK_CHECK_MS = 1000;
const RECHECK_DONE_SECONDS = 30;
const PAUSED = { status: "wait", paused: true, retry_after: 2, reason: "The job is paused." };
const ANSWERED_ELSEWHERE = "You had answered that item in another tab or window, so it has gone.";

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

  /** `page` has onChange(), onNews(text), onStop(error) and isTyping(). */
  constructor(user, job, own, page) {
    Object.assign(this, { job, count: own.count, recent: own.recent }, page);
    this.key = `${job.id}:${user.id}`;
    this.drafts = new Drafts(this.key);
    this.outbox = new Outbox(job.id, this.key, {
      troubled: this.#troubled,
      delivered: (turn) => this.#delivered(turn),
      refused: (entry, error) => this.#refused(entry, error),
      failed: page.onStop,
      overtaken: (entry, standing) => this.#overtaken(entry, standing),
      sentElsewhere: () => this.refresh({ whole: true }),
    });
  }

  start() {
    this.#behind = this.outbox.size > 0;
    if (!this.#behind) this.#recall();
    const known = this.#returned.map(({ query }) => query);
    const unfinished = this.drafts.unfinished.filter(({ query }) => !known.includes(query));
    this.correcting = unfinished.find(({ stands }) => stands) ?? null;
    this.#returned = [...this.#returned, ...unfinished.filter(({ stands }) => !stands)];
    this.onChange();
    this.outbox.send();
    if (this.#returned.length) this.refresh();
  }

  /** Items that are shown again before the server's turn, the next one first. */
  get #returned() {
    return thisTab.get(`undone:${this.key}`) ?? [];
  }

  set #returned(queries) {
    thisTab.set(`undone:${this.key}`, queries);
  }

  /** What undo can reverse, latest first: {answered}, {skipped} or {corrected, correction}. */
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
    if (current) this.drafts.keep({ ...current, stands: Boolean(this.correcting) }, note);
  }

  /** `said` is a label, or has one for each criterion. */
  answer(said) {
    const { query, item, output, outputs } = this.current;
    const [label, labels] = typeof said === "string" ? [said, null] : [null, said];
    const answer = { query, item, output, outputs, label, labels, note: this.draft.trim() || null };
    const corrected = this.correcting;
    const action = corrected ? { corrected, correction: contentOf(answer) } : { answered: query };
    this.#done = [action, ...this.#done];
    if (corrected) {
      this.#replace(answer);
    } else {
      this.recent = [answer, ...this.recent.filter((old) => old.query !== query)].slice(0, RECENT);
      this.count += 1;
    }
    this.#putAway(query);
    // Another tab or device may have answered it, and that answer was never on this screen.
    const body = { ...contentOf(answer), overwrite: Boolean(corrected) };
    this.#send("answer", query, { body, seen: corrected && contentOf(corrected) });
  }

  skip() {
    if (this.correcting) return this.correct(null);
    const { query, item, output, outputs } = this.current;
    this.#done = [{ skipped: { query, item, output, outputs, note: this.draft } }, ...this.#done];
    this.#putAway(query);
    this.#send("skip", query);
  }

  undo() {
    if (!this.canUndo) return;
    const [{ answered, skipped, corrected, correction }, ...earlier] = this.#done;
    this.#done = earlier;
    this.movedOn = false;
    this.correcting = corrected ? { ...corrected, undone: "correction" } : null;
    if (corrected) {
      const seen = contentOf(correction ?? corrected);
      this.#replace(corrected);
      this.#send("answer", corrected.query, { body: contentOf(corrected), seen });
    } else if (skipped) {
      // The server need not be told: a skipped query can still be answered.
      this.#returned = [{ ...skipped, undone: "skip" }, ...this.#returned];
      this.onChange();
    } else {
      const answer = this.recent.find(({ query }) => query === answered);
      this.recent = this.recent.filter((other) => other !== answer);
      this.count -= 1;
      this.#returned = [{ ...answer, undone: "answer" }, ...this.#returned];
      // The server is about to drop the note, so the device keeps it.
      this.draft = answer.note;
      this.#send("undo", answered, { seen: contentOf(answer) });
    }
  }

  /** Open a recent answer for correction, or with null leave it as it was. */
  correct(answer) {
    if (this.correcting && !answer) this.draft = null;
    this.#update({ correcting: answer, movedOn: false });
  }

  /** Catch up with the job, and with answers given elsewhere. `whole` assumes that there are some. */
  async refresh({ whole = false } = {}) {
    const [actions, wasSent] = [this.#actions, !this.outbox.size];
    const unanswered = () => (this.correcting ? undefined : this.current?.query);
    this.#checkedAt = performance.now();
    try {
      const [job, { count, standing }, latest] = await Promise.all([
        promptly("GET", `v1/jobs/${this.job.id}`),
        answerTo(this.job.id, unanswered()),
        whole && latestAnswers(this.job.id),
      ]);
      const settled = wasSent && actions === this.#actions && !this.outbox.size;
      if (settled && whole) {
        Object.assign(this, latest);
        this.#recall();
      }
      this.#update({ job });
      if (!settled) return;
      if (standing && standing.query === unanswered()) this.#giveWay(standing);
      this.#heedPause();
      if (!whole && count !== this.count) await this.refresh({ whole: true });
    } catch (error) {
      if (!error.passing) this.onStop(error);
    }
  }

  /** With nothing done in this tab left to undo, the latest answers come next. */
  #recall() {
    if (!this.#done.length) this.#done = this.recent.map(({ query }) => ({ answered: query }));
  }

  #replace({ undone, elsewhere, stands, ...answer }) {
    this.recent = this.recent.map((old) => (old.query === answer.query ? answer : old));
  }

  #putAway(query) {
    this.drafts.keep({ query }, null);
    Object.assign(this, { correcting: null, movedOn: true });
    this.#returned = this.#returned.filter((other) => other.query !== query);
    if (this.turn?.query?.id === query) this.turn = null;
  }

  #send(kind, query, details) {
    this.#actions += 1;
    clearTimeout(this.#turnTimer);
    clearTimeout(this.#refreshTimer);
    this.outbox.add(kind, query, details);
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

  /** What this tab sent was not stored, so the annotator gets to choose between the two. */
  #overtaken({ query, body }, standing) {
    const concerns = (action) => (action.answered ?? (action.corrected ?? action.skipped).query) === query;
    this.#done = this.#done.filter((action) => !concerns(action));
    this.#behind = true;
    this.#reopen(standing, body?.note ?? this.drafts.of(query));
  }

  /** The item on screen has been answered elsewhere. It stays only for the sake of a note. */
  #giveWay(standing) {
    if (this.isTyping() || !(standing.note ?? "").includes(this.draft.trim())) {
      this.#reopen(standing, this.draft);
    } else {
      this.#putAway(standing.query);
      this.onNews(ANSWERED_ELSEWHERE);
    }
    this.onChange();
    if (!this.turn && !this.#returned.length) this.#askForTurn();
  }

  /** Open an answer that was given elsewhere for correction, with this tab's note added. */
  #reopen(standing, note) {
    this.#putAway(standing.query);
    this.correcting = { ...standing, elsewhere: true };
    this.draft = bothNotes(standing.note, note);
  }

  /** A pause takes the item away, unless the annotator has begun a note. */
  #heedPause() {
    const isIdle = !this.correcting && !this.#returned.length && !this.draft && !this.isTyping();
    if (this.job.state === "paused" && this.turn?.query && isIdle) this.#take(PAUSED);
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
