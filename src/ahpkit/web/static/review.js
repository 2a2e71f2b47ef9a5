// The review: one contradiction at a time, which the server finds in the judgments as they are then.

import { createAnswerButton } from "./answer-list.js";
import { sendRequest } from "./api.js";
import { getElement } from "./dom.js";
import { createName, formatNodes, gettext } from "./i18n.js";
import { formatSubject } from "./pair.js";
import { getCurrentScreen, showLoading, showScreen } from "./screens.js";
import { options, outbox, queueRequest, session, waitUntilSaved } from "./session.js";
import { findStepIndex, formatJudgment, getResponse, getTopic, isAnswered, saveResponse } from "./steps.js";

const REVIEW_TIMEOUT_MS = 120000;

// Return the next card, or null. The responses are already saved, so a failed review is skipped.
export async function fetchCard(token, resolved = []) {
  const { previewUrl } = options;
  const { questions, extremes } = previewUrl ? session.survey : {};
  const body = previewUrl ? { responses: questions.filter(isAnswered), extremes, resolved } : { resolved: resolved.at(-1) };
  const request = sendRequest(previewUrl ? `${previewUrl}.json` : "/api/review", { token, body, timeoutMs: REVIEW_TIMEOUT_MS });
  return request.then(({ card }) => card, () => null);
}

// `openStep(index, onReturn)` displays one step. `onEnd` is told whether a card was displayed.
export function runReview(openStep, onEnd) {
  const resolved = [];
  let hasShownCard = false;
  let isClosed = false;

  async function closeReview() {
    isClosed = true;
    queueRequest("/api/review/close", {});
    await waitUntilSaved();
    onEnd(hasShownCard);
  }

  async function showNextCard() {
    showLoading(gettext("Looking over your answers…"), closeReview);
    await outbox.drained;
    const card = await fetchCard(session.token, resolved);
    if (isClosed || getCurrentScreen() === "error") return;
    if (!card) return onEnd(hasShownCard);
    hasShownCard = true;
    showCard(card, openStep, () => {
      resolved.push({ comparison: card.comparison, cycle: card.cycle });
      showNextCard();
    });
  }

  getElement("end-review").onclick = closeReview;
  showNextCard();
}

// The last pair is the one in question. The pairs before it imply `card.suggested_lead`.
function showCard(card, openStep, onResolved) {
  const { comparison, cycle } = card;
  const questioned = { comparison, left: cycle[0], right: cycle.at(-1) };
  const pairs = [...cycle.slice(1).map((right, index) => ({ comparison, left: cycle[index], right })), questioned];
  const buttons = pairs.map((pair) => {
    const original = getResponse(pair);
    const onReturn = () => (getResponse(pair) === original ? showCard(card, openStep, onResolved) : onResolved());
    return createAnswerButton(pair, () => openStep(findStepIndex(pair), onReturn));
  });
  getElement("review-subject").replaceChildren(...formatSubject(getTopic(card)));
  getElement("contradiction").replaceChildren(...describeContradiction(card));
  getElement("review-answers").replaceChildren(...buttons);
  getElement("original").replaceChildren(...formatJudgment(questioned));
  getElement("suggested").replaceChildren(...formatJudgment(questioned, card.suggested_lead));
  getElement("keep").onclick = onResolved;
  getElement("accept").onclick = () => {
    saveResponse(questioned, card.suggested_lead);
    onResolved();
  };
  showScreen("review");
}

function describeContradiction(card) {
  if (card.kind === "tie") return [gettext("No order of the items fits all of these answers.")];
  if (card.kind === "strength") return [gettext("These answers agree on an order, but not on how large the differences are.")];
  const names = [...card.cycle, card.cycle[0]].map((item) => createName(getTopic(card).items[item]));
  const circle = names.flatMap((name) => [" > ", name]).slice(1);
  return formatNodes(gettext("These answers go round in a circle, so nothing comes first: {circle}."), { circle });
}
