// Builds elements. A string can only ever become text, so no name in a profile can become markup.
import { href } from "page/state.js";

/**
 * @typedef {Node | string | number | null | undefined | false} Leaf
 * @typedef {Leaf | Leaf[]} Child
 * @typedef {Record<string, string | number | boolean | null | undefined>} Attributes
 */

/**
 * Spells out characters that are invisible or that reorder their neighbours.
 * @param {string} text
 */
export function plain(text) {
  return text.replace(/(?!\t)[\p{Cc}\p{Bidi_Control}\u200b\u2028\u2029\ufeff]/gu, (character) => (
    `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`));
}

/**
 * An attribute whose name starts with "--" is a CSS variable. null and false leave one out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else element.setAttribute(name, name === "title" ? plain(String(value)) : String(value));
  }
  for (const child of children.flat()) {
    if (child instanceof Node) element.append(child);
    else if (child || child === 0) element.append(plain(String(child)));
  }
  return element;
}

/** @param {import("page/state.js").Changes} changes @param {...Child} children */
export const link = (changes, ...children) => h("a", { href: href(changes) }, ...children);

/** @param {string} id @param {string} label @param {() => void} action */
export function button(id, label, action) {
  const element = h("button", { id, type: "button" }, label);
  element.addEventListener("click", action);
  return element;
}

/**
 * Something that the reader should know of what is, or is not, shown.
 * @param {...Child} children
 */
export const notice = (...children) => h("p", { class: "notice" }, ...children);

/** @param {string} title @param {...Child} children */
export const card = (title, ...children) => (
  h("section", { class: "card" }, h("h2", {}, title), ...children));

/**
 * A bar behind a figure.
 * @param {number} share
 * @param {string} colour
 * @param {...Child} children
 */
export const meter = (share, colour, ...children) => h("span", {
  class: "meter", "--share": Math.min(share, 1) || 0, "--colour": `var(--${colour})`,
}, ...children);

/** @param {{key: string, title: string}[]} items Each key is a colour's name. */
export const legend = (items) => h("span", { class: "legend" }, items.map(({ key, title }) => (
  h("span", { class: "key", "--colour": `var(--${key})` }, title))));

/** Pairs of a term and its description. @param {([string, Child] | false)[]} pairs */
export const facts = (pairs) => h("dl", {}, pairs.flatMap((pair) => (
  pair ? [h("dt", {}, pair[0]), h("dd", {}, pair[1])] : [])));
