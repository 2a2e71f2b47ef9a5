// The screen for one step. For a pair, the respondent selects a side and then a grade.

import { cloneTemplate, getElement } from "./dom.js";
import { formatNodes, formatText, gettext } from "./i18n.js";
import { showScreen } from "./screens.js";
import { getResponse, getTopic, isAnswered, isBestWorst, saveResponse } from "./steps.js";

// How long the selection stays visible before the next step.
const ADVANCE_DELAY_MS = 280;
const DOUBLE_TAP_MS = 400;
const FADE_DURATION_MS = 200;
const SIGN_BY_BUTTON = { left: 1, equal: 0, right: -1 };
const BUTTON_BY_KEY = { a: "left", e: "equal", b: "right" };

let current = null;

// Return the nodes that name a comparison's criterion, and that criterion's parent if it is not the goal.
export function formatSubject({ subject, parent }) {
  const template = parent ? gettext("Thinking about {name}, part of {parent}") : gettext("Thinking about {name}");
  return formatNodes(template, { name: subject, parent });
}

// `onNext` follows a response after ADVANCE_DELAY_MS. `onBack` is null on the first step.
export function showStep(step, onNext, onBack) {
  const topic = getTopic(step);
  const side = step.pick ? null : isAnswered(step) ? Math.sign(getResponse(step)) : isBestWorst() ? 1 : null;
  current = { step, topic, side, onNext };
  getElement("subject").replaceChildren(...formatSubject(topic));
  getElement("question").textContent = step.pick ? topic.extreme_questions[step.pick] : isBestWorst() ? "" : topic.question;
  getElement("sides").hidden = Boolean(step.pick);
  getElement("right").disabled = isBestWorst();
  getElement("pair-description").textContent = "";
  if (!step.pick) renderNames(topic.items[step.left], topic.items[step.right]);
  Object.assign(getElement("back"), { disabled: !onBack, onclick: () => onBack() });
  renderSelection();
  showScreen("pair", onBack);
  fitSides();
}

function renderNames(a, b) {
  getElement("left-name").textContent = a;
  getElement("right-name").textContent = b;
  getElement("equal-name").textContent = current.topic.grades[0];
  getElement("pair-description").textContent = formatText(gettext("{a} or {b}"), { a, b });
  // Consecutive pairs look alike, so the names fade in to signal the change.
  for (const id of ["left-name", "right-name"]) getElement(id).animate({ opacity: [0, 1] }, FADE_DURATION_MS);
}

// Stack the two items if a word does not fit half the width: browsers cannot hyphenate every language.
function fitSides() {
  const sides = getElement("sides");
  sides.classList.remove("stacked");
  const overflows = [...sides.querySelectorAll(".side bdi")].some((name) => name.scrollWidth > name.clientWidth);
  sides.classList.toggle("stacked", overflows);
}

function renderSelection() {
  const { step, side, isAdvancing } = current;
  for (const [id, sign] of Object.entries(SIGN_BY_BUTTON)) getElement(id).setAttribute("aria-pressed", side === sign);
  getElement("picks").replaceChildren(...(step.pick ? createPickButtons() : []));
  getElement("grades").replaceChildren(...(side ? createGradeButtons() : []));
  getElement("grade-picker").hidden = !side;
  if (side) {
    const item = current.topic.items[side > 0 ? step.left : step.right];
    getElement("grade-heading").replaceChildren(...formatNodes(current.topic.how_much, { item }));
  }
  if (isAdvancing) return;
  // A changed side is not saved until a grade is selected, and the label must not imply that it is.
  const nextLabel = step.pick || side === Math.sign(getResponse(step)) ? gettext("Next") : gettext("Keep my old answer");
  getElement("skip").textContent = isAnswered(step) ? nextLabel : gettext("Skip");
  getElement("withdraw").hidden = !isAnswered(step);
}

function createGradeButtons() {
  const { topic, side } = current;
  return topic.grades.slice(1).map((label, index) => {
    const number = topic.numbers[index + 1];
    const button = createOption("grade", { label, number }, side * (index + 1));
    button.dataset.key = number;
    button.querySelector(".meter-fill").setAttribute("width", `${(100 * (index + 1)) / (topic.grades.length - 1)}%`);
    return button;
  });
}

function createPickButtons() {
  const { step, topic } = current;
  const excludedItem = step.pick === "worst" ? getResponse({ ...step, pick: "best" }) : null;
  return topic.items.flatMap((name, item) => (item === excludedItem ? [] : createOption("pick", { name }, item)));
}

function createOption(templateId, texts, response) {
  const button = cloneTemplate(templateId, texts);
  button.setAttribute("aria-pressed", getResponse(current.step) === response);
  button.addEventListener("click", () => selectResponse(response));
  return button;
}

function selectSide(side) {
  if (current.isAdvancing) return;
  current.side = side;
  if (side === 0 || current.topic.grades.length === 2) return selectResponse(side);
  renderSelection();
  getElement("grade-heading").focus({ preventScroll: true });
}

function selectResponse(response) {
  if (current.isAdvancing) return;
  const selection = current;
  selection.isAdvancing = true;
  saveResponse(selection.step, response);
  renderSelection();
  setTimeout(() => {
    selection.isAdvancing = false;
    if (current === selection && !getElement("pair").hidden) selection.onNext();
  }, ADVANCE_DELAY_MS);
}

// Remove the responses from the hidden screen, so that the browser's next user cannot read them.
export function clearStep() {
  for (const id of ["grades", "picks", "grade-heading"]) getElement(id).replaceChildren();
  for (const id of Object.keys(SIGN_BY_BUTTON)) getElement(id).removeAttribute("aria-pressed");
}

for (const [id, sign] of Object.entries(SIGN_BY_BUTTON)) getElement(id).addEventListener("click", () => selectSide(sign));

// Safari does not count the taps of a double tap, so Skip also pauses.
getElement("skip").addEventListener("click", ({ currentTarget: button }) => {
  if (current.isAdvancing || button.hasAttribute("aria-disabled")) return;
  button.setAttribute("aria-disabled", true);
  setTimeout(() => button.removeAttribute("aria-disabled"), DOUBLE_TAP_MS);
  if (getResponse(current.step) === undefined) saveResponse(current.step, null);
  current.onNext();
});

getElement("withdraw").addEventListener("click", () => {
  if (current.isAdvancing) return;
  saveResponse(current.step, null);
  current.side = isBestWorst() && !current.step.pick ? 1 : null;
  renderSelection();
  getElement("skip").focus();
});

addEventListener("resize", fitSides);

document.addEventListener("keydown", (event) => {
  if (getElement("pair").hidden || current.step.pick || event.target.closest("input, #feedback")) return;
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  // On a keyboard without Latin letters or digits, the key's position stands in.
  const key = (/^\w$/.test(event.key) ? event.key : event.code.replace(/^(Key|Digit)/, "")).toLowerCase();
  const gradeButton = [...getElement("grades").children].find((child) => child.dataset.key === key);
  const button = key in BUTTON_BY_KEY ? getElement(BUTTON_BY_KEY[key]) : gradeButton;
  if (button) {
    event.preventDefault();
    button.click();
  }
});
