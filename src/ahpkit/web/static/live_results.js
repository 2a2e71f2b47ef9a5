// A fragment that follows its form of controls, and that is polled for changes if it has an etag.

import { getElement } from "./dom.js";

const POLL_INTERVAL_MS = 2000;
const TYPING_DELAY_MS = 500;

export function initLiveResults(results, form) {
  let query = location.search;
  let controller, timer;

  function replaceContent(html) {
    const focusedId = results.querySelector(":focus")?.closest("[id]").id;
    const expandedIds = [...results.querySelectorAll("details[id][open]")].map((details) => details.id);
    results.innerHTML = html; // Rendered by the server, which escapes user text.
    for (const id of expandedIds) getElement(id)?.setAttribute("open", "");
    (getElement(focusedId)?.querySelector("summary") ?? getElement(focusedId))?.focus({ preventScroll: true });
  }

  async function refresh() {
    const { signal } = (controller = new AbortController());
    const etag = results.inert ? undefined : results.firstElementChild.dataset.etag;
    let hasFailed = false;
    try {
      if (!etag || !document.hidden) {
        const response = await fetch(`${results.dataset.url}${query}${etag ? `${query ? "&" : "?"}seen=${etag}` : ""}`, { signal });
        if ([401, 404].includes(response.status)) return location.reload();
        if (!response.ok) throw new Error(response.statusText);
        if (response.status !== 204) {
          const html = await response.text();
          results.inert = false;
          replaceContent(html);
        }
      }
    } catch {
      if (signal.aborted) return;
      hasFailed = true;
    }
    getElement("stale").hidden = !hasFailed;
    if (hasFailed || results.firstElementChild.dataset.etag) timer = setTimeout(refresh, POLL_INTERVAL_MS);
  }

  // An option of one aggregation is neither shown nor sent with another.
  function showApplicableControls() {
    for (const field of form.querySelectorAll("[data-aggregations]")) {
      field.hidden = !field.dataset.aggregations.split(" ").includes(form.elements.aggregate.value);
      field.querySelector("[name]").disabled = field.hidden;
    }
  }

  function applyControls(delayMs) {
    showApplicableControls();
    const entries = [...new FormData(form)].filter(([name, value]) => value && value !== form.elements[name].dataset?.default);
    const newQuery = entries.length ? `?${new URLSearchParams(entries)}` : "";
    if (newQuery === query) return;
    query = newQuery;
    history.replaceState(null, "", location.pathname + query);
    for (const link of document.querySelectorAll(".tabs a, .heading a")) link.search = query;
    // The old numbers and download links no longer match the controls.
    results.inert = true;
    controller.abort();
    clearTimeout(timer);
    timer = setTimeout(refresh, delayMs);
  }

  // Listen on the document: the fragment can hold controls of the form.
  document.addEventListener("input", ({ target }) => {
    if (target.form === form) applyControls(target.type === "text" ? TYPING_DELAY_MS : 0);
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  showApplicableControls();
  refresh();
}
