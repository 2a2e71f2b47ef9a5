// The survey page's start-up and life cycle. The link's token is in the URL fragment, which browsers do not send.

import { sendRequest } from "./api.js";
import { startFeedback } from "./decide.js";
import { getElement } from "./dom.js";
import { mergeStoredSurvey, resumeSurvey } from "./flow.js";
import { applyCatalog } from "./i18n.js";
import { renderUnsavedCount, showError, showScreen } from "./screens.js";
import { isOwner, loadSurvey, options, outbox, requestWithRetry, session } from "./session.js";
import * as visits from "./visits.js";
import { deleteFinishedVisits, listEarlierVisits, showReplacedLink, showWelcome } from "./welcome.js";

async function syncVisit() {
  if (isOwner || !session.survey?.questions || session.survey.finished) return;
  await outbox.drained;
  const stored = await sendRequest("/api/survey", { token: session.token }).catch(() => null);
  if (stored) mergeStoredSurvey(stored);
}

function reloadWithoutVisit() {
  visits.setTabToken(null);
  location.reload();
}

getElement("reload").addEventListener("click", () => location.reload());
getElement("next-respondent").addEventListener("click", reloadWithoutVisit);
// Opening a link in the same tab changes only the fragment.
addEventListener("hashchange", reloadWithoutVisit);
addEventListener("pageshow", (event) => {
  if (event.persisted) reloadWithoutVisit();
});
addEventListener("beforeunload", (event) => {
  if (outbox.pendingCount) event.preventDefault();
});
addEventListener("pagehide", () => outbox.flush());
addEventListener("endofsteps", syncVisit);
addEventListener("storage", (event) => {
  if (event.newValue === '"finished"') syncVisit();
});
// A phone may discard a hidden page without firing `pagehide`.
document.addEventListener("visibilitychange", () => (document.hidden ? outbox.flush() : syncVisit()));

async function initPage() {
  // If the open link was replaced, only an earlier visit's token identifies the study and its language.
  const token = listEarlierVisits()[0]?.token ?? session.token;
  applyCatalog(await requestWithRetry(options.previewUrl ? `${options.previewUrl}/messages` : "/api/messages", { token }));
  const rejectedEntries = options.previewUrl ? [] : await outbox.sendStoredEntries();
  const tokens = [session.token, ...listEarlierVisits().map((visit) => visit.token)];
  renderUnsavedCount("unsaved-earlier", rejectedEntries.filter((entry) => tokens.includes(entry.token)));
  getElement("save-status").textContent = "";
  if (!isOwner && !session.token) return showScreen("no-link");
  await deleteFinishedVisits();
  await loadSurvey();
  const { survey } = session;
  if (options.feedbackUrl) startFeedback();
  const canChange = isOwner || Boolean(survey.questions && visits.markOpened(session.token));
  const hasJoined = survey.questions && visits.getOpenLink();
  if (survey.finished || options.token || survey.stamp || hasJoined) resumeSurvey(canChange);
  else showWelcome();
}

initPage().catch((error) => (error.status === 401 && listEarlierVisits().length ? showReplacedLink() : showError(error)));
