// Switching between the survey page's screens, and its error and save notices.

import { RequestError } from "./api.js";
import { setBackAction } from "./back-button.js";
import { getElement } from "./dom.js";
import { gettext, isTranslatable, ngettext } from "./i18n.js";
import { countResponses } from "./outbox.js";

let currentScreen;

export const getCurrentScreen = () => currentScreen;

// `onBack` is what the browser's Back button does. The error screen is final.
export function showScreen(id, onBack = null) {
  if (currentScreen === "error") return;
  currentScreen = document.body.dataset.screen = id;
  for (const section of document.querySelectorAll(".screen")) section.hidden = section.id !== id;
  setBackAction(onBack);
  getElement(id).querySelector("h1").focus({ preventScroll: true });
  scrollTo(0, 0);
}

export function showLoading(text, onSkip = null) {
  getElement("loading-text").textContent = text;
  Object.assign(getElement("skip-review"), { hidden: !onSkip, onclick: onSkip });
  showScreen("loading");
}

export function renderUnsavedCount(id, entries) {
  const count = countResponses(entries);
  getElement(id).hidden = !count;
  getElement(id).querySelector("span").textContent = ngettext("{count} answer was not saved.", "{count} answers were not saved.", count);
}

// The server's messages are in English. The catalogue has those that a respondent can expect.
const translateMessage = (message) => (isTranslatable(message) ? gettext(message) : gettext("The server could not accept that."));

export function showError(error, rejectedEntries = []) {
  if (!(error instanceof RequestError)) throw error;
  getElement("error-message").textContent = translateMessage(error.message);
  renderUnsavedCount("unsaved", rejectedEntries);
  getElement("reload").hidden = ![409, 423].includes(error.status);
  getElement("retry-notice").hidden = true;
  showScreen("error");
}

export function renderRetryNotice(retryMessage, pendingCount = 0) {
  const sentences = retryMessage ? [translateMessage(retryMessage), gettext("Trying again.")] : [];
  if (retryMessage && pendingCount) sentences.push(gettext("Keep this page open until your answers are saved."));
  Object.assign(getElement("retry-notice"), { hidden: !retryMessage, textContent: sentences.join(" ") });
}

export function renderSaveStatus({ pendingCount, rejectedEntries, retryMessage }) {
  renderRetryNotice(retryMessage, pendingCount);
  const status = pendingCount ? gettext("Saving…") : gettext("Saved");
  getElement("save-status").textContent = rejectedEntries.length || retryMessage ? gettext("Not saved") : status;
}

// Ignore the second click of a double tap, which would hit the button that has just appeared there.
getElement("survey").addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.target.closest("button:not(#back)")) event.stopPropagation();
  },
  { capture: true },
);
