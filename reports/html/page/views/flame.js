// The flame graph, with callers above their callees. Its boxes are links, so a keyboard reaches them.
import { stackOf, timeBySpot } from "page/data/samples.js";
import { currentScope } from "page/data/scope.js";
import { obtain, sum } from "page/data/sums.js";
import { href, state } from "page/state.js";
import { hashOf } from "page/ui/colours.js";
import { facts, h, legend, link } from "page/ui/dom.js";
import { duration, percent, shortName } from "page/ui/figures.js";
import { detailNotice, noSamples, searchBox, whose } from "page/ui/parts.js";
import { tooltip } from "page/ui/tooltip.js";

/**
 * @typedef {object} Box
 * @property {string} name
 * @property {boolean} isMpi
 * @property {number} total
 * @property {number} self
 * @property {Box | null} parent
 * @property {Map<string, Box>} children
 */

/** Of the width. Narrower boxes show once the graph is zoomed. */
const NARROWEST = 0.001;
const DEEPEST = 300;

/** @param {string} name @param {Box | null} parent @returns {Box} */
const newBox = (name, parent, isMpi = false) => ({ name, isMpi, total: 0, self: 0, parent, children: new Map() });

/** @param {import("page/data/scope.js").Scope} scope */
function grow(scope) {
  const root = newBox("All", null);
  for (const [spot, seconds] of timeBySpot(scope)) {
    let box = root;
    root.total += seconds;
    for (const { name, is_mpi: isMpi } of stackOf(spot.frame).reverse()) {
      box = obtain(box.children, name, () => newBox(name, box, Boolean(isMpi)));
      box.total += seconds;
    }
    box.self += seconds;
  }
  return root;
}

/** From the root down to the box. @param {Box | null} box */
function lineage(box) {
  const boxes = [];
  for (; box; box = box.parent) boxes.push(box);
  return boxes.reverse();
}

/** A short word for a name, so that the URL of a deep box is short too. @param {string} name */
const tagOf = (name) => [name, `${name}.`, `${name}..`]
  .map((text) => Math.round(hashOf(text) * 1009).toString(36)).join("");

/** @param {Box} root */
function zoomedBox(root) {
  let box = root;
  for (const tag of state("zoom")?.split(".") ?? []) {
    const child = [...box.children.values()].find(({ name }) => tagOf(name) === tag);
    if (!child) break;
    box = child;
  }
  return box;
}

/** @param {Box} zoomed @returns {Map<HTMLElement, Box>} */
function layOut(zoomed) {
  const elements = new Map(), above = lineage(zoomed);
  /** @param {Box} box @param {string} path @param {number} depth @param {number} left */
  function place(box, path, depth, left) {
    const isAbove = depth < above.length - 1, width = isAbove ? 1 : box.total / zoomed.total;
    if (width < NARROWEST || depth > above.length + DEEPEST) return;
    elements.set(h("a", {
      id: `box-${path}`,
      href: href({ zoom: path }),
      class: `box${box.isMpi ? " mpi" : ""}${isAbove ? " above" : ""}`,
      tabindex: width < 0.01 && -1,
      "data-value": box.total,
      "--left": left, "--width": width, "--depth": depth, "--shade": hashOf(box.name),
    }, h("span", {}, shortName(box.name))), box);
    const children = isAbove ? [above[depth + 1]] : [...box.children.values()].sort((a, b) => b.total - a.total);
    for (const child of children) {
      place(child, `${path}${path && "."}${tagOf(child.name)}`, depth + 1, left);
      left += child.total / zoomed.total;
    }
  }
  place(above[0], "", 0, 0);
  return elements;
}

/**
 * The time under boxes that match, each second once.
 * @param {Box} root
 * @param {(name: string) => boolean} matches
 */
function matchingTime(root, matches) {
  const open = [...root.children.values()];
  let total = 0;
  for (const box of open) {
    if (matches(box.name)) total += box.total;
    else for (const child of box.children.values()) open.push(child);
  }
  return total;
}

/** @type {import("page/views.js").View} */
export const view = {
  how: "Each box is a function, below the one that called it. The wider it is, the more CPU time was " +
    "spent in it and its callees; left to right is by size, not by time. Click a box to zoom in.",
  render(root) {
    const scope = currentScope(), all = grow(scope);
    if (!all.total) return root.append(noSamples(scope));
    const zoomed = zoomedBox(all), elements = layOut(zoomed);
    const rows = [...elements.keys()].reduce(
      (most, box) => Math.max(most, 1 + Number(box.style.getPropertyValue("--depth"))), 0);
    const graph = h("div", { class: "flame", "--rows": rows }, [...elements.keys()]);
    const status = h("span", { id: "matched", class: "muted", role: "status" });
    const search = searchBox("Highlight functions", (matches) => {
      graph.classList.toggle("searched", matches !== null);
      for (const [element, box] of elements) element.classList.toggle("match", matches?.(box.name) ?? false);
      const time = matches ? matchingTime(all, matches) : all.total;
      status.textContent = matches ? `Matches: ${duration(time)}, ${percent(time / all.total)} of all`
        : `${whose(scope)}: ${duration(time)} of CPU time`;
    });
    tooltip(graph, (_x, _y, target) => {
      const box = elements.get(target);
      return box && [h("b", {}, box.name), facts([
        ["With callees", `${duration(box.total)} (${percent(box.total / all.total)})`],
        ["Own time", `${duration(box.self)} (${percent(box.self / all.total)})`]])];
    });
    const hasMpi = sum(elements.values(), (box) => Number(box.isMpi)) > 0;
    root.append(
      h("div", { class: "controls" }, search, status,
        zoomed !== all && [link({ zoom: null }, "Zoom out"),
          link({ view: "callgraph", function: zoomed.name }, "Its callers and callees")],
        hasMpi && legend([{ key: "flame", title: "Program" }, { key: "flame-mpi", title: "MPI" }])),
      h("div", { class: "card" }, graph), detailNotice(scope, ["samples", "spots", "frames", "functions"]));
  },
};
