// How large the transfers of the MPI calls were.
import { records } from "page/data/blocks.js";
import { run } from "page/data/run.js";
import { currentScope } from "page/data/scope.js";
import { sites } from "page/data/sites.js";
import { greatest, obtain, sum } from "page/data/sums.js";
import { go, state } from "page/state.js";
import { withAxes } from "page/ui/cells.js";
import { chosen, menu, stackChart } from "page/ui/charts.js";
import { card, facts, h, legend, link, notice } from "page/ui/dom.js";
import { amount, bytes, count, counted, percent } from "page/ui/figures.js";
import { callSite, wholeRunNotice } from "page/ui/parts.js";
import { figureColumn, shareColumn, table } from "page/ui/table.js";

/** @typedef {{band: number, function: string, site: string, min_bytes: number, calls: number}} Row */

const COLOURS = 8;
/** @type {Row[]} */
const sizes = await records("sizes");
const siteNamed = new Map(sites.map((site) => [`${site.function} ${site.site}`, site]));

/** 0 for no bytes, and then one for each power of two. @param {number} size */
const classOf = (size) => (size ? Math.round(Math.log2(size)) + 1 : 0);
/** @param {number} index */
const leastIn = (index) => Math.floor(2 ** (index - 1));
/** @param {number} size */
const round = (size) => bytes(size).replace(/\.0+ /, " ");
/** @param {number} index */
const rangeName = (index) => (index ? `${round(leastIn(index))} to under ${round(leastIn(index + 1))}` : "0 B");

/** Calls by some key, the most first. @template K @param {Row[]} rows @param {(row: Row) => K} keyOf */
function callsBy(rows, keyOf) {
  /** @type {Map<K, number>} */
  const calls = new Map();
  for (const row of rows) calls.set(keyOf(row), (calls.get(keyOf(row)) ?? 0) + row.calls);
  return new Map([...calls].sort((a, b) => b[1] - a[1]));
}

/** @param {Row[]} rows @param {AbortSignal} signal */
function histogram(rows, signal) {
  const names = [...callsBy(rows, (row) => row.function).keys()];
  const layers = names.length > COLOURS ? [...names.slice(0, COLOURS - 1), "Other calls"] : names;
  const length = Math.max(rows.reduce((last, row) => Math.max(last, classOf(row.min_bytes)), 0) + 2, 12);
  const stacks = Array.from({ length }, () => layers.map(() => 0)), all = sum(rows, (row) => row.calls);
  for (const row of rows) {
    stacks[classOf(row.min_bytes)][Math.min(names.indexOf(row.function), COLOURS - 1)] += row.calls;
  }
  const keys = layers.map((title, layer) => ({ key: `series-${layer}`, title }));
  const chart = stackChart({
    id: "histogram", label: "Transfers by size", height: 280, signal, show: amount,
    bottom: (plot) => plot.nameColumns((index) => round(leastIn(index))),
    describe: (index) => [h("b", {}, `${rangeName(index)}: ${percent(sum(stacks[index], Number) / all)}`),
      facts(layers.map((name, layer) => stacks[index][layer] > 0 && [name, count(stacks[index][layer])]))],
    choose: ({ left, right }) => go({ sizes: `${leastIn(left)}-${leastIn(right + 1) - 1}` }),
  }, keys.map(({ key }) => key), stacks);
  return { keys, element: withAxes("Transfers", "Size: from this, to under twice this", chart.element) };
}

/** @param {Row[]} rows */
function siteTable(rows) {
  /** @type {Map<string, Row[]>} */
  const bySite = new Map();
  for (const row of rows) obtain(bySite, `${row.function} ${row.site}`, () => []).push(row);
  const all = sum(rows, (row) => row.calls);
  return table({
    id: "sites", sort: "-calls", limit: 20,
    rows: [...bySite].map(([name, own]) => ({
      name,
      calls: sum(own, (row) => row.calls),
      usual: greatest(callsBy(own, (row) => row.min_bytes), ([, calls]) => calls)?.[0] ?? 0,
    })),
    columns: [
      { key: "site", title: "Call", isText: true, value: ({ name }) => name, show: ({ name }) => {
        const site = siteNamed.get(name);
        return site ? callSite(site) : name;
      } },
      shareColumn((row) => row.calls / all, () => "mpi", "Of the transfers in this table"),
      figureColumn("calls", "Transfers", (row) => row.calls, count),
      figureColumn("usual", "Most common size", (row) => row.usual, (size) => rangeName(classOf(size ?? 0))),
    ],
  });
}

/** @type {import("page/views.js").View} */
export const view = {
  how: "How many transfers had each size. Many small ones are bound by latency, and gain from being joined; " +
    "large ones are bound by bandwidth. Choose bars to see which calls made them.",
  render(root, signal) {
    if (!run.is_mpi) return root.append(notice("This job made no MPI call."));
    const scope = currentScope(), own = sizes.filter(({ band }) => scope.hasBand[band]);
    if (!own.length) return root.append(notice("No MPI call of these ranks moved data."));
    const calls = [{ key: "", title: "All" }, ...[...callsBy(own, (row) => row.function).keys()].map((key) => (
      { key, title: key }))];
    const call = chosen("call", calls), rows = own.filter((row) => !call.key || row.function === call.key);
    const bounds = /^(\d+)-(\d+)$/.exec(state("sizes") ?? "")?.slice(1).map(Number);
    const { keys, element } = histogram(rows, signal);
    root.append(
      wholeRunNotice(scope, ["sizes"], "Sizes",
        scope.isWidened && `Ranks are summed in bands, so your choice covers ${counted(scope.ranks.length, "rank")}.`),
      h("section", { class: "card" }, h("div", { class: "controls" }, menu("call", "Calls", calls, call), legend(keys)),
        element, h("p", { class: "muted small" }, "A message counts at the call that sent it, and again at the one " +
          "that received it. A collective counts once on each rank.")),
      card(bounds ? `Call sites, for ${round(bounds[0])} to under ${round(bounds[1] + 1)}` : "Call sites",
        bounds && h("p", {}, link({ sizes: null }, "All sizes")),
        siteTable(rows.filter((row) => !bounds || (row.min_bytes >= bounds[0] && row.min_bytes <= bounds[1])))));
  },
};
