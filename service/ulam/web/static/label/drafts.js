// Notes that are not yet part of an answer. They are kept on the device with their items, because
// the server may have moved on by the time that the page is opened again.

import { thisDevice } from "../shared/storage.js";

export class Drafts {
  #key;
  // What this tab shows is what it sends, whatever is typed in another.
  #notes = new Map();

  constructor(key) {
    this.#key = `drafts:${key}`;
  }

  /** The queries that have a note: {query, item, output}. */
  get unfinished() {
    return thisDevice.get(this.#key) ?? [];
  }

  of(query) {
    if (!this.#notes.has(query)) this.#notes.set(query, thisDevice.get(`note:${query}`));
    return this.#notes.get(query);
  }

  /** Null discards it. Without `item`, the query is not brought back for the sake of its note. */
  keep({ query, item, output }, note) {
    const isNew = !this.of(query);
    this.#notes.set(query, note);
    thisDevice.set(`note:${query}`, note || null);
    // An item can be large, so it is not written again at each letter.
    if (isNew === !note) return;
    const unfinished = this.unfinished.filter((other) => other.query !== query);
    if (note && item) unfinished.push({ query, item, output });
    thisDevice.set(this.#key, unfinished.length ? unfinished : null);
  }
}
