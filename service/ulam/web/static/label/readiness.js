// Whether a press can be meant for the item on screen, rather than for the one before.

const REACTION_MS = 200; // Nobody takes in a new item and answers it faster.
const DOUBLE_CLICK_MS = 350;

export class Readiness {
  /** Whether an answer would be taken now. */
  ready = false;
  /** "loading" or "failed", of an image that the answer needs. */
  missing = null;
  #shownAt = Infinity;
  #pause = 0;
  #image;
  #timer;

  constructor(onChange) {
    this.onChange = onChange;
  }

  /** A new item is on screen, with its `image` element if any. `sudden`: it replaced another. */
  begin({ image, hasWords, sudden }) {
    this.#image = image;
    this.missing = image ? "loading" : null;
    this.#wait(sudden ? REACTION_MS : 0);
    const settle = (missing) => {
      if (this.#image !== image) return;
      this.missing = missing;
      this.#wait(this.#pause);
      this.onChange();
    };
    image?.addEventListener("load", () => settle(null));
    image?.addEventListener("error", () => settle(hasWords ? null : "failed"));
  }

  maySkip(event) {
    const pause = event.detail > 1 ? DOUBLE_CLICK_MS : this.#pause;
    return event.timeStamp - this.#shownAt >= pause;
  }

  mayAnswer(event) {
    return !this.missing && this.maySkip(event);
  }

  #wait(pause) {
    clearTimeout(this.#timer);
    this.#shownAt = performance.now();
    this.#pause = pause;
    this.ready = !this.missing && !pause;
    if (this.missing || !pause) return;
    this.#timer = setTimeout(() => {
      this.ready = true;
      this.onChange();
    }, pause);
  }
}
