"use strict";

const MAX_DISPLAYED_ALTERNATIVES = 10;
const TOLERANCE = 1e-9;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function formatPercent(share) {
  const digits = share < 1e-7 || share >= 0.01 ? 1 : (share < 1e-4 ? 2 : 1) - Math.floor(Math.log10(100 * share));
  return `${(100 * share).toFixed(digits)}%`;
}

// Each function maps the leaf criteria's weights to scores. `model.terms` comes from the method's `to_terms`.
const sumTerms = (weights, terms) => terms[0].map((_, index) => sum(weights.map((weight, leaf) => weight * terms[leaf][index])));
const SCORING_FUNCTIONS = {
  weights: (weights) => weights,
  sum(weights, { terms, totals }) {
    const total = sum(weights.map((weight, leaf) => weight * totals[leaf]));
    return sumTerms(weights, terms).map((value) => (total ? value / total : 1 / terms[0].length));
  },
  product(weights, { terms }) {
    const values = sumTerms(weights, terms).map(Math.exp);
    const total = sum(values);
    return values.map((value) => value / total);
  },
  topsis(weights, { terms }) {
    const squares = weights.map((weight) => weight ** 2);
    const [toBest, toWorst] = terms.map((distances) => sumTerms(squares, distances).map(Math.sqrt));
    return toWorst.map((distance, index) => (distance + toBest[index] ? distance / (distance + toBest[index]) : 0.5));
  },
  vikor(weights, { terms }) {
    const maxima = terms[0].map((_, index) => Math.max(...weights.map((weight, leaf) => weight * terms[leaf][index])));
    const [total, maximum] = [sumTerms(weights, terms), maxima].map((values) => {
      const [low, high] = [Math.min(...values), Math.max(...values)];
      return values.map((value) => (high - low > TOLERANCE ? (value - low) / (high - low) : 0));
    });
    return total.map((value, index) => (value + maximum[index]) / 2);
  },
  flows: (weights, { terms }) => sumTerms(weights, terms),
};

// `overrides` maps a criterion's index to the value of its slider, in the order of the last changes.
function computeLocalWeights(model, overrides) {
  const weights = [...model.weights];
  for (const parent of new Set([...overrides.keys()].map((index) => model.parents[index]))) {
    const siblings = [...weights.keys()].filter((index) => model.parents[index] === parent);
    const fixed = [...overrides.keys()].filter((index) => model.parents[index] === parent);
    const sumFixedWeights = () => sum(fixed.map((index) => overrides.get(index)));
    // Release the oldest overrides until the weights can sum to 1.
    while (fixed.length === siblings.length || sumFixedWeights() > 1 + TOLERANCE) fixed.shift();
    const free = siblings.filter((index) => !fixed.includes(index));
    const freeTotal = sum(free.map((index) => model.weights[index]));
    const remainder = Math.max(1 - sumFixedWeights(), 0);
    for (const index of free) weights[index] = remainder * (freeTotal ? model.weights[index] / freeTotal : 1 / free.length);
    for (const index of fixed) weights[index] = overrides.get(index);
  }
  return weights;
}

function solveHierarchy(model, overrides) {
  const weights = computeLocalWeights(model, overrides);
  const indicesByName = new Map(model.criteria.map((name) => [name, []]));
  model.criteria.forEach((name, index) => indicesByName.get(name).push(index));
  const cache = new Map();
  function getGlobalWeight(name) {
    if (!indicesByName.has(name)) return 1;
    if (!cache.has(name)) {
      cache.set(name, sum(indicesByName.get(name).map((index) => weights[index] * getGlobalWeight(model.parents[index]))));
    }
    return cache.get(name);
  }
  return { weights, scores: SCORING_FUNCTIONS[model.method](model.leaves.map(getGlobalWeight), model) };
}

function lookUpCurves(model, overrides) {
  const weights = [...model.weights];
  if (!overrides.size) return { weights, scores: model.scores };
  const [index, weight] = [...overrides].pop();
  const stepCount = model.curves[index].length - 1;
  const step = Math.round(weight * stepCount);
  // The other items of the comparison share the remainder, as they do in the precomputed scores.
  const previousRemainder = 1 - model.weights[index];
  for (const [sibling, parent] of model.parents.entries()) {
    if (parent !== model.parents[index]) continue;
    const share = previousRemainder > 0 ? model.weights[sibling] / previousRemainder : 1 / (model.itemCounts[index] - 1);
    weights[sibling] = share * (1 - step / stepCount);
  }
  weights[index] = step / stepCount;
  return { weights, scores: model.curves[index][step] };
}

function createElement(tag, text = "") {
  return Object.assign(document.createElement(tag), { textContent: text });
}

// `range` holds the worst and the best score, unless scores are shares.
function renderRanking(form, { alternatives: names, range }, scores) {
  const [worst, best] = range ?? [0, Math.max(...scores)];
  const lengths = scores.map((score) => (score - worst) / (best - worst || 1));
  const order = [...scores.keys()].sort((a, b) => lengths[b] - lengths[a]).slice(0, MAX_DISPLAYED_ALTERNATIVES);
  const entries = order.map((index) => {
    const [entry, label, bar] = ["li", "span", "div"].map((tag) => createElement(tag));
    label.className = "label";
    label.append(createElement("bdi", names[index]));
    bar.style.width = `${100 * lengths[index]}%`;
    entry.dataset.score = scores[index];
    entry.append(label, createElement("span", range ? scores[index].toFixed(3) : formatPercent(scores[index])), bar);
    return entry;
  });
  form.querySelector("ol").replaceChildren(...entries);
  const isTied = lengths[order[1]] >= lengths[order[0]] - TOLERANCE;
  const newStatus = createElement("p");
  newStatus.append(...(isTied ? ["First place is shared."] : [createElement("bdi", names[order[0]]), " ranks first."]));
  // A screen reader announces each replacement, so replace the status only if its text changes.
  const status = form.querySelector("[role=status]");
  if (status.textContent !== newStatus.textContent) status.replaceChildren(...newStatus.childNodes);
}

for (const form of document.querySelectorAll("form[data-model]")) {
  const model = JSON.parse(form.dataset.model);
  const overrides = new Map();
  const updateForm = () => {
    const { weights, scores } = (model.curves ? lookUpCurves : solveHierarchy)(model, overrides);
    for (const slider of form.querySelectorAll("input")) {
      const weight = weights[slider.dataset.node];
      slider.value = weight;
      slider.setAttribute("aria-valuetext", formatPercent(weight));
      slider.previousElementSibling.textContent = formatPercent(weight);
    }
    renderRanking(form, model, scores);
  };
  form.addEventListener("input", ({ target }) => {
    const index = Number(target.dataset.node);
    overrides.delete(index);
    overrides.set(index, target.valueAsNumber);
    updateForm();
  });
  form.querySelector("button").addEventListener("click", () => {
    overrides.clear();
    updateForm();
  });
  updateForm();
  form.hidden = false;
}
