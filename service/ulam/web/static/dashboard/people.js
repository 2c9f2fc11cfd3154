// The annotators, and the items that they disagree about.

import { badge, byId, fill, h, table, whenChanged } from "../shared/dom.js";
import { chance, count, number, percent, range } from "../shared/format.js";
import { foldedItem, inBrief } from "../shared/item.js";
import { points } from "./scale.js";

// On fewer items, α swings from −1 to 1 with a single answer.
const FEWEST_SHARED_ITEMS = 5;

function agreement({ agreement: alpha, shared_items: shared }) {
  const items = count(shared, "shared item");
  if (shared < FEWEST_SHARED_ITEMS) return ["– ", shared > 0 && h("span.hint", `only ${items}`)];
  return [alpha?.toFixed(2) ?? "–", " ", h("span.hint", `on ${items}`)];
}

function withPeople({ name, with_people: agreed }) {
  return h(
    "p",
    h("bdi", name),
    ` agrees with people on ${percent(agreed.value)} (${range(agreed.low, agreed.high)})`,
    ` of ${number(agreed.items)} items, `,
    agreed.fair ? "drawn at random." : "not drawn at random: likely hard ones.",
  );
}

/** `toggle(annotator, change, caption)` makes the handler that changes an annotator. Viewers have none. */
export const drawAnnotators = whenChanged((annotators, toggle, score) => {
  if (!annotators.length) return fill(byId("annotators"), h("p.muted", "Nobody has answered yet."));
  const button = (one, field, text, label) => {
    const onclick = toggle(one, { [field]: !one[field] }, text);
    const attributes = { "data-key": `${field} ${one.name}`, "aria-label": `${label} ${one.name}` };
    return h("button.quiet", { ...attributes, onclick }, text);
  };
  const buttons = (one) => {
    const verb = one.excluded ? "Include" : "Exclude";
    const mark = one.machine ? "Mark as person" : "Mark as machine";
    const trust = one.expert ? "Unmark as expert" : "Mark as expert";
    return [
      button(one, "excluded", verb, verb),
      !one.machine && button(one, "expert", trust, `${trust}:`),
      !one.expert && button(one, "machine", mark, `${mark}:`),
    ];
  };
  const rate = annotators.some(({ leniency }) => leniency !== null);
  const row = (one) => [
    [
      h("bdi", one.name),
      " ",
      one.machine && badge("Machine"),
      one.expert && badge("Expert", "good"),
      one.excluded ? badge("Excluded") : one.flagged && badge("May be guessing", "bad"),
    ],
    number(one.answers),
    one.error === null || one.expert
      ? "–"
      : [percent(one.error), " ", h("span.hint", range(one.error_low, one.error_high))],
    agreement(one),
    ...(rate ? [one.leniency === null ? "–" : points(one.leniency)] : []),
    shares(one.classes),
    one.median_seconds === null ? "–" : `${one.median_seconds.toFixed(1)} s`,
    ...(toggle ? [buttons(one)] : []),
  ];
  const headers = ["Name", "Answers", "Estimated error", "Agreement with others (α)", "Commonest answers", "Median time"];
  if (rate) headers.splice(4, 0, "Leniency");
  if (toggle) headers.push(h("span.unseen", "Action"));
  const machines = annotators.filter((one) => one.with_people && !one.with_experts).map(withPeople);
  fill(byId("annotators"), table("Annotators", headers, annotators.map(row)), meaningOfError(score), machines);
});

function meaningOfError({ averaged, head_to_head: votes }) {
  if (!averaged) return null;
  return h(
    "p.hint",
    votes
      ? "The error is how often someone voted for the hypothesis that does worse overall. In a close race it is high even for a careful voter."
      : "The error is how far someone typically is from other people, as a share of the scale. The leniency is how much higher they rate, and the estimates allow for it.",
  );
}

/** The commonest few, which show someone who presses one key whatever the item. */
function shares(classes) {
  const commonest = Object.entries(classes).sort((a, b) => b[1] - a[1]);
  const share = ([name, part]) => h("div", h("bdi", name), `: ${percent(part)}`);
  return commonest.length ? commonest.slice(0, 3).map(share) : "–";
}

export const drawDisputes = whenChanged((disputes) => {
  const opinion = ({ annotator, label, labels, note }, likely) =>
    h(
      "li",
      badge(inBrief({ label, labels }), label === likely ? "good" : "warn"),
      " ",
      h("bdi.muted", annotator),
      note ? [" ", h("span.note", { dir: "auto" }, note)] : null,
    );
  const entry = ({ item, output, outputs, label, probability, answers }) =>
    h(
      "li",
      h(
        "div.heading",
        foldedItem(item, { output, outputs }),
        probability === null
          ? h("span.hint", "On average ", h("strong", label))
          : h("span.hint", "Likely ", h("strong", h("bdi", label)), `, ${chance(probability)}`),
      ),
      h(
        "ul",
        answers.map((answer) => opinion(answer, label)),
      ),
    );
  const list = h("ol", disputes.map(entry));
  fill(byId("disputes"), disputes.length ? list : h("p.muted", "No item is in dispute."));
});
