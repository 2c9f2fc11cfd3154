// An item's text, image and metadata, wherever it is shown.

import { h } from "./dom.js";

const IMAGE_ADDRESS = /^(https?:\/\/|data:image\/)/i;
const PIXEL_ART_SIDE = 64;

export function picture(item) {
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
  return h(
    "span.glimpse",
    item.image ? picture(item) : null,
    h("span", { dir: "auto" }, item.text?.slice(0, 400) || `Item ${item.id}`),
  );
}

export function metadata(item) {
  const shown = Object.entries(item.metadata ?? {}).filter(([, value]) => value !== null);
  const entry = ([name, value]) =>
    h("div", h("dt", name), h("dd", typeof value === "string" ? value : JSON.stringify(value)));
  return shown.length ? h("dl.metadata", shown.map(entry)) : null;
}
