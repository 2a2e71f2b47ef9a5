// The thank-you screen, which ends a visit.

import { getElement } from "./dom.js";
import { clearStep } from "./pair.js";
import { getCurrentScreen, showScreen } from "./screens.js";
import { isOwner, session } from "./session.js";
import { storage } from "./storage.js";
import * as visits from "./visits.js";

// How long the last pair can be answered again.
const REDO_TIMEOUT_MS = 30000;

let redoTimer;

// Without `onChange`, the responses are removed from the page. `onRedo` is offered for REDO_TIMEOUT_MS.
export function showDone({ onChange = null, onRedo = null } = {}) {
  if (getCurrentScreen() === "error") return;
  Object.assign(session.survey, { finished: true, review: false });
  const openLink = visits.getOpenLink();
  if (openLink) storage.set(`ahpkit.finished.${openLink}`, true);
  if (!isOwner) visits.deleteVisit(session.token);
  if (!onChange) clearResponses();
  getElement("continue-later").hidden = true;
  getElement("next-respondent").hidden = !openLink;
  Object.assign(getElement("change"), { hidden: !onChange, onclick: onChange });
  Object.assign(getElement("redo"), { hidden: !onRedo, onclick: onRedo });
  clearTimeout(redoTimer);
  redoTimer = setTimeout(() => (getElement("redo").hidden = true), REDO_TIMEOUT_MS);
  showScreen("done");
}

// Remove the responses from hidden elements too, so that the browser's next user cannot read them.
function clearResponses() {
  const ids = ["fields", "answer-groups", "contradiction", "review-answers", "original", "suggested"];
  for (const id of ids) getElement(id).replaceChildren();
  clearStep();
  for (const question of session.survey.questions) delete question.lead;
  session.survey.background = [];
  getElement("resume-link").value = "";
}
