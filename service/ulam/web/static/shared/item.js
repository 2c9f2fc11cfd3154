// An item, wherever it is shown: whole, or as one line of a list.

import { h } from "./dom.js";
import { capital } from "./format.js";
import { Passages } from "./passages.js";

const IMAGE_ADDRESS = /^(https?:\/\/|data:image\/)/i;
const AUDIO_ADDRESS = /^(https?:\/\/|data:(audio|video)\/)/i;
const PIXEL_ART_SIDE = 64;
const SHORT_TEXT = 320;

/** `output` is a text to judge, and `outputs` two. Without `options`, the caller shows the choices. */
export function wholeItem(item, { output, outputs, options = true } = {}) {
  const passages = new Passages();
  const part = (kind, title, text) =>
    h(`div.${kind}`, h("p.caption", { dir: "auto" }, title), passages.draw(text));
  const turn = ({ role, content }) =>
    part(role === "user" ? "message.user" : "message", capital(role), content);
  const own = opening(item);
  const fields = Object.entries(item.fields ?? {}).map(([name, text]) => part("part", name, text));
  const choices = options ? Object.entries(item.choices ?? {}) : [];

  // Without an output, the fields are what is judged. An odd one out is the first, such as a prompt.
  const prompts = fields.length > 1 ? fields.length % 2 : 0;
  const written = ({ title, text, context }) => {
    const element = part("part.output", title, text);
    if (context) element.append(part("grounds", "It rests on", context));
    return element;
  };
  const judged = (output ? [output] : outputs)?.map(written) ?? fields.splice(prompts);
  const context = [
    ...[item.image, ...(item.images ?? [])].filter(Boolean).map((image) => picture({ ...item, image })),
    item.audio && player(item),
    own && passages.draw(own),
    ...(item.messages ?? []).map(turn),
    fields.length && h("div.parts", fields),
    ...choices.map(([name, option]) => h("p.text", optionText(name, option))),
    !item.text && !item.image && !item.audio && h("p.muted", `Item ${item.id}`),
    metadata(item),
  ].filter(Boolean);

  const switcher = passages.switcher();
  const elaborate = switcher || item.image || judged.length || item.messages?.length;
  return h(
    !elaborate && own?.length <= SHORT_TEXT ? "div.item.short" : "div.item",
    context.length > 0 && h("div.pane.context", context),
    judged.length > 0 && h("div.pane.judged", h("div.parts", judged)),
    switcher,
  );
}

const optionText = (name, option) => (name === option ? name : `${name}. ${option}`);

/** An item's text ends with its messages, fields and choices. This is what comes before them. */
function opening({ text, messages = [], fields = {}, choices = {} }) {
  const rest = [
    ...messages.map(({ role, content }) => `${role}: ${content}`),
    ...Object.entries(fields).map(([name, words]) => `${name}: ${words}`),
    Object.entries(choices).map((choice) => optionText(...choice)).join("\n"),
  ].filter(Boolean);
  return rest.length ? text.slice(0, -`\n\n${rest.join("\n\n")}`.length) : text;
}

function player(item) {
  const missing = h("span.hint", "The audio couldn’t be loaded.");
  if (!AUDIO_ADDRESS.test(item.audio)) return missing;
  const audio = h("audio", {
    "aria-label": `Audio of item ${item.id}`,
    controls: true,
    preload: "metadata",
    src: item.audio,
    onerror: () => audio.replaceWith(missing),
  });
  return audio;
}

function picture(item) {
  const missing = h("span.hint", "The image couldn’t be loaded.");
  if (!IMAGE_ADDRESS.test(item.image)) return missing;
  const image = h("img.picture", {
    alt: `Image of item ${item.id}`,
    referrerpolicy: "no-referrer",
    src: item.image,
    onerror: () => image.replaceWith(missing),
    onload: () => {
      const side = Math.max(image.naturalWidth, image.naturalHeight);
      image.classList.toggle("pixels", side <= PIXEL_ART_SIDE);
    },
  });
  return image;
}

/** One line's worth of an item, for lists. */
export function glimpse(item) {
  // A conversation's opening is often the same system prompt in every item.
  const text = opening(item) || item.messages?.at(-1)?.content || item.text;
  return h(
    "span.glimpse",
    item.image ? picture(item) : null,
    h("span", { dir: "auto" }, text?.slice(0, 400) || `Item ${item.id}`),
  );
}

/** An answer in a few characters. */
export const inBrief = ({ label, labels }) => (labels ? Object.values(labels).join(" · ") : label);

/** A glimpse that opens into the whole item. */
export function foldedItem(item, shown) {
  const details = h("details.folded", h("summary", glimpse(item)));
  details.addEventListener("toggle", () => details.append(wholeItem(item, shown)), {
    once: true,
  });
  return details;
}

function metadata(item) {
  const shown = Object.entries(item.metadata ?? {}).filter(([, value]) => value !== null);
  const entry = ([name, value]) =>
    h("div", h("dt", name), h("dd", typeof value === "string" ? value : JSON.stringify(value)));
  return shown.length ? h("dl.metadata", shown.map(entry)) : null;
}
