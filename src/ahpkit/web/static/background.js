// The screen with the questions about the respondent.

import { cloneTemplate, getElement } from "./dom.js";
import { showScreen } from "./screens.js";
import { outbox, queueRequest, session } from "./session.js";

let editedResponses = {};

export function showBackground(onNext, onBack = null) {
  getElement("fields").replaceChildren(...session.survey.background.map(createField));
  getElement("background-form").onsubmit = (event) => {
    event.preventDefault();
    onNext();
  };
  showScreen("background", onBack);
}

function createField(question) {
  const field = cloneTemplate(question.choices.length ? "select-field" : "text-field", { text: question.text });
  const input = field.querySelector("select, input");
  for (const choice of question.choices) input.append(new Option(choice, choice));
  input.value = question.answer;
  input.addEventListener("input", () => {
    // Only the edits not yet saved are sent: another device may have filled in the other fields.
    if (!outbox.pendingCount) editedResponses = {};
    editedResponses = { ...editedResponses, [question.text]: input.value };
    question.answer = input.value;
    queueRequest("/api/background", { answers: editedResponses });
  });
  return field;
}
