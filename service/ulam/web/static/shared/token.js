// Who is signed in. A token arrives in a link's fragment, which browsers never send.
//
// A person's own sign-in holds for every page of its tab, and may be kept on the device. An
// annotator's or a viewer's link holds for its own page, and elsewhere only if nobody is signed in.
// The page settles on one token as it loads, so nothing done in another tab changes who it is.

import { thisDevice, thisTab } from "./storage.js";

const [OWN, GUEST, LINKS, PEOPLE, STAY] = ["token", "guest", "links", "people", "stay"];
const REMEMBERED = "remembered";
const HERE = location.pathname;
const ROOT = new URL("../../", import.meta.url).pathname;
const IS_HOME = HERE === ROOT;

const inLink = () => new URLSearchParams(location.hash.slice(1)).get("token");
const links = () => thisTab.get(LINKS) ?? {};
const people = () => thisTab.get(PEOPLE) ?? {};
const lastSignOut = (person) => thisDevice.get(`signed-out:${person}`);
const signedOutElsewhere = () =>
  Object.entries(people()).some(([person, before]) => lastSignOut(person) !== before);
const emptyTab = () => [OWN, GUEST, LINKS, PEOPLE].forEach((key) => thisTab.set(key, null));

if (signedOutElsewhere()) emptyTab();
const arrived = inLink();
// Out of the address bar, it cannot be copied or screen-shared by accident.
if (arrived && thisTab.set(LINKS, { ...links(), [HERE]: arrived }))
  history.replaceState(null, "", HERE);
const linked = links()[HERE];
const own = thisTab.get(OWN) ?? thisDevice.get(OWN);
let current = linked ?? own ?? thisTab.get(GUEST);

export const token = () => current;

/** Sign in afresh with `candidate`, unless `check` fails with it. */
export async function signIn(candidate, { stay, check }) {
  current = candidate;
  await check();
  thisTab.set(STAY, stay);
  // As a link does, which works even where storage is blocked.
  if (inLink() === candidate) location.reload();
  else location.hash = new URLSearchParams({ token: candidate });
}

/** Whom the device stays signed in as, if that is not this person. */
export function rememberedBesides(person) {
  const kept = thisDevice.get(OWN);
  const someone = thisDevice.get(REMEMBERED) ?? { name: "someone else" };
  return kept && kept !== current && someone.id !== person ? someone : null;
}

export function remember({ id, name }) {
  thisDevice.set(OWN, current);
  thisDevice.set(REMEMBERED, { id, name });
}

/** Drop this tab's links, and go home as whoever the device remembers. */
export function returnToRemembered() {
  emptyTab();
  location.assign(ROOT);
}

/** The server has said whose token it is. `manages` is true of engineers and admins. */
export function signedIn(user, { manages }) {
  const person = user.id;
  const stay = linked && (thisTab.get(STAY) ?? (arrived && manages && !rememberedBesides(person)));
  thisTab.set(STAY, null);
  thisTab.set(PEOPLE, { ...people(), [person]: lastSignOut(person) });
  if (stay || thisDevice.get(OWN) === current) remember(user);
  const isOwn = linked ? stay || manages || IS_HOME : Boolean(own);
  thisTab.set(isOwn ? OWN : GUEST, current);
  // From their list of jobs, a person opens each dashboard as themselves again.
  const lapses = (path) => !path.includes("/label/") && (IS_HOME || path === HERE);
  const lasting = Object.entries(links()).filter(([path]) => !(isOwn && lapses(path)));
  thisTab.set(LINKS, Object.fromEntries(lasting));
}

/** A dead link stays with its page, which would otherwise carry on as somebody else. */
export function forgetToken() {
  for (const place of [thisTab, thisDevice]) {
    for (const key of [OWN, GUEST]) if (place.get(key) === current) place.set(key, null);
  }
}

/** Everyone who has used this tab is signed out, in their other tabs too. */
export function signOut() {
  for (const key of [OWN, REMEMBERED]) thisDevice.set(key, null);
  for (const person of Object.keys(people())) thisDevice.set(`signed-out:${person}`, Date.now());
  emptyTab();
  history.replaceState(null, "", HERE);
  location.reload();
}

// A second link to the same page changes only the fragment, which loads nothing by itself.
addEventListener("hashchange", () => inLink() && location.reload());
for (const event of ["storage", "pageshow"])
  addEventListener(event, () => signedOutElsewhere() && location.reload());
