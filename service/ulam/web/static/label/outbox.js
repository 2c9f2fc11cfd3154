// Answers, skips and undos on their way to the server. Each is stored before it is sent and
// removed once the server has it, in order. All are safe to repeat, so a retry doubles nothing.

import { persist, promptly } from "../shared/api.js";
import { thisDevice } from "../shared/storage.js";

const ROUTES = { answer: ["PUT", "answer"], undo: ["DELETE", "answer"], skip: ["POST", "skip"] };

export class Outbox {
  #key;
  #sending = false;
  /** False when the browser's storage is blocked or full. */
  durable = true;

  /** `listener` has troubled(error), delivered(turn), refused(entry, error) and failed(error). */
  constructor(key, listener) {
    this.#key = `outbox:${key}`;
    this.listener = listener;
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

  add(kind, query, body) {
    this.#entries = [...this.#entries, { id: Math.random(), kind, query, body }];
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
    const [method, resource] = ROUTES[entry.kind];
    let turn = null;
    try {
      turn = (await promptly(method, `v1/queries/${entry.query}/${resource}`, entry.body)).next;
    } catch (error) {
      // After a 401 the entry waits for the same person's next token.
      if (error.passing || error.status === 401) throw error;
      this.listener.refused(entry, error);
    }
    this.#entries = this.#entries.filter(({ id }) => id !== entry.id);
    return turn;
  }
}
