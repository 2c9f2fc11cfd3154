// Drawing the desk.

import { byId, fill, h, say, whenChanged } from "../shared/dom.js";
import { count, sentence } from "../shared/format.js";
import { glimpse, inBrief, wholeItem } from "../shared/item.js";
import { showKeys } from "./keys.js";

const SLOW_MS = 150;
const NEWS_MS = 15_000;
const ASK_FOR_WORDS = "Select the deciding words, or type. Optional.";
const ASK_FOR_REASON = "What decided it? Optional.";
const FINISH_THIS = "Paused. You can finish this item, but no more will come for now.";

export class View {
  #query;
  /** Whether the item, or its image or audio, has been awaited for long enough to say so. */
  #slow = false;
  #slowTimer;
  #job;
  #newsTimer;
  /** By query. Reused, so that an answer does not decode ten images again. */
  #glimpses = new Map();

  constructor(desk, { choices, ratings, readiness, quotes }) {
    Object.assign(this, { desk, choices, ratings, readiness, quotes });
  }

  draw() {
    const { desk } = this;
    const current = desk.current;
    this.#drawJob(desk.job);
    if (current) this.choices.show((!desk.job.form && desk.job.classes) || [], current);
    if (current) this.ratings.show(desk.job.form, current);
    const isNew = current?.query !== this.#query;
    if (isNew) this.#change(current);
    this.#query = current?.query;
    if (current && byId("note").value !== desk.draft) byId("note").value = desk.draft;
    this.#drawScreen(current);
    // Only now is the item on screen, so that it can be measured.
    if (isNew && current) showLastTurn();
    showKeys();
    this.#drawRecent(
      desk.recent.map((answer) => [answer.query, inBrief(answer), answer.note]),
      desk.correcting?.query,
    );
    say(byId("count"), count(desk.count, "answer"));
    say(byId("connection"), connectionText(desk));
    say(byId("problem"), desk.problem);
    say(byId("pause"), current && desk.job.state === "paused" ? FINISH_THIS : "");
    say(byId("skip-caption"), desk.correcting ? "Keep as it was" : "Skip");
    byId("undo").ariaDisabled = !desk.canUndo;
  }

  #drawJob(job) {
    const before = this.#job;
    if (job === before) return;
    this.#job = job;
    document.title = `${job.name} · Ulam`;
    say(byId("job"), job.name);
    say(
      byId("instructions"),
      job.instructions || `${usualInstruction(job)} If you can’t tell, skip.`,
    );
    const differs = (part) => JSON.stringify(job[part]) !== JSON.stringify(before[part]);
    const changed = before?.classes ? ["instructions", "classes"].filter(differs) : [];
    if (!changed.length) return;
    byId("guide").open = true;
    this.announce(`The ${changed.join(" and ")} have changed.`);
  }

  announce(news) {
    say(byId("news"), news);
    clearTimeout(this.#newsTimer);
    this.#newsTimer = setTimeout(() => say(byId("news"), ""), NEWS_MS);
  }

  #change(current) {
    // Emptied as an item leaves, so that what is typed while waiting for the next is kept.
    if (this.#query) this.choices.clearSearch();
    this.quotes.unselect();
    byId("item").querySelector("audio")?.pause();
    // The answered item stays until the next arrives, so that nothing flickers.
    if (current) this.#drawItem(current);
    this.#slow = false;
    clearTimeout(this.#slowTimer);
    this.#slowTimer = setTimeout(() => {
      this.#slow = true;
      this.draw();
    }, SLOW_MS);
  }

  #drawItem({ item, output, outputs }) {
    const element = byId("item");
    fill(element, wholeItem(item, { output, outputs, options: !item.offered }));
    element.dataset.item = item.id;
    // The keyboard must be able to reach whatever scrolls.
    for (const pane of element.querySelectorAll(".pane, .output:not(:only-child)")) pane.tabIndex = 0;
    byId("note").placeholder = item.text ? ASK_FOR_WORDS : ASK_FOR_REASON;
    this.readiness.begin(item, element, { sudden: this.desk.movedOn });
  }

  #drawScreen(current) {
    const { desk, readiness } = this;
    const resting = !current && desk.turn;
    const missing = current && this.#slow && readiness.missing && missingText(...readiness.missing);
    byId("work").hidden = Boolean(resting) || !byId("item").firstChild;
    byId("work").classList.toggle("slow", !current && this.#slow);
    byId("work").classList.toggle("missing", Boolean(missing));
    byId("item").ariaBusy = !(current && readiness.ready);
    byId("note").readOnly = !current;
    byId("skip").ariaDisabled = !current;
    say(byId("revisit"), missing || revisitText(desk, current));
    drawRest(resting ? restScreen(desk.turn, desk.count) : null);
  }

  #drawRecent = whenChanged(() => {
    const { desk } = this;
    const kept = ({ query, item }) => [query, this.#glimpses.get(query) ?? glimpse(item)];
    this.#glimpses = new Map(desk.recent.map(kept));
    const entry = (answer) =>
      h(
        "li",
        h(
          "button.recent",
          {
            "data-key": answer.query,
            "aria-current": answer.query === desk.correcting?.query && "true",
            onclick: () => {
              desk.correct(answer);
              byId("item").focus();
            },
          },
          this.#glimpses.get(answer.query),
          h("span.badge", inBrief(answer)),
        ),
      );
    fill(byId("recent"), desk.recent.map(entry));
    say(byId("recent-hint"), desk.recent.length ? "Choose one to correct it." : "None yet.");
  });
}

/** A conversation opens at its last turn, which is the one that is answered or judged. */
function showLastTurn() {
  const last = [...byId("item").querySelectorAll(".message")].at(-1);
  if (last) last.parentElement.scrollTop = last.offsetTop;
}

function usualInstruction({ form, output_count: outputs }) {
  if (outputs > 1) return "Choose the better output, or a tie. Their order means nothing.";
  if (!form) return outputs ? "Say whether the output is right." : "Choose the label that fits best.";
  if (form.criteria[0].points.some(({ label }) => isNaN(label))) return "Answer each criterion in turn.";
  const each = form.criteria.length > 1 ? " on each criterion in turn" : "";
  return `Rate the output${each}, from ${form.low} (worst) to ${form.high} (best).`;
}

const missingText = (medium, state) =>
  state === "loading"
    ? `Loading the ${medium}…`
    : `There is nothing to judge without the ${medium}. Reload the page, or skip this item.`;

const drawRest = whenChanged((screen) => {
  byId("rest").className = screen ? `card ${screen.kind}` : "";
  fill(
    byId("rest"),
    screen && [h("div.emblem"), h("h2", screen.title), screen.lines.map((line) => h("p", line))],
  );
});

function restScreen(turn, answers) {
  if (turn.status === "done") {
    const thanks = answers ? [`Thank you for your ${count(answers, "answer")}.`] : [];
    return { kind: "done", title: "All done", lines: [sentence(turn.reason), ...thanks] };
  }
  const lines = [sentence(turn.reason), "Leave this page open: it carries on by itself."];
  if (turn.paused) return { kind: "paused", title: "Paused", lines };
  return { kind: "waiting", title: "Waiting for the next item", lines };
}

function connectionText({ trouble, outbox }) {
  if (!trouble) return "";
  const unsent = outbox.durable ? "saved on this device" : "kept while this page stays open";
  const state = outbox.size ? `Your answer is ${unsent}.` : "Everything you answered is saved.";
  return `${trouble.holdUp} ${state} Retrying…`;
}

function revisitText(desk, current) {
  if (current?.undone === "skip") return "Undone: you had skipped this item.";
  if (current?.undone === "correction") return `Undone: your answer is “${inBrief(current)}” again.`;
  if (current?.label === undefined) return "";
  if (current.elsewhere)
    return `You answered “${inBrief(current)}” in another tab or window. Answer again to change that.`;
  return `${desk.correcting ? "Correcting" : "Undone"}: you had answered “${inBrief(current)}”.`;
}
