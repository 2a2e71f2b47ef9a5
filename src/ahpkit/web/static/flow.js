// The order of the screens, from the first question to the thank-you screen.

import { showAnswerList } from "./answer-list.js";
import { showBackground } from "./background.js";
import { getElement } from "./dom.js";
import { showDone } from "./done.js";
import { formatText, gettext, ngettext } from "./i18n.js";
import { showStep } from "./pair.js";
import { runReview } from "./review.js";
import { getCurrentScreen, showError, showLoading, showScreen } from "./screens.js";
import { isOwner, outbox, queueRequest, requestWithRetry, session, waitUntilSaved } from "./session.js";
import { countSteps, getPairKey, getResponse, isAnswered, isBestWorst, listSteps, mergeResponses } from "./steps.js";
import { isFinishedHere } from "./visits.js";

let currentIndex = -1;

export const getCurrentIndex = () => currentIndex;
const findUnaskedIndex = () => listSteps().findIndex((step) => getResponse(step) === undefined);
const countSkipped = () => listSteps().filter((step) => !isAnswered(step)).length;
const hasJudgment = () => listSteps().some((step) => !step.pick && isAnswered(step));

// `canChange` says whether a respondent who has finished may see their responses.
export function resumeSurvey(canChange = isOwner) {
  const { survey, token } = session;
  if (survey.finished && survey.review && !isFinishedHere(token)) runReview(openStep, () => endSurvey({ canChange }));
  else if (survey.finished) endSurvey({ canChange });
  else if (survey.stamp === 0) goToStep(-1);
  else goToUnaskedStep();
}

export function goToUnaskedStep() {
  const index = findUnaskedIndex();
  goToStep(index < 0 ? listSteps().length : index);
}

// Display a step in the survey's order. The background questions are step -1.
export function goToStep(index) {
  const hasBackground = session.survey.background.length > 0;
  if (index < 0) return hasBackground ? showBackground(() => goToStep(0)) : goToStep(0);
  if (index >= listSteps().length) return session.survey.decision ? fetchMorePairs(index) : handleEndOfSteps();
  renderStep(index, () => goToStep(index + 1), index || hasBackground ? () => goToStep(index - 1) : null);
}

// Display one step out of order, and the pairs that a changed best or worst item adds.
export function openStep(index, onReturn) {
  const onNext = () => {
    const unaskedIndex = isBestWorst() ? findUnaskedIndex() : -1;
    if (unaskedIndex < 0 || unaskedIndex === index) onReturn();
    else openStep(unaskedIndex, onReturn);
  };
  renderStep(index, onNext, onReturn);
}

function renderStep(index, onNext, onBack) {
  const steps = listSteps();
  const count = countSteps();
  currentIndex = index;
  let label = isBestWorst() ? gettext("Question {number} of {count}") : gettext("Pair {number} of {count}");
  if (session.survey.decision) label = gettext("Pair {number} of at most {count}");
  getElement("progress-label").textContent = formatText(label, { number: index + 1, count });
  Object.assign(getElement("progress-bar"), { max: count, value: index });
  getElement("new-comparison").hidden = index === 0 || steps[index - 1].comparison === steps[index].comparison;
  showStep(steps[index], onNext, onBack);
}

// Deciding alone: replace the pairs that have not been displayed by the server's latest selection.
export function replaceUnaskedPairs(stored) {
  const { survey } = session;
  const retained = survey.questions.filter((question, index) => index <= currentIndex || question.lead !== undefined);
  const keys = new Set(retained.map(getPairKey));
  survey.questions = [...retained, ...stored.questions.filter((question) => !keys.has(getPairKey(question)))];
}

async function fetchMorePairs(index) {
  showLoading(gettext("Loading…"));
  await outbox.drained;
  await requestWithRetry("/api/survey").then(replaceUnaskedPairs, showError);
  if (index < listSteps().length) goToStep(index);
  else handleEndOfSteps();
}

function handleEndOfSteps() {
  if (findUnaskedIndex() >= 0 && !session.survey.decision) return goToUnaskedStep();
  if (!countSkipped()) return finishSurvey();
  showSkipped();
  dispatchEvent(new Event("endofsteps"));
}

function showSkipped() {
  getElement("skipped-count").textContent = hasJudgment()
    ? ngettext("You skipped {count} question.", "You skipped {count} questions.", countSkipped())
    : gettext("You have not answered any pair yet. Answer at least one to finish.");
  getElement("finish-anyway").hidden = getElement("nearly-done").hidden = !hasJudgment();
  getElement("nothing-answered").hidden = hasJudgment();
  showScreen("skipped", () => goToStep(listSteps().length - 1));
}

function showNextSkipped(startIndex) {
  const index = listSteps().findIndex((step, index) => index >= startIndex && !isAnswered(step));
  if (index < 0) handleEndOfSteps();
  else renderStep(index, () => showNextSkipped(index + 1), showSkipped);
}

// Take over what another tab or device has saved since this page loaded.
export function mergeStoredSurvey(stored) {
  const isInProgress = ["welcome", "background", "pair", "skipped"].includes(getCurrentScreen());
  if (stored.fingerprint !== session.survey.fingerprint || !isInProgress) return;
  if (stored.finished && !stored.review) return endSurvey();
  const skippedCount = countSkipped();
  mergeResponses(stored.questions);
  if (getCurrentScreen() === "skipped" && countSkipped() !== skippedCount) handleEndOfSteps();
}

export async function finishSurvey() {
  const { survey } = session;
  const redoIndex = getCurrentScreen() === "pair" && !listSteps()[currentIndex].pick ? currentIndex : null;
  queueRequest("/api/finish", {});
  await waitUntilSaved();
  if (getCurrentScreen() === "error") return;
  survey.finished = true;
  if (survey.review) runReview(openStep, (hasShownCard) => endSurvey({ redoIndex: hasShownCard ? null : redoIndex }));
  else endSurvey({ redoIndex });
}

// Answering the last pair finishes the survey, so allow correcting it, without displaying the old response.
function endSurvey({ canChange = isOwner, redoIndex = null } = {}) {
  const onBack = () => endSurvey({ canChange, redoIndex });
  const onFinish = () => {
    if (findUnaskedIndex() >= 0 && !session.survey.decision) goToUnaskedStep();
    else if (hasJudgment()) finishSurvey();
    else showSkipped();
  };
  if (canChange) showDone({ onChange: () => showAnswerList({ openStep, onFinish, onBack: onFinish }) });
  else showDone({ onRedo: redoIndex === null ? null : () => renderStep(redoIndex, finishSurvey, onBack) });
}

getElement("see-skipped").addEventListener("click", () => showNextSkipped(0));
getElement("finish-anyway").addEventListener("click", finishSurvey);
