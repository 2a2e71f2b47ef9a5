// DOM helpers for all pages. User text is set with textContent, never as HTML.

export const getElement = (id) => document.getElementById(id);

export function cloneTemplate(id, texts = {}) {
  const element = getElement(id).content.firstElementChild.cloneNode(true);
  for (const [slot, text] of Object.entries(texts)) {
    element.querySelector(`[data-slot="${slot}"]`).textContent = text;
  }
  return element;
}

// A button with data-copy copies the input that has that ID.
document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-copy]");
  if (!button) return;
  const field = getElement(button.dataset.copy);
  field.select();
  // The clipboard API exists only under HTTPS and on loopback.
  await (navigator.clipboard?.writeText(field.value) ?? document.execCommand("copy"));
  const label = (button.dataset.label ??= button.textContent);
  button.textContent = button.dataset.copiedLabel ?? "Copied";
  setTimeout(() => (button.textContent = label), 1500);
});
