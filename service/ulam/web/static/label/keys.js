// The keyboard.

import { byId } from "../shared/dom.js";
import { thisDevice } from "../shared/storage.js";
import { KEYS } from "./choices.js";

const SCROLL_KEYS = ["ArrowDown", "ArrowUp", "PageDown", "PageUp", " "];

/** The top row counts as digits even where, as on French keyboards, they need Shift. */
function keyOf(event) {
  const topRow = !event.shiftKey && /^Digit(\d)$/.exec(event.code);
  return topRow ? topRow[1] : event.key.toLowerCase();
}

/** `commands` has choose(index, event), and a function for each other key. */
export function listenForKeys(commands) {
  const enabled = byId("shortcuts");
  enabled.checked = thisDevice.get("shortcuts") ?? true;
  enabled.addEventListener("change", () => thisDevice.set("shortcuts", enabled.checked));

  document.addEventListener("keydown", (event) => {
    if (event.isComposing || byId("page").hidden) return;
    if (event.target.matches("textarea, input:not([type=checkbox])")) return whileTyping(event);
    // The scrolling keys then move a long item rather than the page.
    if (event.target === document.body && SCROLL_KEYS.includes(event.key)) byId("item").focus();
    // A held Enter would otherwise click the focused button again and again.
    if (event.repeat && event.key === "Enter") return event.preventDefault();
    const command = commandFor(event, commands, enabled.checked);
    if (!command) return;
    event.preventDefault();
    if (!event.repeat) command(event);
  });
}

function commandFor(event, commands, singleKeys) {
  const key = keyOf(event);
  if (event.altKey) return null;
  if (event.ctrlKey || event.metaKey) return key === "z" && !event.shiftKey && commands.u;
  if (!singleKeys && key !== "escape") return null;
  return KEYS.includes(key) ? () => commands.choose(KEYS.indexOf(key), event) : commands[key];
}

function whileTyping(event) {
  const finishesNote = event.target.id === "note" && event.key === "Enter" && !event.shiftKey;
  if (event.key !== "Escape" && !finishesNote) return;
  event.preventDefault();
  byId("item").focus({ preventScroll: true });
}
