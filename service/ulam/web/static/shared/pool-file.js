// What an upload shows of a file of items and predictions.

import { h, table } from "./dom.js";
import { count, percent } from "./format.js";
import { glimpse, wholeItem } from "./item.js";
import { LISTS } from "./mapping.js";
import { sample } from "./upload.js";

const SAMPLES = 3;

export const POOL_FILE = {
  several: true,
  roles: {
    id: "Item id",
    text: "Text to show",
    image: "Image to show",
    images: "More images to show",
    audio: "Audio to play",
    messages: "Conversation to show",
    field: "Named field to show",
    choices: "Choices",
    hypothesis: "Hypothesis",
    prediction: "Prediction, with a file or row for each hypothesis",
    hypothesis_name: "Name of the row’s hypothesis",
    probability: "Probability of a class",
    feature: "Feature",
    gold: "Gold label",
    context: "Context of an output",
    judge: "Judge’s score",
    metadata: "Metadata",
  },
  options: {
    folded: [
      "unknown_labels",
      "extract",
      "labels",
      "thresholds",
      "columns.text",
      "columns.prediction",
      "filter",
      "log_metric",
      "log_scores",
      "encoding",
      "decimal",
      "sheet",
    ],
  },

  describe(preview) {
    const items = preview.first_items.slice(0, SAMPLES);
    return {
      summary: summary(preview),
      columns: preview.columns.map((column) => ({ ...column, sample: samples(column, items) })),
      details: [unreadTable(preview.unread), asAnnotatorsSee(preview.first_question)],
    };
  },

  offers(mapping) {
    const unused = mapping.having("metadata");
    const predicts = ["hypothesis", "prediction", "probability"].some((role) => mapping.having(role).length);
    if (predicts || unused.length < 2) return null;
    const onclick = () => mapping.assign(unused, "hypothesis");
    return h("div.row", h("button", { onclick }, "Use every metadata column as a hypothesis"));
  },
};

function summary({ format, encoding, items, hypotheses, classes, first_question: asked }) {
  const contents = `${count(items, "item")} and ${count(hypotheses, "hypothesis", "hypotheses")}`;
  const named = classes.slice(0, 12).join(", ") + (classes.length > 12 ? ", …" : "");
  const readAs = [format, encoding].filter(Boolean).join(", ");
  if (asked?.output || asked?.outputs) return `${contents} (${readAs}), with free text to judge.`;
  return `${contents} (${readAs}). ${classes.length ? `Classes: ${named}` : "No classes yet"}.`;
}

function asAnnotatorsSee(question) {
  if (!question) return null;
  const frame = { role: "group", "aria-label": "What annotators will see", tabindex: 0 };
  const { item, ...outputs } = question;
  const shown = wholeItem(item, outputs);
  for (const pane of shown.querySelectorAll(".pane")) pane.tabIndex = 0;
  return h(
    "div.stack",
    h("p.muted", "Annotators will see the first item like this:"),
    h("div.as-annotated", frame, shown),
  );
}

function unreadTable(unread) {
  const output = ({ text, count }) => h("div.row", glimpse({ text }), h("span.hint", `×${count}`));
  const row = (one) => [h("bdi", one.hypothesis), percent(one.share, 1), one.outputs.map(output)];
  const headers = ["Hypothesis", "Unusable", "Commonest outputs that are no class"];
  return unread.length > 0 && table("Unusable outputs", headers, unread.map(row));
}

function samples({ header, role, name }, items) {
  if (role === "probability" || role === "judge") return null; // A preview's items lack these.
  if (role === "image")
    return h(
      "div.row",
      items.map((item) => glimpse({ ...item, text: null })),
    );
  const group = { ...LISTS, hypothesis: "predictions" }[role];
  const value = (item) => {
    if (role === "messages") return item.messages.at(-1)?.content;
    if (role === "images") return count(item.images?.length ?? 0, "image");
    if (role === "choices") return Object.values(item.choices).join(" / ");
    if (role === "context") return item.contexts[name];
    return group ? item[group][name ?? header] : item[role];
  };
  return sample(items.map(value));
}
