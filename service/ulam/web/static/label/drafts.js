// Notes that are not yet part of an answer. They are kept with their items, because the server may
// have moved on by the time that the page is opened again. The tab's copy is safe from other tabs,
// and the device's outlives the tab.

import { thisDevice, thisTab } from "../shared/storage.js";

export class Drafts {
  #key;
  // What this tab shows is what it sends, whatever is typed in another.
  #notes = new Map();

  constructor(key) {
    this.#key = `drafts:${key}`;
  }

  /** What was on screen when each note was written, this tab's first. */
  get unfinished() {
    const [own, all] = [thisTab, thisDevice].map((place) => place.get(this.#key) ?? []);
    return [...own, ...all.filter(({ query }) => !own.some((mine) => mine.query === query))];
  }

  of(query) {
    const key = `note:${query}`;
    if (!this.#notes.has(query)) this.#notes.set(query, thisTab.get(key) ?? thisDevice.get(key));
    return this.#notes.get(query);
  }

  /** Null discards the note. Without `shown.item`, the query is not brought back for its sake. */
  keep(shown, note) {
    const key = `note:${shown.query}`;
    const before = this.of(shown.query);
    this.#notes.set(shown.query, note);
    for (const place of [thisTab, thisDevice]) {
      const stored = place.get(key);
      if (!note && stored !== before) continue; // Another tab wrote it.
      place.set(key, note || null);
      // An item can be large, so it is not written again at each letter.
      if (!stored !== !note) this.#list(place, shown, Boolean(note && shown.item));
    }
  }

  #list(place, shown, isUnfinished) {
    const unfinished = (place.get(this.#key) ?? []).filter(({ query }) => query !== shown.query);
    if (isUnfinished) unfinished.push(shown);
    place.set(this.#key, unfinished.length ? unfinished : null);
  }
}

/** One note with the words of both, and nothing twice. */
export function bothNotes(earlier, later) {
  if (!earlier || later?.includes(earlier)) return later ?? "";
  return !later || earlier.includes(later) ? earlier : `${earlier}\n${later}`;
}
