// An item, wherever it is shown: whole, or as one line of a list.

import { fill, h } from "./dom.js";
import { capital } from "./format.js";
import { isMarkdown, markdown } from "./markdown.js";

const IMAGE_ADDRESS = /^(https?:\/\/|data:image\/)/i;
const AUDIO_ADDRESS = /^(https?:\/\/|data:(audio|video)\/)/i;
const PIXEL_ART_SIDE = 64;
const SHORT_TEXT = 320;
const INDENTED_TWICE = /\n(\t| {2,})\S[^]*\n(\t| {2,})\S/;

/** `output` is a text to be judged. Without `options`, the item's choices are left to the caller. */
export function wholeItem(item, { output, options = true } = {}) {
  const own = opening(item);
  const messages = item.messages ?? [];
  const fields = Object.entries(item.fields ?? {});
  const choices = options ? Object.entries(item.choices ?? {}) : [];
  const texts = [own, ...messages.map((m) => m.content), ...fields.map((f) => f[1]), output?.text];
  const formatted = texts.some((text) => text && isMarkdown(text));
  const elaborate = formatted || item.image || output || messages.length || fields.length;
  const short = !elaborate && own?.length <= SHORT_TEXT;

  const words = h("div.words");
  const draw = (asTyped) => {
    const part = (kind, title, text) =>
      h(`div.${kind}`, h("p.caption", { dir: "auto" }, title), passage(text, asTyped));
    const turn = ({ role, content }) =>
      part(role === "user" ? "message.user" : "message", capital(role), content);
    const switcher = { "data-key": "as typed", onclick: () => draw(!asTyped) };
    fill(
      words,
      own ? passage(own, asTyped) : null,
      messages.map(turn),
      fields.length > 0 && h("div.parts", fields.map(([name, text]) => part("part", name, text))),
      choices.map(([name, option]) => h("p.text", optionText(name, option))),
      output && part("part.output", output.title, output.text),
      formatted && h("button.quiet", switcher, asTyped ? "Show formatted" : "Show as typed"),
    );
  };
  draw(false);
  return h(
    short ? "div.item.short" : "div.item",
    item.image ? picture(item) : null,
    item.audio ? player(item) : null,
    words,
    !item.text && !item.image && !item.audio && h("p.muted", `Item ${item.id}`),
    metadata(item),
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

function passage(text, asTyped) {
  if (!asTyped && isMarkdown(text)) return h("div.text.markdown", { dir: "auto" }, markdown(text));
  return h(INDENTED_TWICE.test(text) ? "p.text.indented" : "p.text", { dir: "auto" }, text);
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

/** A glimpse that opens into the whole item. */
export function foldedItem(item, output) {
  const details = h("details.folded", h("summary", glimpse(item)));
  details.addEventListener("toggle", () => details.append(wholeItem(item, { output })), {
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
