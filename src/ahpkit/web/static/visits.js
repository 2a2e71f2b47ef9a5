// The browser's record of a visit. Respondents may share a browser, so a token is never left in the URL or
// in the tab's history, and is deleted from storage when the respondent finishes.

import { storage, tabStorage } from "./storage.js";

const VISIT_PREFIX = "ahpkit.begun.";
const TAB_KEY = "ahpkit.token";

// The token's first third identifies the link, and gives no access.
const getStateKey = (token) => `ahpkit.state.${token.slice(0, 12)}`;

// Return the token in the URL or, on a reload only, this tab's. Back must not continue a visit.
export function extractToken() {
  const isReload = document.wasDiscarded || performance.getEntriesByType("navigation")[0]?.type === "reload";
  const token = location.hash.match(/[0-9a-f]{36}/)?.[0] ?? (isReload ? tabStorage.get(TAB_KEY) : null);
  setTabToken(token);
  setOpenLink(location.hash ? null : getOpenLink());
  return token ?? getOpenLink();
}

export const setTabToken = (token) => tabStorage.set(TAB_KEY, token);

export const getOpenLink = () => history.state?.openLink;

// During a visit the URL has no fragment, so that opening a link again in this tab fires `hashchange`.
export function setOpenLink(openLink, { inUrl = false } = {}) {
  history.replaceState({ ...history.state, openLink }, "", location.pathname + (inUrl ? `#${openLink}` : ""));
}

export const listVisits = (openLink) => storage.keys(`${VISIT_PREFIX}${openLink}.`).map(storage.get).filter(Boolean);

export function saveVisit(openLink, token) {
  storage.set(`${VISIT_PREFIX}${openLink}.${token}`, { token, begun: Date.now() });
}

// Delete `token` from storage, whichever open link it is stored under.
export function deleteVisit(token) {
  for (const key of storage.keys(VISIT_PREFIX)) if (key.endsWith(`.${token}`)) storage.remove(key);
  if (tabStorage.get(TAB_KEY) === token) tabStorage.remove(TAB_KEY);
  storage.set(getStateKey(token), "finished");
}

export const isFinishedHere = (token) => storage.get(getStateKey(token)) === "finished";

// Record that this browser has opened `token`, and return whether that is the first time.
// A page cannot delete a link from the browser's history list, so it must recognise one that comes from there.
export function markOpened(token) {
  if (storage.get(getStateKey(token))) return false;
  storage.set(getStateKey(token), "opened");
  return true;
}
