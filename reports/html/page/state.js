// What the page shows is in the URL's fragment, so that links, back and forward all work.

/** @typedef {Record<string, string | number | null | undefined>} Changes null removes a key. */

/** These narrow every view. All other keys belong to one view, and end with it. */
const SHARED = ["ranks", "from", "to"];
const changes = new EventTarget();

/** @param {string} key */
export function state(key) {
  return new URLSearchParams(location.hash.slice(1)).get(key);
}

/** @param {string} key @param {number} otherwise */
export function stateNumber(key, otherwise) {
  const number = parseFloat(state(key) ?? "");
  return Number.isFinite(number) ? number : otherwise;
}

/** The address of the present state with these changes. @param {Changes} wanted */
export function href(wanted) {
  const kept = [...new URLSearchParams(location.hash.slice(1))];
  const keys = new URLSearchParams(kept.filter(([key]) => !wanted.view || SHARED.includes(key)));
  for (const [key, value] of Object.entries(wanted)) {
    if (value === null || value === undefined || value === "") keys.delete(key);
    else keys.set(key, String(value));
  }
  return `#${keys}`;
}

/** Makes a step in the history, and draws the view anew. @param {Changes} wanted */
export function go(wanted) {
  location.hash = href(wanted);
}

/** Notes what a view has already drawn, as while typing or zooming. @param {Changes} wanted */
export function amend(wanted) {
  history.replaceState(null, "", href(wanted));
  changes.dispatchEvent(new Event("change"));
}

/**
 * After go(), amend(), or a change of colours.
 * @param {() => void} listener
 * @param {AbortSignal} [signal]
 */
export function onChange(listener, signal) {
  changes.addEventListener("change", listener, { signal });
}

addEventListener("hashchange", () => changes.dispatchEvent(new Event("change")));
