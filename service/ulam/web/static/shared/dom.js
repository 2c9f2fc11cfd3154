// Building the page. Strings only ever become text nodes, so nobody's text can become markup.

const PATIENCE_MS = 3000;
const MOST_COLUMNS_ON_A_PHONE = 3;

export const byId = (id) => document.getElementById(id);

const present = (child) => child !== null && child !== undefined && child !== false;
const nodes = (children) => children.flat(Infinity).filter(present);

/** h("p.hint", {id: "x", onclick}, "text", child). The attributes may be left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    // The content policy forbids the style attribute, but not the style object.
    else if (name === "style") Object.assign(element.style, value);
    else if (present(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodes(children));
  return element;
}

/** Replace an element's children. Focus moves to the new child with the same data-key. */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...nodes(children));
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

/** Set text only when it differs, since screen readers repeat whatever is rewritten. */
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Wrap `draw` so that data equal to the last leaves the page, and the user's selection, alone. */
export function whenChanged(draw) {
  let last;
  return (...data) => {
    const now = JSON.stringify(data);
    if (now !== last) draw(...data);
    last = now;
  };
}

/**
 * A table whose first column names the rows. On a phone each row of a wide one is stacked, with
 * its cells under its name. A `matrix` never is, and scrolls sideways where it must.
 */
export function table(label, headers, rows, { matrix = false } = {}) {
  const headings = headers.map((header) => h("th", { scope: "col" }, header));
  const caption = (heading) => !heading.querySelector(".unseen") && heading.textContent;
  const row = ([name, ...cells]) =>
    h(
      "tr",
      h("th", { scope: "row" }, name),
      cells.map((cell, index) => h("td", { "data-caption": caption(headings[index + 1]) }, cell)),
    );
  const stacks = !matrix && headers.length > MOST_COLUMNS_ON_A_PHONE;
  return h(
    "div.scroll",
    { role: "group", "aria-label": label, tabindex: 0, "data-key": label },
    h(stacks ? "table.stacks" : "table", h("thead", h("tr", headings)), h("tbody", rows.map(row))),
  );
}

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);
export const notices = (texts) => texts.map((text) => h("p.notice", text));

/** Wait for `promise`, and call `onSlow` if that takes more than a moment. */
export function ifSlow(promise, onSlow) {
  const timer = setTimeout(onSlow, PATIENCE_MS);
  return promise.finally(() => clearTimeout(timer));
}

// In the past tense, because it stays on the page when the server is back.
const NO_REPLY = "No reply came from the server. Check your connection and try again.";

/** An event handler that ignores repeats while `work` runs, and puts its failure in `problem`. */
export function action(problem, work) {
  let running = false;
  return async (event) => {
    event.preventDefault();
    // By the second half of a double click, another button may lie under the pointer.
    if (running || event.detail > 1) return;
    const source = event.currentTarget;
    running = true;
    source.ariaBusy = "true";
    say(problem, "");
    const waiting = () =>
      document.querySelector("dialog.question") ||
      fill(problem, h("span.waiting", "Still waiting for the server…"));
    try {
      await ifSlow(Promise.resolve(work(event)), waiting);
      problem.querySelector(".waiting")?.remove();
    } catch (error) {
      say(problem, error.status === 0 ? NO_REPLY : error.message);
      reopenDialog(problem);
    } finally {
      running = false;
      source.ariaBusy = null;
    }
  };
}

export const problemLine = () => h("p.problem", { role: "alert" });

/** Open a modal dialog, which leaves the page again when it is closed. */
export function openDialog(title, ...content) {
  const close = h("button.quiet", { type: "button", onclick: () => dialog.close() }, "Close");
  const dialog = h(
    "dialog",
    { "aria-label": title, onclose: () => dialog.open || dialog.remove() },
    h("div.heading", h("h2", title), close),
    h("div.stack", content),
  );
  document.body.append(dialog);
  dialog.showModal();
  dialog.querySelector("input, select, textarea")?.focus();
  return dialog;
}

/** Ask before doing what cannot be undone. Resolves to whether `caption` was pressed. */
export function confirmed(title, words, caption) {
  return new Promise((resolve) => {
    const button = (selector, text, value) =>
      h(selector, { onclick: ({ detail }) => detail > 1 || dialog.close(value) }, text);
    const cancel = button("button", "Cancel", "");
    const dialog = openDialog(title, words, h("div.row", button("button.danger", caption, "yes"), cancel));
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"));
    dialog.classList.add("question");
    cancel.focus();
  });
}

let press = Promise.resolve();
addEventListener("mousedown", ({ target, button }) => {
  if (button || !target.closest?.("button")) return;
  press = new Promise((end) => addEventListener("mouseup", () => setTimeout(end), { once: true }));
});

/** Wait until no button is held down. A redraw that moved or replaced it would lose the click. */
export const afterClick = () => press;

/** Bring back the dialog that holds `element`, if it was closed before its work had ended. */
export function reopenDialog(element) {
  const dialog = element.closest("dialog");
  if (!dialog || dialog.open || byId("page").hidden) return;
  document.body.append(dialog);
  dialog.showModal();
  element.scrollIntoView({ block: "nearest" });
}

/** A labelled form control. */
export function field(label, control, hint) {
  return h("div.field", h("label", h("span", label), control), hint && h("p.hint", hint));
}

/** A box for a name, which cannot be blank. */
export function nameInput(attributes) {
  const check = () => input.setCustomValidity(input.value.trim() ? "" : "Type a name.");
  const input = h("input", { required: true, maxlength: 200, oninput: check, ...attributes });
  return input;
}

/** A drop-down list of {value: caption}. */
export function select(attributes, options, chosen) {
  const option = ([value, caption]) => h("option", { value, selected: value === chosen }, caption);
  return h("select", attributes, Object.entries(options).map(option));
}
