// Marked regions, probed functions and the program's own counters.
import { records } from "page/data/blocks.js";
import { page } from "page/data/run.js";
import { currentScope, spreadOf } from "page/data/scope.js";
import { obtain, sum } from "page/data/sums.js";
import { state } from "page/state.js";
import { withAxes } from "page/ui/cells.js";
import { stackChart } from "page/ui/charts.js";
import { card, facts, h, link, notice } from "page/ui/dom.js";
import { amount, count, duration, percent } from "page/ui/figures.js";
import { spreadColumns, wholeRunNotice } from "page/ui/parts.js";
import { figureColumn, shareColumn, table } from "page/ui/table.js";

/**
 * @typedef {import("page/data/scope.js").Scope} Scope
 * @typedef {{key: string, kind: string, name: string, calls: number, seconds: number,
 *   time: import("page/data/scope.js").Spread}} Row
 */

const BLOCKS = ["marks", "mark_durations", "user_counters"];
const [marks, durations, counters] = await Promise.all(BLOCKS.map(records));

/** @param {any[]} rows @param {Scope} scope @param {(row: any) => string} keyOf */
function grouped(rows, scope, keyOf) {
  /** @type {Map<string, any[]>} */
  const groups = new Map();
  for (const row of rows) if (scope.hasBand[row.band]) obtain(groups, keyOf(row), () => []).push(row);
  return groups;
}

/** @param {{kind: string, name: string}} row */
const markKey = ({ kind, name }) => `${kind} ${name}`;

/** @param {Scope} scope @returns {Row[]} */
function markRows(scope) {
  return [...grouped(marks, scope, markKey)].map(([key, own]) => ({
    key,
    kind: own[0].kind,
    name: own[0].name,
    calls: sum(own, (row) => row.calls),
    seconds: own.every((row) => row.time_s === null) ? NaN : sum(own, (row) => row.time_s),
    time: spreadOf(new Map(own.map((row) => [row.band, row.time_s ?? NaN])), scope),
  }));
}

/** @param {Scope} scope @param {Row[]} rows */
function markTable(scope, rows) {
  const wall = sum(scope.ranks, (rank) => rank.wall_s);
  return table({
    id: "marks", sort: "-time", limit: 30, rows,
    columns: [
      { key: "name", title: "Name", isText: true, value: ({ name }) => name,
        show: ({ key, name }) => link({ mark: key }, name) },
      { key: "kind", title: "Kind", value: ({ kind }) => kind },
      shareColumn((row) => row.seconds / wall, () => "compute", "Of the elapsed time; threads add up"),
      figureColumn("time", "Time", (row) => row.time.mean, duration),
      ...spreadColumns(scope, (/** @type {Row} */ row) => row.time),
      figureColumn("calls", "Calls", (row) => row.calls, count),
      figureColumn("each", "A call", (row) => row.seconds / row.calls, duration),
    ],
  });
}

/** @param {Scope} scope @param {Row} mark @param {AbortSignal} signal */
function histogram(scope, mark, signal) {
  const own = (grouped(durations, scope, markKey).get(mark.key) ?? [])
    .map((row) => ({ calls: row.calls, power: Math.round(Math.log2(row.min_s * 1e9)) }));
  if (!own.length) return card(`Durations of ${mark.name}`, notice("No call of it was seen to end."));
  const powers = [...new Set(own.map(({ power }) => power))], first = Math.max(Math.min(...powers) - 4, 0);
  const stacks = Array.from({ length: Math.max(...powers) - first + 5 }, () => [0]);
  for (const { power, calls } of own) stacks[power - first][0] += calls;
  /** @param {number} index */
  const least = (index) => duration(2 ** (first + index) / 1e9);
  const chart = stackChart({
    id: "durations", label: `Calls of ${mark.name} by duration`, height: 220, signal, show: amount,
    bottom: (plot) => plot.nameColumns(least),
    describe: (index) => [h("b", {}, `${least(index)} to under ${least(index + 1)}`), facts([
      ["Calls", count(stacks[index][0])], ["Share", percent(stacks[index][0] / sum(own, (row) => row.calls))]])],
  }, ["series-0"], stacks);
  return card(`Durations of ${mark.name}`, withAxes("Calls", "From this, to under twice this", chart.element));
}

/** @param {Scope} scope */
function counterTable(scope) {
  const rows = [...grouped(counters, scope, (row) => row.counter)].map(([name, own]) => ({
    name,
    values: sum(own, (row) => row.count),
    total: sum(own, (row) => row.sum),
    min: Math.min(...own.map((row) => row.min ?? NaN)),
    max: Math.max(...own.map((row) => row.max ?? NaN)),
  }));
  /** @param {number | null} value */
  const shown = (value) => (value !== null && Number.isFinite(value) ? String(+value.toPrecision(6)) : "n/a");
  return rows.length > 0 && card("The program's counters", table({
    id: "counters", sort: "name", limit: 30, rows,
    columns: [
      { key: "name", title: "Counter", isText: true, value: ({ name }) => name },
      figureColumn("values", "Values", (row) => row.values, count),
      figureColumn("total", "Sum", (row) => row.total, shown),
      figureColumn("mean", "Mean", (row) => row.total / row.values, shown),
      figureColumn("min", "Least", (row) => row.min, shown),
      figureColumn("max", "Most", (row) => row.max, shown),
    ],
  }));
}

/** @type {import("page/views.js").View} */
export const view = {
  how: "Time from entry to exit in the regions that the program marked, and in the functions that were probed. " +
    "Calls are counted, for all ranks together. Choose a name for its durations.",
  render(root, signal) {
    const scope = currentScope({ wholeTime: true }), rows = markRows(scope);
    const chosen = rows.find(({ key }) => key === state("mark")) ?? rows[0];
    root.append(h("div", {},
      wholeRunNotice(currentScope(), BLOCKS, "These figures"),
      marks.some((row) => row.estimated) &&
        notice("Not every visit was logged, so the figures of this part are estimates."),
      chosen && h("div", { class: "card" }, markTable(scope, rows)),
      chosen && histogram(scope, chosen, signal),
      counterTable(scope),
      page.region !== null && counters.length > 0 &&
        notice("Counters are logged about once a second, so these include values given between the region's visits.")));
  },
};
