// The first screen, where a respondent starts a visit or continues an earlier one.

import { sendRequest } from "./api.js";
import { cloneTemplate, getElement } from "./dom.js";
import { resumeSurvey } from "./flow.js";
import { formatText, getLocale, gettext, ngettext } from "./i18n.js";
import { fetchCard } from "./review.js";
import { showError, showScreen } from "./screens.js";
import { loadSurvey, requestWithRetry, session } from "./session.js";
import { isBestWorst } from "./steps.js";
import { storage } from "./storage.js";
import * as visits from "./visits.js";

const PAIRS_PER_MINUTE = 6;
const NONCE_BYTES = 18;

export const listEarlierVisits = () => visits.listVisits(visits.getOpenLink() ?? session.token);

// A stored visit may have been finished on another device, or by a request from the outbox.
export async function deleteFinishedVisits() {
  for (const { token } of listEarlierVisits()) {
    const hasEnded = await sendRequest("/api/survey", { token }).then(
      async (stored) => stored.finished && !(stored.review && (await fetchCard(token))),
      (error) => error.status === 401,
    );
    if (hasEnded) visits.deleteVisit(token);
  }
}

export function showWelcome() {
  const { survey, token } = session;
  const paragraphs = survey.introduction.split(/\n\s*\n/).filter((text) => text.trim());
  getElement("introduction").replaceChildren(...paragraphs.map((text) => cloneTemplate("paragraph", { text })));
  getElement("pairs-instructions").hidden = isBestWorst();
  getElement("best-worst-instructions").hidden = !isBestWorst();
  const minutes = Math.max(1, Math.round(survey.pairs / PAIRS_PER_MINUTE));
  getElement("duration").textContent = [
    ngettext("There is {count} pair.", "There are {count} pairs.", survey.pairs),
    ngettext("It takes about {count} minute.", "It takes about {count} minutes.", minutes),
  ].join(" ");
  const isOpenLink = !survey.questions;
  // Another respondent may have used this browser, so an earlier visit is never resumed automatically.
  const earlierVisits = isOpenLink ? listEarlierVisits() : [];
  getElement("earlier-visits").hidden = !earlierVisits.length;
  getElement("visits").replaceChildren(...earlierVisits.map(createVisitButton));
  getElement("already-finished").hidden = !(isOpenLink && storage.get(`ahpkit.finished.${token}`));
  getElement("shared-device").hidden = !isOpenLink;
  getElement("start").textContent = earlierVisits.length ? gettext("Start as someone else") : gettext("Start");
  if (isOpenLink) visits.setOpenLink(token, { inUrl: true });
  showScreen("welcome");
}

export function showReplacedLink() {
  getElement("unfinished-visits").replaceChildren(...listEarlierVisits().map(createVisitButton));
  showScreen("link-replaced");
}

function createVisitButton(visit) {
  const time = new Date(visit.begun).toLocaleString(getLocale(), { dateStyle: "medium", timeStyle: "short" });
  const button = cloneTemplate("visit", { startTime: formatText(gettext("begun {time}"), { time }) });
  button.addEventListener("click", () => enterVisit(visit.token).then(() => resumeSurvey(), showError));
  return button;
}

async function enterVisit(token) {
  visits.setOpenLink(visits.getOpenLink() ?? session.token);
  session.token = token;
  visits.setTabToken(token);
  visits.markOpened(token);
  await loadSurvey();
}

async function startSurvey() {
  if (!session.survey.questions) {
    getElement("start").disabled = true;
    const bytes = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
    const nonce = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
    const joined = await requestWithRetry("/api/join", { body: { nonce } });
    if (!getElement("is-shared-device").checked) visits.saveVisit(session.token, joined.token);
    await enterVisit(joined.token);
  }
  resumeSurvey();
}

getElement("start").addEventListener("click", () => startSurvey().catch(showError));
