// The one tooltip.
import { h } from "page/ui/dom.js";

/** @typedef {import("page/ui/dom.js").Child} Child */

const tip = document.body.appendChild(h("div", { class: "tooltip", role: "tooltip", hidden: true }));
const GAP = 14;

export function hideTip() {
  tip.hidden = true;
}

/** At a point of the window. @param {number} x @param {number} y @param {Child} content */
export function showTip(x, y, content) {
  tip.replaceChildren(h("div", {}, content));
  tip.hidden = false;
  const { width, height } = tip.getBoundingClientRect();
  tip.style.left = `${Math.max(x + GAP + width > innerWidth ? x - GAP - width : x + GAP, 0)}px`;
  tip.style.top = `${Math.max(y + GAP + height > innerHeight ? y - GAP - height : y + GAP, 0)}px`;
}

/**
 * describe gets a point within the element and what lies there, and gives null for no tooltip.
 * @param {HTMLElement} element @param {(x: number, y: number, target: HTMLElement) => Child} describe
 */
export function tooltip(element, describe) {
  /** @param {number} x @param {number} y @param {EventTarget | null} target */
  const update = (x, y, target) => {
    const box = element.getBoundingClientRect();
    const content = target instanceof HTMLElement && describe(x - box.left, y - box.top, target);
    if (content) showTip(x, y, content);
    else hideTip();
  };
  element.addEventListener("pointermove", (event) => update(event.clientX, event.clientY, event.target));
  element.addEventListener("focusin", ({ target }) => {
    if (target === element || !(target instanceof HTMLElement) || !target.matches(":focus-visible")) return;
    const box = target.getBoundingClientRect();
    update(box.left, box.bottom, target);
  });
  element.addEventListener("pointerleave", hideTip);
  element.addEventListener("focusout", hideTip);
}

addEventListener("hashchange", hideTip);
addEventListener("keydown", (event) => event.key === "Escape" && hideTip());
