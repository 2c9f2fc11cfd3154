// Whose tab this is. A token arrives in the link's fragment, which browsers never send, and is
// then kept for this tab alone, so that two people can work in two tabs.

import { thisDevice, thisTab } from "./storage.js";

const ANY_PAGE = "token";
const THIS_PAGE = `token:${location.pathname}`;

const inLink = () => new URLSearchParams(location.hash.slice(1)).get("token");

export const token = () =>
  thisTab.get(THIS_PAGE) ?? thisTab.get(ANY_PAGE) ?? thisDevice.get(ANY_PAGE);

/** Returns whether the token will survive a reload. */
export function keepToken(value, { onDevice = false } = {}) {
  if (onDevice) thisDevice.set(ANY_PAGE, value);
  // An engineer who tries an invitation in their own tab stays themselves on the other pages.
  const labelling = document.body.classList.contains("labelling");
  if (!labelling || !thisTab.get(ANY_PAGE)) thisTab.set(ANY_PAGE, value);
  return thisTab.set(labelling ? THIS_PAGE : ANY_PAGE, value);
}

export function forgetToken() {
  const current = token();
  for (const place of [thisTab, thisDevice]) {
    for (const key of [THIS_PAGE, ANY_PAGE]) if (place.get(key) === current) place.set(key, null);
  }
}

// Out of the address bar, it cannot be copied or screen-shared by accident.
if (inLink() && keepToken(inLink())) history.replaceState(null, "", location.pathname);

// A second link to the same page changes only the fragment, which loads nothing by itself.
addEventListener("hashchange", () => inLink() && location.reload());
