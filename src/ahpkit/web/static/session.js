// The respondent's token and survey, and the requests that load and save them.
//
// In the API's JSON, `topics` holds the comparisons and `stamp` is a sequence number. A pair's `lead` is its
// signed grade: positive if the left item is preferred, null if skipped, and undefined if not yet answered.

import { sendRequest } from "./api.js";
import { getElement } from "./dom.js";
import { gettext } from "./i18n.js";
import { Outbox } from "./outbox.js";
import { renderRetryNotice, renderSaveStatus, showError, showLoading } from "./screens.js";
import * as visits from "./visits.js";

export const options = getElement("survey").dataset; // The owner's pages set previewUrl, or token and feedbackUrl.
export const isOwner = Boolean(options.previewUrl || options.token);
export const session = { token: isOwner ? options.token : visits.extractToken(), survey: null };

export const outbox = new Outbox({
  onChange: () => {
    renderSaveStatus(outbox);
    if (!outbox.pendingCount) dispatchEvent(new Event("outboxdrained"));
  },
  onRejection: (error) => showError(error, outbox.rejectedEntries),
});

let clockOffset = 0;

export function requestWithRetry(path, requestOptions = {}) {
  const request = sendRequest(path, { token: session.token, onRetry: renderRetryNotice, ...requestOptions });
  return request.finally(() => renderRetryNotice(null));
}

// Sequence numbers follow the server's clock, so that they also order responses from different devices.
// A request replaces a pending one with the same `target`; with null, it replaces none.
export function queueRequest(path, body, target = path) {
  const { survey, token } = session;
  const stamp = (survey.stamp = Math.max(survey.stamp + 1, Date.now() + clockOffset));
  getElement("unsaved-earlier").hidden = true;
  if (!options.previewUrl) outbox.addEntry(stamp, { path, target: target ?? stamp, token, body: { ...body, stamp } });
}

export async function waitUntilSaved() {
  showLoading(gettext("Saving your answers…"));
  await outbox.drained;
}

export async function loadSurvey() {
  const survey = await requestWithRetry(options.previewUrl ? `${options.previewUrl}.json` : "/api/survey");
  // The server does not know whether a missing worst item was skipped, so it is asked again.
  for (const extremes of Object.values(survey.extremes ?? {})) extremes.worst ??= undefined;
  session.survey = survey;
  clockOffset = survey.now - Date.now();
  document.title = getElement("title").textContent = getElement("welcome-title").textContent = survey.title;
  getElement("resume-link").value = `${location.origin}/answer#${session.token}`;
  getElement("continue-later").hidden = isOwner || Boolean(survey.finished);
}
