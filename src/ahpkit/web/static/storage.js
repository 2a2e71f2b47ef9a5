// JSON values in Web Storage. If storage is blocked or full, the survey works but keeps nothing after closing.

function callOrNull(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

const wrapStorage = (getArea) => ({
  get: (key) => callOrNull(() => JSON.parse(getArea().getItem(key))),
  set: (key, value) => callOrNull(() => getArea().setItem(key, JSON.stringify(value))),
  remove: (key) => callOrNull(() => getArea().removeItem(key)),
  keys: (prefix) => (callOrNull(() => Object.keys(getArea())) ?? []).filter((key) => key.startsWith(prefix)).sort(),
});

export const storage = wrapStorage(() => localStorage);
export const tabStorage = wrapStorage(() => sessionStorage);
