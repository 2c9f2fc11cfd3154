// The annotator's page.

import { jobInAddress } from "../shared/api.js";
import { byId } from "../shared/dom.js";
import { openPage, stop, warnOfUnsent } from "../shared/session.js";
import { Choices } from "./choices.js";
import { Desk } from "./desk.js";
import { focusItem, isTyping, listenForKeys } from "./keys.js";
import { RECENT } from "./own-answers.js";
import { Quotes } from "./quotes.js";
import { Ratings } from "./ratings.js";
import { Readiness } from "./readiness.js";
import { View } from "./view.js";

const READING_CHECK_MS = 3000;

function start(user, job, own) {
  const draw = () => view.draw();
  const desk = new Desk(user, job, own, {
    onChange: draw,
    onNews: (news) => view.announce(news),
    onStop: (error) => {
      recording()?.pause();
      stop(error);
    },
    isTyping,
  });
  const [choices, readiness] = [new Choices(answer), new Readiness(draw)];
  const note = byId("note");
  const keepNote = () => (desk.draft = note.value);
  const quotes = new Quotes(byId("item"), note, keepNote);
  const mayAnswer = (event) => desk.current && readiness.mayAnswer(event);
  const ratings = new Ratings(mayAnswer, (said) => desk.answer(said), focusItem);
  const view = new View(desk, { choices, ratings, readiness, quotes });

  /** Returns whether the answer was taken. */
  function answer(label, event) {
    const taken = mayAnswer(event);
    if (taken) desk.answer(label);
    return taken;
  }

  const skip = (event) => desk.current && readiness.maySkip(event) && desk.skip();
  const undo = () => quotes.undo() || ratings.back() || desk.undo();

  /** Ctrl+Z. Returns false to leave it to the browser, which undoes typing. */
  function undoEdit(typing) {
    if (quotes.undo()) return true;
    if (!typing && desk.draft !== (desk.current?.note ?? "")) note.focus();
    else if (!typing && !ratings.back()) desk.undo();
    return !isTyping();
  }

  byId("skip").addEventListener("click", skip);
  byId("undo").addEventListener("click", undo);
  note.addEventListener("input", keepNote);
  listenForKeys({
    classFor: (key) => choices.classFor(key),
    rate: (key) => ratings.commandFor(key),
    answer,
    undoEdit,
    n: () => note.focus(),
    p: () => desk.current && playOrPause(),
    s: skip,
    u: undo,
    "/": () => byId("search").focus(),
    escape: () => desk.correct(null),
  });
  const check = () => document.hidden || byId("page").hidden || desk.refresh();
  document.addEventListener("visibilitychange", check);
  addEventListener("focus", check);
  setInterval(check, READING_CHECK_MS);
  warnOfUnsent(() => desk.outbox.size > 0);
  desk.start();
}

const recording = () => byId("item").querySelector("audio");

function playOrPause() {
  const audio = recording();
  // A recording that cannot be played says so by itself.
  if (audio?.paused) audio.play().catch(() => {});
  else audio?.pause();
}

const job = `v1/jobs/${jobInAddress()}`;
openPage([job, `${job}/my-answers?limit=${RECENT}`], start);
