// "Change my answers": every response in a list, from which the respondent opens one step at a time.

import { showBackground } from "./background.js";
import { cloneTemplate, getElement } from "./dom.js";
import { createName, formatNodes, gettext } from "./i18n.js";
import { formatSubject } from "./pair.js";
import { showScreen } from "./screens.js";
import { session } from "./session.js";
import { formatJudgment, getResponse, getTopic, isAnswered, listSteps } from "./steps.js";

// `openStep(index, onReturn)` displays one step. `focusIndex` is the step from which the respondent returns.
export function showAnswerList(actions, focusIndex = null) {
  const { openStep, onFinish, onBack } = actions;
  const sections = session.survey.topics.map((topic) => {
    const section = cloneTemplate("answer-group");
    section.querySelector("h2").append(...formatSubject(topic));
    return section;
  });
  const buttons = listSteps().map((step, index) => {
    if (session.survey.decision && getResponse(step) === undefined) return null;
    const button = createAnswerButton(step, () => openStep(index, () => showAnswerList(actions, index)));
    sections[step.comparison].querySelector("div").append(button);
    return button;
  });
  getElement("answer-groups").replaceChildren(...sections.filter((section) => section.querySelector("button")));
  const onReturn = () => showAnswerList(actions);
  getElement("edit-background").hidden = !session.survey.background.length;
  getElement("edit-background").onclick = () => showBackground(onReturn, onReturn);
  getElement("end-answers").onclick = onFinish;
  showScreen("answers", onBack);
  buttons[focusIndex]?.focus();
}

// Return a button that states the response to `step`.
export function createAnswerButton(step, onClick) {
  const { items, extreme_questions: questions } = getTopic(step);
  const button = cloneTemplate("answer");
  const text = button.querySelector("span");
  if (step.pick) text.append(questions[step.pick], " ", isAnswered(step) ? createName(items[getResponse(step)]) : "");
  else if (isAnswered(step)) text.append(...formatJudgment(step));
  else text.append(...formatNodes(gettext("{a} or {b}"), { a: items[step.left], b: items[step.right] }));
  button.querySelector("small").textContent = isAnswered(step) ? gettext("Change") : gettext("No answer");
  button.addEventListener("click", onClick);
  return button;
}
