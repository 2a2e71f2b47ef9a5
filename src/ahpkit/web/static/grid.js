// The grid of known data. Its state is the JSON of `KnownData`, in the form's hidden input.

import { cloneTemplate, getElement } from "./dom.js";

const MIN_ROW_COUNT = 3;
// A spreadsheet quotes a copied cell that holds a tab or a line break, and doubles its quotation marks.
const CELL = /(?:"((?:[^"]|"")*)"(?=[\t\n])|([^\t\n]*))([\t\n])/g;

function parseClipboard(text) {
  const rows = [[]];
  for (const [, quoted, plain, separator] of `${text.replaceAll(/\r\n?/g, "\n").replace(/\n+$/, "")}\n`.matchAll(CELL)) {
    rows.at(-1).push((quoted?.replaceAll('""', '"') ?? plain).replaceAll(/\s+/g, " ").trim());
    if (separator === "\n") rows.push([]);
  }
  return rows.slice(0, -1);
}

export function initGrid(form) {
  const { known_data: stateInput, alternatives } = form.elements;
  const [section, table] = [getElement("known-data"), getElement("grid")];
  let state = JSON.parse(stateInput.value || "null");

  function save() {
    stateInput.value = state ? JSON.stringify(state) : "";
    stateInput.dispatchEvent(new Event("input", { bubbles: true }));
  }

  // Row 0 holds the headings, and column 0 the alternatives' names.
  function setCell(row, column, text) {
    while (state.columns.length < column) state.columns.push({ name: "" });
    while (state.rows.length < row) state.rows.push([]);
    if (row === 0 && column > 0) state.columns[column - 1].name = text;
    if (row === 0) return;
    const cells = state.rows[row - 1];
    while (cells.length < column) cells.push("");
    cells[column] = text;
  }

  function pasteCells(event, row, column) {
    const rows = parseClipboard(event.clipboardData.getData("text/plain"));
    if (rows.length === 1 && rows[0].length === 1) return;
    event.preventDefault();
    // Cells pasted beside the first name begin with headings if their first row has no digit, but later ones do.
    const hasDigit = (cells) => /\d/.test(cells.slice(1).join(""));
    const firstRow = row === 1 && column === 0 && !hasDigit(rows[0]) && rows.some(hasDigit) ? 0 : row;
    rows.forEach((cells, i) => cells.forEach((text, j) => setCell(firstRow + i, column + j, text)));
    update();
    table.rows[row].cells[column].firstChild.focus();
  }

  function createInput(row, column, value) {
    const input = Object.assign(document.createElement("input"), { value, dir: "auto" });
    input.ariaLabel = row === 0 ? `Heading of column ${column}` : column === 0 ? `Alternative ${row}` : `Row ${row}, column ${column}`;
    if (row === 0) input.placeholder = column === 0 ? "Alternative" : "Criterion";
    if (row === 0 && column === 0) Object.assign(input, { readOnly: true, ariaLabel: "First cell, for pasting" });
    input.addEventListener("paste", (event) => pasteCells(event, row, column));
    input.addEventListener("input", () => {
      setCell(row, column, input.value);
      if (row === 0) renderSettings();
      save();
    });
    return input;
  }

  function renderSettings() {
    getElement("column-settings").replaceChildren(
      ...state.columns.filter((column) => column.name.trim()).map((column) => {
        const element = cloneTemplate("column-template", { name: column.name });
        const showApplicableFields = () => {
          for (const field of element.querySelectorAll("[data-uses]")) field.hidden = !field.dataset.uses.split(" ").includes(column.use);
          if (column.use === "constraint" || column.min || column.max || column.equals) element.querySelector("details").open = true;
        };
        for (const input of element.querySelectorAll("[data-field]")) {
          input.value = column[input.dataset.field] ?? input.value;
          input.addEventListener("input", () => {
            column[input.dataset.field] = input.value;
            showApplicableFields();
            save();
          });
        }
        showApplicableFields();
        return element;
      }),
    );
  }

  function render() {
    section.hidden = !state;
    getElement("alternatives").hidden = Boolean(state);
    if (!state) return;
    table.replaceChildren();
    const headings = ["", ...state.columns.map((column) => column.name)];
    [headings, ...state.rows].forEach((cells, row) => {
      const tableRow = table.insertRow();
      headings.forEach((_, column) => tableRow.insertCell().append(createInput(row, column, cells[column] ?? "")));
    });
    getElement("blanks").value = state.blanks ?? "";
    renderSettings();
  }

  function update() {
    render();
    save();
  }

  const actions = {
    "open-grid": () => {
      const names = alternatives.value.split("\n").map((line) => line.trim().replace(/^(?:[-*•]|\d+[.)])\s+/, "")).filter(Boolean);
      state = { columns: [{ name: "" }], rows: names.map((name) => [name]) };
      while (state.rows.length < MIN_ROW_COUNT) state.rows.push([]);
    },
    "add-row": () => state.rows.push([]),
    "add-column": () => state.columns.push({ name: "" }),
    "close-grid": () => {
      if (state.rows.some((cells) => cells.slice(1).some(Boolean)) && !confirm("Remove the known data? The alternatives stay.")) return;
      alternatives.value = state.rows.map((cells) => cells[0]).filter(Boolean).join("\n");
      state = null;
    },
  };
  for (const [id, action] of Object.entries(actions)) {
    getElement(id).addEventListener("click", () => {
      action();
      update();
      if (id === "open-grid") table.querySelector("input").focus();
    });
  }
  getElement("blanks").addEventListener("input", ({ target }) => {
    state.blanks = target.value;
    save();
  });
  render();
}
