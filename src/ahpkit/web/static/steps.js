// The survey's steps and their responses.
//
// A step is a pair, { comparison, left, right }, or in the best-worst design also { comparison, pick }, where
// `pick` is "best" or "worst". A response is undefined until it is given, and null if skipped or withdrawn.

import { formatNodes } from "./i18n.js";
import { queueRequest, session } from "./session.js";

export const getPairKey = ({ comparison, left, right }) => [comparison, Math.min(left, right), Math.max(left, right)].join();
export const getTopic = (step) => session.survey.topics[step.comparison];
export const isBestWorst = () => session.survey.design === "best-worst";
export const isAnswered = (step) => getResponse(step) != null;

// Questions by key. The same pair may be stored with its items on the other sides.
const indexes = new WeakMap();

function findQuestion(pair) {
  const { questions } = session.survey;
  if (!indexes.has(questions)) indexes.set(questions, new Map(questions.map((question) => [getPairKey(question), question])));
  return indexes.get(questions).get(getPairKey(pair));
}

export function getResponse(step) {
  if (step.pick) return session.survey.extremes[step.comparison]?.[step.pick];
  const question = findQuestion(step);
  return question?.lead && question.left !== step.left ? -question.lead : question?.lead;
}

export function listSteps() {
  const { topics, extremes, questions } = session.survey;
  if (!isBestWorst()) return questions;
  return topics.flatMap(({ items }, comparison) => {
    const picks = extremes[comparison]?.best === null || items.length === 2 ? ["best"] : ["best", "worst"];
    const pairs = questions.filter((question) => question.comparison === comparison);
    return [...picks.map((pick) => ({ comparison, pick })), ...pairs];
  });
}

// Count the steps, with the pairs that are not yet known.
export function countSteps() {
  const { topics, extremes, decision } = session.survey;
  let count = decision ? 0 : listSteps().length;
  for (const [comparison, { items }] of topics.entries()) {
    const { best, worst } = extremes[comparison] ?? {};
    if (decision) count += (items.length * (items.length - 1)) / 2;
    else if (isBestWorst() && best !== null && worst === undefined) count += 2 * items.length - 3;
  }
  return count;
}

export const findStepIndex = (pair) => listSteps().findIndex((step) => !step.pick && getPairKey(step) === getPairKey(pair));

// Save a pair's signed grade, or the index of a picked item. Null skips the step, or withdraws its response.
export function saveResponse(step, response) {
  if (step.pick) return savePick(step, response);
  const question = findQuestion(step);
  const withdraw = response === null && isAnswered(question);
  question.lead = response && question.left !== step.left ? -response : response;
  queueRequest("/api/answer", { ...question, withdraw, fingerprint: session.survey.fingerprint }, getPairKey(step));
}

function savePick({ comparison, pick }, item) {
  const { survey } = session;
  const old = survey.extremes[comparison] ?? {};
  if (old[pick] === item) return;
  const itemCount = survey.topics[comparison].items.length;
  const extremes = (survey.extremes[comparison] = { ...old, [pick]: item });
  if (pick === "best" && (item === null || item === old.worst)) extremes.worst = undefined;
  if (itemCount === 2 && item !== null) extremes.worst = 1 - item;
  const [best, worst] = [extremes.best ?? null, extremes.worst ?? null];
  const withdraw = (old.best != null && best === null) || (old.worst != null && worst === null);
  queueRequest("/api/extremes", { comparison, best, worst, withdraw, fingerprint: survey.fingerprint }, null);
  // As on the server, a judgment stays if it agrees with the new items.
  const pairs = listBestWorstPairs(itemCount, best, worst).map(([left, right]) => {
    const lead = getResponse({ comparison, left, right });
    return { comparison, left, right, lead: lead < 0 ? undefined : lead };
  });
  survey.questions = [...survey.questions.filter((question) => question.comparison !== comparison), ...pairs];
}

function listBestWorstPairs(itemCount, best, worst) {
  if (best === null || worst === null) return [];
  const others = [...Array(itemCount).keys()].filter((item) => item !== best && item !== worst);
  return [[best, worst], ...others.map((item) => [best, item]), ...others.map((item) => [item, worst])];
}

// Take over the judgments that another tab or device has saved, for pairs that have none here.
export function mergeResponses(storedQuestions) {
  for (const stored of storedQuestions.filter((question) => question.lead != null)) {
    const question = findQuestion(stored);
    if (question?.left === stored.left) question.lead ??= stored.lead;
  }
}

// Return the nodes of a sentence that states a pair's signed grade.
export function formatJudgment(pair, signedGrade = getResponse(pair)) {
  const { items, judgments } = getTopic(pair);
  const [a, b] = signedGrade < 0 ? [pair.right, pair.left] : [pair.left, pair.right];
  return formatNodes(judgments[Math.abs(signedGrade)], { a: items[a], b: items[b] });
}
