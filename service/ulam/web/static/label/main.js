// The annotator's page.

import { jobInAddress } from "../shared/api.js";
import { byId } from "../shared/dom.js";
import { openPage, stop } from "../shared/session.js";
import { Choices } from "./choices.js";
import { Desk, RECENT } from "./desk.js";
import { listenForKeys } from "./keys.js";
import { quoteSelections } from "./quotes.js";
import { View } from "./view.js";

const DOUBLE_CLICK_MS = 350;
const IMAGE_PATIENCE_MS = 3000;

function start(user, job, own) {
  const desk = new Desk(user, job, own, { onChange: () => view.draw(), onStop: stop });
  const choices = new Choices(answer);
  const view = new View(desk, choices);
  const note = byId("note");

  /** Whether the press can be meant for the item on screen, rather than for the one before. */
  function seen(event) {
    const age = event.timeStamp - view.shownAt;
    return Boolean(desk.current) && age > (event.detail > 1 ? DOUBLE_CLICK_MS : 0);
  }

  function answer(label, event) {
    const loading = byId("item").querySelector("img")?.complete === false;
    const tooSoon = loading && event.timeStamp - view.shownAt < IMAGE_PATIENCE_MS;
    if (label !== undefined && seen(event) && !tooSoon) desk.answer(label);
  }

  const skip = (event) => seen(event) && desk.skip();
  const keepNote = () => (desk.draft = note.value);

  byId("skip").addEventListener("click", skip);
  byId("undo").addEventListener("click", () => desk.undo());
  note.addEventListener("input", keepNote);
  quoteSelections(byId("item"), note, keepNote);
  listenForKeys({
    choose: (index, event) => answer(choices.classAt(index), event),
    n: () => note.focus(),
    p: playOrPause,
    s: skip,
    u: () => desk.undo(),
    "/": () => byId("search").focus(),
    escape: () => desk.correct(null),
  });
  desk.start();
}

function playOrPause() {
  const audio = byId("item").querySelector("audio");
  // A recording that cannot be played says so by itself.
  if (audio?.paused) audio.play().catch(() => {});
  else audio?.pause();
}

const job = `v1/jobs/${jobInAddress()}`;
openPage([job, `${job}/my-answers?limit=${RECENT}`], start);
