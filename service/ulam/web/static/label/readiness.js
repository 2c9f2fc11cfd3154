// Whether a press can be meant for the item on screen, rather than for the one before.

const REACTION_MS = 200; // Nobody takes in a new item and answers it faster.
const DOUBLE_CLICK_MS = 350;

export class Readiness {
  /** Whether an answer would be taken now. */
  ready = false;
  #shownAt = Infinity;
  #pause = 0;
  #awaited = new Map();
  #timer;

  constructor(onChange) {
    this.onChange = onChange;
  }

  /** A new item is drawn in `element`. `sudden`: it replaced another. */
  begin(item, element, { sudden }) {
    const awaited = new Map();
    this.#awaited = awaited;
    const expect = (medium, player, loaded, isNeeded) => {
      const settle = (state) => {
        if (state) awaited.set(medium, state);
        else awaited.delete(medium);
        if (this.#awaited !== awaited) return;
        this.#wait(this.#pause);
        this.onChange();
      };
      if (player || isNeeded) awaited.set(medium, player ? "loading" : "failed");
      player?.addEventListener(loaded, () => settle(null));
      player?.addEventListener("error", () => settle(isNeeded ? "failed" : null));
    };
    if (item.image) expect("image", element.querySelector("img"), "load", !item.text && !item.audio);
    if (item.audio) expect("audio", element.querySelector("audio"), "loadedmetadata", true);
    this.#wait(sudden ? REACTION_MS : 0);
  }

  /** What the answer still needs, if anything: ["image" or "audio", "loading" or "failed"]. */
  get missing() {
    return [...this.#awaited][0];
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
