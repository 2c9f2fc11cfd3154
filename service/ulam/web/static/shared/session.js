// Opening a page: signing in, waiting for the server, or saying why it cannot be shown.

import { address, persist, promptly } from "./api.js";
import { action, byId, field, fill, h, openDialog, problemLine } from "./dom.js";
import {
  forgetToken,
  remember,
  rememberedBesides,
  returnToRemembered,
  signedIn,
  signIn,
  signOut,
  token,
} from "./token.js";

let hasUnsent = () => false;

/** Signing out asks first, while `check` says that some work has not reached the server. */
export const warnOfUnsent = (check) => (hasUnsent = check);

const get = (path) => promptly("GET", path);

function showGate(title, ...content) {
  document.querySelector("dialog")?.close();
  byId("page").hidden = true;
  byId("gate").hidden = false;
  const mark = h("img", { src: address("static/icon.svg"), alt: "", width: 44, height: 44 });
  fill(byId("gate"), h("div.card.stack", mark, h("h1", title), content));
}

function leave() {
  if (!hasUnsent()) return signOut();
  const dialog = openDialog(
    "Sign out now?",
    h(
      "p",
      "Your last answer has not reached the server. If you sign out, it is sent only when you " +
        "open this job in this browser again.",
    ),
    h(
      "div.row",
      h("button.primary", { onclick: () => dialog.close() }, "Stay signed in"),
      h("button", { onclick: signOut }, "Sign out anyway"),
    ),
  );
}

/** A place for the link to the identity provider, which shows if the server has one. */
function singleSignOn() {
  const page = location.pathname.slice(new URL(address("")).pathname.length);
  const href = address(`sign-in?${new URLSearchParams({ page })}`);
  const place = h("p", { hidden: true }, h("a", { href }, "Sign in with single sign-on"));
  get("sign-in/methods").then(
    ({ oidc }) => (place.hidden = !oidc),
    () => {},
  );
  return place;
}

function askForToken(reason) {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const stay = h("input", { type: "checkbox" });
  const problem = problemLine();
  const submit = action(problem, async () => {
    // People paste the whole link as often as the token.
    const pasted = input.value.split("#token=").pop().trim();
    await signIn(pasted, { stay: stay.checked, check: () => get("v1/me") });
  });
  showGate(
    "Sign in to Ulam",
    h("p.muted", reason),
    singleSignOn(),
    h(
      "form.stack",
      { onsubmit: submit },
      field("Token or invitation link", input),
      h("label.check", stay, "Stay signed in on this device"),
      problem,
      h("button.primary", "Sign in"),
    ),
    h(
      "p.hint",
      "Lost it? Whoever invited you can make a new link. If you run this server, ",
      h("code", "ulam link"),
      " prints one.",
    ),
  );
  input.focus();
}

/** Replace the page with the reason that it cannot go on. */
export function stop(error) {
  if (error.status === 401) {
    forgetToken();
    return askForToken(
      "That link or token is no longer valid. Ask for a new one and paste it here.",
    );
  }
  showGate(
    "This page can’t be opened",
    h("p", { role: "alert" }, error.message),
    h("a", { href: address("") }, "See your jobs"),
    h("button", { onclick: signOut }, "Sign in as someone else"),
  );
}

/** Says so when this tab is somebody other than the person whom the browser remembers. */
function visitorNotice(user) {
  const other = rememberedBesides(user.id);
  if (!other) return "";
  const stay = () => {
    remember(user);
    notice.remove();
  };
  const notice = h(
    "div.notice.heading",
    { id: "visitor" },
    h("p", `You are ${user.name} in this tab only. This browser stays signed in as ${other.name}.`),
    h(
      "div.row",
      h("button", { onclick: returnToRemembered }, `Go back to ${other.name}`),
      isEngineer(user) && h("button", { onclick: stay }, `Stay signed in as ${user.name}`),
    ),
  );
  return notice;
}

const patiently = (path) =>
  persist(
    () => get(path),
    ({ holdUp }) =>
      showGate(
        "Reconnecting…",
        h("p.muted", `${holdUp} Nothing is lost, and this page keeps trying.`),
      ),
  );

/** Fetch the user and `paths` together, then show the page and call `start` with the replies. */
export async function openPage(paths, start) {
  if (!token())
    return askForToken("Open your invitation link again, or paste it or your token here.");
  try {
    const outcomes = await Promise.allSettled(["v1/me", ...paths].map(patiently));
    const [user, ...replies] = outcomes.map(({ value }) => value);
    // Someone who is refused this page is still signed in for their own.
    if (user) signedIn(user, { manages: isEngineer(user) });
    const refusal = outcomes.find(({ reason }) => reason);
    if (refusal) throw refusal.reason;
    byId("gate").hidden = true;
    byId("page").hidden = false;
    fill(
      byId("user"),
      h("span.name", user.name),
      h("button.quiet", { onclick: leave }, "Sign out"),
    );
    document.querySelector("main.content")?.prepend(visitorNotice(user));
    await start(user, ...replies);
  } catch (error) {
    stop(error);
  }
}

export const isEngineer = (user) => ["admin", "engineer"].includes(user.role);
