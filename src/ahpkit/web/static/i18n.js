// Translation of the survey page with the study's gettext catalogue, which the server sends as JSON.

let catalog = { language: "en", messages: {} };

export const getLocale = () => (catalog.language === "en" ? "en-GB" : catalog.language);
export const isTranslatable = (message) => catalog.language === "en" || Object.hasOwn(catalog.messages, message);
export const gettext = (message) => (Object.hasOwn(catalog.messages, message) ? catalog.messages[message] : message);

// Mark `message` for extraction, by the name that gettext's tools use. It is translated where it is displayed.
export const gettext_noop = (message) => message;

// Return the plural form for `count`, with its {count} filled in.
export function ngettext(singular, plural, count) {
  const form = catalog.messages[singular]?.[new Intl.PluralRules(catalog.language).select(count)];
  return formatText(form ?? (count === 1 ? singular : plural), { count });
}

const formatValue = (value) => (typeof value === "number" ? value.toLocaleString(getLocale()) : value);

export const formatText = (template, values) => template.replace(/\{(\w+)\}/g, (_, name) => formatValue(values[name]));

// Isolate a name, which may run in the other direction than the sentence around it.
export const createName = (name) => Object.assign(document.createElement("bdi"), { textContent: name });

// Return `template` as nodes. A value is a name, or a list of nodes.
export function formatNodes(template, values) {
  return template.split(/(\{\w+\})/).flatMap((part) => {
    const name = part.slice(1, -1);
    if (part !== `{${name}}` || !Object.hasOwn(values, name)) return part;
    return Array.isArray(values[name]) ? values[name] : createName(values[name]);
  });
}

// Translate the page's own text. Call this before any of the study's text is inserted.
export function applyCatalog(newCatalog) {
  catalog = newCatalog;
  Object.assign(document.documentElement, { lang: catalog.language, dir: catalog.direction });
  for (const root of [document, ...[...document.querySelectorAll("template")].map((template) => template.content)]) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const node = walker.currentNode;
      const message = node.data.trim();
      if (message && !node.parentElement?.closest("body [lang]")) node.data = node.data.replace(message, () => gettext(message));
    }
    for (const attribute of ["aria-label", "data-copied-label"]) {
      for (const element of root.querySelectorAll(`[${attribute}]`)) {
        element.setAttribute(attribute, gettext(element.getAttribute(attribute)));
      }
    }
  }
}
