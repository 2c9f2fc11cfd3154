// The keyboard, and where its presses go.

import { byId } from "../shared/dom.js";
import { thisDevice } from "../shared/storage.js";
import { KEYS } from "./choices.js";

const SCROLL_KEYS = ["ArrowDown", "ArrowUp", "PageDown", "PageUp"];
const TEXT_BOXES = "textarea, input:not([type=checkbox])";

const focusItem = () => byId("item").focus({ preventScroll: true });

/** A key counts by its place where the layout has no such character there. */
function keyOf({ key, code, shiftKey }) {
  // On French keyboards the digits need Shift.
  if (!shiftKey && /^Digit\d$/.test(code)) return code.at(-1);
  if (/^Key[A-Z]$/.test(code) && /^[^ -~]$/.test(key)) return code.at(-1).toLowerCase();
  return code === "Slash" && key === "." ? "/" : key.toLowerCase();
}

/** `commands` has choose(key, event), undoEdit(typing), and a function for each other key. */
export function listenForKeys(commands) {
  const enabled = byId("shortcuts");
  enabled.checked = thisDevice.get("shortcuts") ?? true;
  enabled.addEventListener("change", () => thisDevice.set("shortcuts", enabled.checked));

  // A clicked button would keep the focus, and Space, meant to scroll, would press it again.
  document.querySelector(".desk").addEventListener("click", ({ target, detail }) => {
    if (detail && target.closest("button, summary, .check")) focusItem();
  });

  document.addEventListener("keydown", (event) => {
    if (event.isComposing || byId("page").hidden || event.target.closest("dialog")) return;
    const [key, typing] = [keyOf(event), event.target.matches(TEXT_BOXES)];
    if (event.altKey) return;
    if (event.ctrlKey || event.metaKey) {
      const undoes = key === "z" && !event.shiftKey && !event.repeat;
      return undoes && commands.undoEdit(typing) && event.preventDefault();
    }
    if (typing) return whileTyping(event);
    if (scrollsItem(event)) focusItem();
    // A held Enter would otherwise click the focused button again and again.
    if (event.repeat && event.key === "Enter") return event.preventDefault();
    const command = KEYS.includes(key) ? () => commands.choose(key, event) : commands[key];
    if (!command || !(enabled.checked || key === "escape")) return;
    event.preventDefault();
    if (!event.repeat) command(event);
  });
}

function scrollsItem({ key, target }) {
  if (key === " ") return target === document.body;
  return SCROLL_KEYS.includes(key) && target.matches("body, button");
}

function whileTyping(event) {
  const finishesNote = event.target.id === "note" && event.key === "Enter" && !event.shiftKey;
  if (event.key !== "Escape" && !finishesNote) return;
  event.preventDefault();
  focusItem();
}
