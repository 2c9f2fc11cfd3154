// Drawing the desk.

import { byId, fill, h, say, whenChanged } from "../shared/dom.js";
import { count, sentence } from "../shared/format.js";
import { glimpse, wholeItem } from "../shared/item.js";

const SLOW_MS = 150;
const ASK_FOR_WORDS = "Which words decided it? Select them above, or type. Optional.";
const ASK_FOR_REASON = "What decided it? Optional.";

export class View {
  /** When the item now on screen was put there. */
  shownAt = 0;
  #query;
  #dimmer;
  /** By query. Reused, so that an answer does not decode ten images again. */
  #glimpses = new Map();

  constructor(desk, choices) {
    Object.assign(this, { desk, choices });
  }

  draw() {
    const { desk } = this;
    const current = desk.current;
    drawJob(desk.job.name, desk.job.instructions);
    if (current) this.choices.show(desk.job.classes ?? [], current);
    if (current?.query !== this.#query) this.#change(current);
    this.#query = current?.query;
    this.#drawScreen(current);
    this.#drawRecent(
      desk.recent.map(({ query, label, note }) => [query, label, note]),
      desk.correcting?.query,
    );
    say(byId("count"), count(desk.count, "answer"));
    say(byId("connection"), connectionText(desk));
    say(byId("problem"), desk.problem);
    say(byId("revisit"), revisitText(desk, current));
    say(byId("skip-caption"), desk.correcting ? "Keep as it was" : "Skip");
    byId("undo").ariaDisabled = !desk.recent.length;
  }

  #change(current) {
    // Emptied as an item leaves, so that what is typed while waiting for the next is kept.
    if (this.#query) this.choices.clearSearch();
    clearTimeout(this.#dimmer);
    byId("work").classList.remove("slow");
    if (current) return this.#drawItem(current);
    // The answered item stays until the next arrives, so that nothing flickers.
    this.#dimmer = setTimeout(() => byId("work").classList.add("slow"), SLOW_MS);
  }

  #drawItem({ item, output }) {
    fill(byId("item"), wholeItem(item, { output, options: !item.offered }));
    byId("item").dataset.item = item.id;
    byId("item").scrollTop = 0;
    byId("note").placeholder = item.text ? ASK_FOR_WORDS : ASK_FOR_REASON;
    byId("note").value = this.desk.draft;
    this.shownAt = performance.now();
  }

  #drawScreen(current) {
    const { turn, count: answers } = this.desk;
    const resting = !current && turn;
    byId("work").hidden = Boolean(resting) || (!current && !this.shownAt);
    byId("item").ariaBusy = !current;
    byId("note").readOnly = !current;
    byId("skip").ariaDisabled = !current;
    drawRest(resting ? restScreen(turn, answers) : null);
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
          h("span.badge", answer.label),
        ),
      );
    fill(byId("recent"), desk.recent.map(entry));
    say(byId("recent-hint"), desk.recent.length ? "Choose one to correct it." : "None yet.");
  });
}

const drawJob = whenChanged((name, instructions) => {
  document.title = `${name} · Ulam`;
  say(byId("job"), name);
  say(
    byId("instructions"),
    instructions || "Choose the label that fits best. If you can’t tell, skip.",
  );
});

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

function connectionText({ offline, outbox }) {
  if (!offline) return "";
  if (!outbox.size) return "Offline. Everything you answered is saved. Retrying…";
  if (!outbox.durable) return "Offline. Your answer is kept while this page stays open. Retrying…";
  return "Offline. Your answer is saved on this device and will be sent when the connection is back. Retrying…";
}

function revisitText(desk, current) {
  if (current?.label === undefined) return "";
  return `${desk.correcting ? "Correcting" : "Undone"}: you had answered “${current.label}”.`;
}
