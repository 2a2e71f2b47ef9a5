// The owner's pages: drag-and-drop uploads, the mapping form, and live results.

import { getElement } from "./dom.js";
import { initLiveResults } from "./live_results.js";
import { storage } from "./storage.js";

storage.set("ahpkit.home", document.querySelector(".brand").pathname);
getElement("sign-out").addEventListener("submit", () => storage.remove("ahpkit.home"));

for (const form of document.querySelectorAll("[data-confirm]")) {
  form.addEventListener("submit", (event) => {
    if (!confirm(form.dataset.confirm)) event.preventDefault();
  });
}

function initDropZone(form) {
  const input = form.elements.file;
  const status = getElement("upload-status");
  const submitFiles = () => {
    if (!input.files.length) return;
    const isTooLarge = [...input.files].reduce((bytes, file) => bytes + file.size, 0) > input.dataset.maxBytes;
    status.textContent = isTooLarge ? "That is too large. The command line reads larger files." : "Reading…";
    status.hidden = false;
    if (!isTooLarge) form.submit();
  };
  input.addEventListener("change", submitFiles);
  addEventListener("pageshow", () => {
    status.hidden = true;
    form.reset();
  });
  // Listen on the window: otherwise a file dropped outside the form would replace this page.
  addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("drag-over");
  });
  addEventListener("dragleave", () => form.classList.remove("drag-over"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    form.classList.remove("drag-over");
    input.files = event.dataTransfer.files;
    submitFiles();
  });
}

// Append an empty copy of the last row to the table before the button. Inputs are named section-row-column.
function addRow(button) {
  const table = button.closest("details").querySelector("table");
  const row = table.rows[table.rows.length - 1].cloneNode(true);
  for (const input of row.querySelectorAll("[name]")) {
    input.name = input.name.replace(/-\d+-/, `-${table.rows.length - 1}-`);
    input[input.type === "checkbox" ? "checked" : "value"] = "";
  }
  table.tBodies[0].append(row);
  row.querySelector("[name]").focus();
}

for (const button of document.querySelectorAll("[data-add-row]")) button.addEventListener("click", () => addRow(button));
if (getElement("drop-zone")) initDropZone(getElement("drop-zone"));
if (getElement("results")) initLiveResults(getElement("results"), getElement("controls"));
