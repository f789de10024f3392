// One function, with those that call it and those that it calls. Functions of one name are one here.
import { stackOf, timeBySpot } from "page/data/samples.js";
import { currentScope } from "page/data/scope.js";
import { greatest, sum } from "page/data/sums.js";
import { state } from "page/state.js";
import { card, h, link, notice } from "page/ui/dom.js";
import { duration, percent } from "page/ui/figures.js";
import { detailNotice, functionColumn, noSamples, sourceLink, whose } from "page/ui/parts.js";
import { figureColumn, shareColumn, table } from "page/ui/table.js";

/** @typedef {Map<import("page/data/samples.js").Spot, number>} Times */

/** @param {Map<string, number>} times @param {Iterable<string | undefined>} names @param {number} seconds */
function addOnce(times, names, seconds) {
  for (const name of new Set(names)) {
    if (name !== undefined) times.set(name, (times.get(name) ?? 0) + seconds);
  }
}

/** @param {Times} times @param {string} name */
function neighbours(times, name) {
  const found = { total: 0, callers: new Map(), callees: new Map() };
  for (const [spot, seconds] of times) {
    const stack = stackOf(spot.frame).map((func) => func.name);
    const places = [...stack.keys()].filter((place) => stack[place] === name);
    if (places.length) found.total += seconds;
    addOnce(found.callers, places.map((place) => stack[place + 1]), seconds);
    addOnce(found.callees, places.map((place) => stack[place - 1]), seconds);
  }
  return found;
}

/** @param {Times} times */
function heaviest(times) {
  /** @type {Map<string, number>} */
  const own = new Map();
  for (const [{ frame }, seconds] of times) addOnce(own, [frame.func.name], frame.func.is_mpi ? 0 : seconds);
  return greatest(own, ([, seconds]) => seconds)?.[0] ?? "";
}

/** @param {string} id @param {Map<string, number>} times @param {number} total @param {string} none */
function arcs(id, times, total, none) {
  if (!times.size) return h("p", { class: "muted" }, none);
  return table({
    id,
    rows: [...times],
    sort: "-time",
    limit: 25,
    columns: [
      functionColumn(([name]) => name),
      shareColumn(([, time]) => time / total, () => "compute"),
      figureColumn("time", "Time", ([, time]) => time, duration),
    ],
  });
}

/** @type {import("page/views.js").View} */
export const view = {
  how: "A function's CPU time, divided among those that called it and among those that it called. " +
    "Click a name to walk up or down the calls.",
  render(root) {
    const scope = currentScope(), times = timeBySpot(scope);
    if (!times.size) return root.append(noSamples(scope));
    const name = state("function") ?? heaviest(times);
    const { total, callers, callees } = neighbours(times, name);
    if (!total) {
      return root.append(notice(`No sample of these ranks and this time has ${name}. `,
        link({ view: "flat" }, "See those that do")));
    }
    const own = [...times].filter(([spot]) => spot.frame.func.name === name);
    const hottest = greatest(own.filter(([spot]) => spot.file), ([, seconds]) => seconds)?.[0];
    const share = percent(total / sum(times.values(), (seconds) => seconds));
    root.append(
      card("Called by", arcs("callers", callers, total, "Nothing: its stacks start here.")),
      h("section", { class: "card chosen" }, h("h2", { id: "function" }, name),
        h("p", {}, `${whose(scope)}: `, h("b", {}, duration(total)),
          ` with its callees (${share} of all CPU time), of which `,
          h("b", {}, duration(sum(own, ([, seconds]) => seconds))), " is its own."),
        h("p", { class: "links" }, link({ view: "flame", find: name }, "Show in the flame graph"),
          sourceLink(hottest?.file, hottest?.line), link({ view: "flat" }, "Choose another function"))),
      card("Calls", arcs("callees", callees, total, "Nothing that a sample caught.")),
      detailNotice(scope, ["samples", "spots", "frames", "functions"]));
  },
};
