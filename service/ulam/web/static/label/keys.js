// The keyboard, and where its presses go.

import { byId, say } from "../shared/dom.js";
import { thisDevice } from "../shared/storage.js";

const SCROLL_KEYS = ["ArrowDown", "ArrowUp", "PageDown", "PageUp"];
const TEXT_BOXES = "textarea, input:not([type=checkbox], [type=range])";

export const isTyping = () => document.activeElement.matches(TEXT_BOXES);
const hasSearch = () => !byId("finder").hidden;

/** Give the focus to what the scrolling keys should move: what is judged, if that is long. */
export function focusItem() {
  const panes = [...byId("item").querySelectorAll(".pane")];
  const long = panes.findLast((pane) => pane.scrollHeight > pane.clientHeight);
  (long ?? byId("item")).focus({ preventScroll: true });
}

/** Show the key of each command. Where letters search the classes, the commands need Alt. */
export function showKeys() {
  for (const key of document.querySelectorAll("kbd[data-letter]")) {
    const keys = (hasSearch() ? "Alt+" : "") + key.dataset.letter;
    say(key, keys);
    (key.parentElement.control ?? key.parentElement).ariaKeyShortcuts = keys;
  }
}

/** A key counts by its place where the layout has no such character there. */
function keyOf({ key, code, shiftKey }) {
  // On French keyboards the digits need Shift.
  if (!shiftKey && /^Digit\d$/.test(code)) return code.at(-1);
  if (/^Key[A-Z]$/.test(code) && /^([^ -~]|Dead)$/.test(key)) return code.at(-1).toLowerCase();
  return code === "Slash" && key === "." ? "/" : key.toLowerCase();
}

/** `commands` has classFor(key), rate(key), answer(label, event), undoEdit(typing) and each key's. */
export function listenForKeys(commands) {
  const enabled = byId("shortcuts");
  enabled.checked = thisDevice.get("shortcuts") ?? true;
  enabled.addEventListener("change", () => thisDevice.set("shortcuts", enabled.checked));

  // A clicked button would keep the focus, and Space, meant to scroll, would press it again.
  document.querySelector(".desk").addEventListener("click", ({ target, detail }) => {
    if (detail && target.closest("button, summary, .check")) focusItem();
  });

  // A player that has the focus keeps every key to itself, and tells nobody of a click.
  byId("item").addEventListener("focusin", ({ target }) => {
    if (target.matches("audio:hover")) setTimeout(focusItem);
  });

  document.addEventListener("keydown", (event) => {
    if (event.isComposing || byId("page").hidden || event.target.closest("dialog")) return;
    const [key, typing] = [keyOf(event), event.target.matches(TEXT_BOXES)];
    if (event.ctrlKey || event.metaKey) {
      const undoes = key === "z" && !event.shiftKey && !event.altKey && !event.repeat;
      return undoes && commands.undoEdit(typing) && event.preventDefault();
    }
    if (typing) return whileTyping(event);
    if (scrollsItem(event)) focusItem();
    // A held Enter would otherwise click the focused button again and again.
    if (event.repeat && event.key === "Enter") return event.preventDefault();
    if (!(enabled.checked || event.altKey || key === "escape")) return;
    const label = event.altKey ? undefined : commands.classFor(key);
    // The character itself then lands in the box.
    if (label === undefined && beginsSearch(event)) return byId("search").focus();
    const command = label === undefined ? (commands.rate(key) ?? commands[key]) : () => commands.answer(label, event);
    if (!command) return;
    event.preventDefault();
    if (!event.repeat) command(event);
  });
}

const beginsSearch = ({ key, altKey }) =>
  hasSearch() && !altKey && /^([^\s/]|Dead|Process)$/u.test(key);

function scrollsItem({ key, target }) {
  if (key === " ") return target.matches("body, #item");
  return SCROLL_KEYS.includes(key) && target.matches("body, #item, button");
}

function whileTyping(event) {
  const finishesNote = event.target.id === "note" && event.key === "Enter" && !event.shiftKey;
  if (event.key !== "Escape" && !finishesNote) return;
  event.preventDefault();
  focusItem();
}
