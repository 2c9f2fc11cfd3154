// Answers, skips and undos on their way to the server. Each is stored before it is sent and
// removed once the server has it, in order. All are safe to repeat, so a retry doubles nothing.

import { persist, promptly } from "../shared/api.js";
import { thisDevice } from "../shared/storage.js";
import { answerTo, sameAnswer } from "./own-answers.js";

const ROUTES = { answer: ["PUT", "answer"], undo: ["DELETE", "answer"], skip: ["POST", "skip"] };

export class Outbox {
  #job;
  #key;
  #sending = false;
  /** False when the browser's storage is blocked or full. */
  durable = true;

  /**
   * `listener` has troubled(error), delivered(turn), refused(entry, error), failed(error),
   * overtaken(entry, standing) for an entry that met an answer given elsewhere, and sentElsewhere().
   */
  constructor(job, key, listener) {
    this.#job = job;
    this.#key = `outbox:${key}`;
    this.listener = listener;
    thisDevice.watch(this.#key, () => this.size || listener.sentElsewhere());
    addEventListener("beforeunload", (event) => {
      if (this.size && !this.durable) event.preventDefault();
    });
  }

  // Always read afresh: the same person may have the job open in another tab.
  get #entries() {
    return thisDevice.get(this.#key) ?? [];
  }

  set #entries(entries) {
    this.durable = thisDevice.set(this.#key, entries.length ? entries : null);
  }

  get size() {
    return this.#entries.length;
  }

  /** `seen` is the answer that a correction or an undo is meant for. */
  add(kind, query, { body, seen } = {}) {
    this.#entries = [...this.#entries, { id: Math.random(), kind, query, body, seen }];
    this.send();
  }

  async send() {
    if (this.#sending) return;
    this.#sending = true;
    let turn = null;
    try {
      // Only the last reply's turn is current: earlier ones may name a query since answered.
      while (this.size) turn = await persist(() => this.#sendFirst(), this.listener.troubled);
    } catch (error) {
      return this.listener.failed(error);
    } finally {
      this.#sending = false;
    }
    this.listener.delivered(turn);
  }

  async #sendFirst() {
    const [entry] = this.#entries;
    if (!entry) return null;
    const turn = await this.#deliver(entry);
    this.#entries = this.#entries.filter(({ id }) => id !== entry.id);
    return turn;
  }

  async #deliver(entry) {
    const [method, resource] = ROUTES[entry.kind];
    try {
      if (entry.seen && (await this.#isOvertaken(entry))) return null;
      return (await promptly(method, `v1/queries/${entry.query}/${resource}`, entry.body)).next;
    } catch (error) {
      // After a 401 the entry waits for the same person's next token.
      if (error.passing || error.status === 401) throw error;
      const isExplained = error.status === 409 && (await this.#isOvertaken(entry));
      if (!isExplained) this.listener.refused(entry, error);
      return null;
    }
  }

  /** Whether the query has an answer that this entry knows nothing of. The listener is told. */
  async #isOvertaken(entry) {
    const { standing } = await answerTo(this.#job, entry.query);
    const known = [entry.seen, entry.body].filter(Boolean);
    if (!standing || known.some((answer) => sameAnswer(answer, standing))) return false;
    this.listener.overtaken(entry, standing);
    return true;
  }
}
