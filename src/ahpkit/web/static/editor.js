// The study form: the outline as the server understands it, and a draft that survives leaving the page.

import { getElement } from "./dom.js";
import { initGrid } from "./grid.js";
import { tabStorage } from "./storage.js";

const TYPING_DELAY_MS = 250;

const form = getElement("survey-form");
const outline = getElement("outline");
const draftKey = `ahpkit.draft.${form.action}`;
let controller, timer;

const getEntries = () => [...new FormData(form)].filter(([, value]) => typeof value === "string");
const saveDraft = () => tabStorage.set(draftKey, { search: location.search, values: Object.fromEntries(getEntries()) });

function restoreDraft() {
  const draft = tabStorage.get(draftKey);
  if (!draft || (form.action.endsWith("/new") && draft.search !== location.search)) return;
  for (const input of form.querySelectorAll("[name]:not([type=file])")) {
    if (["radio", "checkbox"].includes(input.type)) input.checked = draft.values[input.name] === input.value;
    else input.value = draft.values[input.name] ?? input.value;
  }
  getElement("draft-notice").hidden = false;
}

async function refreshOutline() {
  controller?.abort();
  controller = new AbortController();
  try {
    const options = { method: "POST", body: new URLSearchParams(getEntries()), signal: controller.signal };
    const response = await fetch(form.dataset.outlineUrl, options);
    outline.innerHTML = response.ok ? await response.text() : ""; // Rendered by the server, which escapes user text.
  } catch (error) {
    if (error.name !== "AbortError") outline.replaceChildren();
  }
  outline.hidden = !outline.childElementCount;
}

if ("unsaved" in form.dataset) saveDraft();
else restoreDraft();
if (getElement("known-data")) initGrid(form);
refreshOutline();

form.addEventListener("input", () => {
  saveDraft();
  clearTimeout(timer);
  timer = setTimeout(refreshOutline, TYPING_DELAY_MS);
});
form.addEventListener("submit", () => tabStorage.remove(draftKey));
getElement("discard-draft").addEventListener("click", () => {
  tabStorage.remove(draftKey);
  location.replace(location.href);
});

// On a narrow screen, the outline follows the text that it describes.
const isNarrow = matchMedia("(max-width: 56rem)");
const positionOutline = () => (isNarrow.matches ? form.querySelector("textarea").closest("label") : form).after(outline);
isNarrow.addEventListener("change", positionOutline);
positionOutline();
