// Deciding alone: the weights so far, the likely winner, and the next adaptive pairs. The owner reads English.

import { sendRequest } from "./api.js";
import { getElement } from "./dom.js";
import { finishSurvey, getCurrentIndex, goToStep, goToUnaskedStep, openStep, replaceUnaskedPairs, resumeSurvey } from "./flow.js";
import { formatNodes } from "./i18n.js";
import { getCurrentScreen } from "./screens.js";
import { options, session } from "./session.js";
import { countSteps, findStepIndex, getResponse, listSteps, saveResponse } from "./steps.js";

const MAX_DISPLAYED_PERCENT = 99; // The model behind the probability does not support certainty.

let latestRequestId = 0;

export function startFeedback() {
  addEventListener("outboxdrained", updateFeedback);
  getElement("feedback").addEventListener("click", handleSuggestion);
  getElement("stop").addEventListener("click", finishSurvey);
  getElement("answer-more").addEventListener("click", goToUnaskedStep);
  renderDecision();
  updateWeights(++latestRequestId);
}

async function updateFeedback() {
  const requestId = ++latestRequestId;
  const stored = session.survey.decision && (await sendRequest("/api/survey", { token: session.token }).catch(() => null));
  if (requestId !== latestRequestId) return;
  if (stored?.fingerprint === session.survey.fingerprint) {
    session.survey.decision = stored.decision;
    replaceUnaskedPairs(stored);
    renderDecision();
  }
  updateWeights(requestId);
}

async function updateWeights(requestId) {
  const response = await fetch(options.feedbackUrl).catch(() => null);
  const html = response?.ok ? await response.text() : null;
  if (requestId !== latestRequestId) return;
  if (html === null) getElement("feedback").textContent = "The weights could not be updated.";
  else getElement("feedback").innerHTML = html; // Rendered by the server, which escapes user text.
}

function renderDecision() {
  const { connected, winner, probability, settled } = session.survey.decision ?? {};
  if (!session.survey.decision) return;
  let text = connected ? "Your answers link all the items. More answers make the weights more precise." : "";
  if (winner !== undefined) {
    const percent = Math.min(Math.round(100 * probability), MAX_DISPLAYED_PERCENT);
    const advice = settled ? "Further answers are unlikely to change that." : "Further answers could change that.";
    text = `{winner} leads so far, with a probability of ${percent}% of being best. ${advice}`;
  }
  getElement("decision").hidden = !text;
  getElement("decision-text").replaceChildren(...formatNodes(text, { winner }));
  getElement("stop").classList.toggle("primary", Boolean(settled));
  getElement("answer-more").hidden = listSteps().filter((step) => getResponse(step) !== undefined).length >= countSteps();
}

function handleSuggestion(event) {
  const button = event.target.closest("[data-suggestion]");
  if (!button) return;
  const suggestion = JSON.parse(button.dataset.suggestion);
  if (!("accept" in button.dataset)) return openStep(findStepIndex(suggestion), () => resumeSurvey());
  saveResponse(suggestion, suggestion.suggested_lead);
  if (getCurrentScreen() === "pair") goToStep(getCurrentIndex());
}
