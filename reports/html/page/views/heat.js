// Heat maps of ranks by function and by time.
import { BY_FUNCTION, BY_TIME, functionByTime } from "page/data/heat.js";
import { bandName, bands, page } from "page/data/run.js";
import { currentScope, timeRange } from "page/data/scope.js";
import { rankList } from "page/data/statistics.js";
import { obtain } from "page/data/sums.js";
import { go, state } from "page/state.js";
import { Cells, withAxes } from "page/ui/cells.js";
import { alongTime, chosen, heatLegend, menu, peakOf, timeColumns } from "page/ui/charts.js";
import { facts, h, notice } from "page/ui/dom.js";
import { count, shortName, stretch } from "page/ui/figures.js";
import { detailNotice, searchBox, wholeRunNotice } from "page/ui/parts.js";
import { acrossLines, acrossRanks } from "page/views/heat_collapsed.js";

/**
 * @typedef {import("page/data/scope.js").Scope} Scope
 * @typedef {object} Line A function, or a stretch of time.
 * @property {string} name
 * @property {number[]} values For each band of the scope.
 *
 * @typedef {object} Sheet
 * @property {import("page/data/heat.js").Metric} metric
 * @property {Line[]} lines
 * @property {import("page/data/run.js").Band[]} held
 * @property {import("page/ui/charts.js").Stretch[]} [columns] If the lines are stretches.
 * @property {AbortSignal} signal
 */

const MOST_FUNCTIONS = 30;
const AXES = [{ key: "function", title: "Function" }, { key: "time", title: "Time" }];
const SCALES = [{ key: "zero", title: "From zero" }, { key: "range", title: "Least to most" },
  { key: "own", title: "Each function's own" }];

/** The heaviest first. @param {import("page/data/heat.js").ByFunction} metric @param {Scope} scope @returns {Line[]} */
function functionLines(metric, scope) {
  const places = new Map(scope.bands.map((band, place) => [band, place]));
  /** @type {Map<string, number[]>} */
  const byName = new Map();
  metric.read(scope, (name, band, value) => {
    const values = obtain(byName, name, () => scope.bands.map(() => (metric.isRatio ? NaN : 0)));
    const place = places.get(band) ?? 0;
    values[place] = metric.isRatio ? value : values[place] + value;
  });
  const lines = [...byName].map(([name, values]) => ({ name, values, weight: peakOf(values) }));
  if (metric.isRatio) {
    const order = new Map(functionLines(BY_FUNCTION[0], scope).map(({ name }, place) => [name, place]));
    for (const line of lines) line.weight = 1 / (1 + (order.get(line.name) ?? order.size));
  }
  return lines.filter(({ weight }) => weight > 0).sort((a, b) => b.weight - a.weight);
}

/** How values become colours, and the legend of that. @param {Sheet} sheet */
function colouring({ metric, lines, columns }) {
  const scales = SCALES.filter(({ key }) => !columns || key !== "own"), scale = chosen("scale", scales);
  const peaks = lines.map(({ values }) => peakOf(values)), top = peakOf(peaks), isOwn = scale.key === "own";
  const low = scale.key === "range" ? top - peakOf(lines.map(({ values }) => peakOf(values.map((v) => top - v)))) : 0;
  return {
    /** @param {number} line @param {number} place */
    amountAt: (line, place) => (lines[line].values[place] - low) / ((isOwn ? peaks[line] : top - low) || 1),
    controls: h("div", { class: "controls" }, menu("scale", "Colours", scales, scale),
      isOwn ? heatLegend("0", "the most of each row") : heatLegend(metric.show(low), metric.show(top))),
  };
}

/** @param {Sheet} sheet @param {number} line @param {number} place */
const describe = ({ metric, lines, held }, line, place) => [h("b", {}, lines[line].name), facts([
  [held[place].count > 1 ? "Mean of ranks" : "Rank", bandName(held[place])],
  [metric.title, metric.show(lines[line].values[place])]])];

/** @param {Sheet} sheet */
function mapByFunction(sheet) {
  const { metric, lines, held, signal } = sheet, { amountAt, controls } = colouring(sheet);
  const plot = new Cells({
    id: "map", label: `${metric.title} by rank and function`, signal, columns: held.length, rows: lines.length,
    height: 32 + 21 * lines.length, margin: { left: 270, top: 24, bottom: 8 },
    describe: (column, row) => describe(sheet, row, column),
    choose: ({ left, right, top }) => go(left < right ? { ranks: rankList(held.slice(left, right + 1)) }
      : { view: "callgraph", function: lines[top].name, ranks: rankList([held[left]]) }),
  }, (cells) => {
    cells.paint((column, row) => amountAt(row, column), (column, row) => metric.show(lines[row].values[column]));
    cells.nameRows((row) => shortName(lines[row].name));
    cells.nameColumns((column) => `Rank ${held[column].first}`, true);
  });
  return [controls, withAxes("", "Drag to choose ranks; click for callers and callees.", plot.element)];
}

/** @param {Sheet} sheet @param {import("page/ui/charts.js").Stretch[]} columns */
function mapByTime(sheet, columns) {
  const { metric, held, signal } = sheet, { amountAt, controls } = colouring(sheet);
  const plot = new Cells({
    id: "map", label: `${metric.title} by rank and time`, signal, columns: columns.length, rows: held.length,
    height: 32 + held.length * Math.min(Math.floor(520 / held.length), 60), margin: { left: 80 },
    describe: (column, row) => describe(sheet, column, row),
    choose: ({ left, right, top, bottom }) => go({
      ...(left < right && timeRange(columns[left].from, columns[right].to)),
      ...((top < bottom || left === right) && { ranks: rankList(held.slice(top, bottom + 1)) }),
    }),
  }, (cells) => {
    cells.paint(amountAt, (column, row) => metric.show(sheet.lines[column].values[row]));
    cells.nameRows((row) => bandName(held[row]));
    alongTime(columns).bottom(cells);
  });
  return [controls, withAxes("Rank", "Time. Drag to zoom in; click to choose a rank.", plot.element)];
}

/** @param {Sheet} sheet @param {string} collapse */
function draw(sheet, collapse) {
  if (!sheet.lines.length) return [notice("Nothing of this was measured in these ranks and this time.")];
  if (collapse === "ranks") return acrossRanks(sheet);
  if (collapse) return acrossLines(sheet);
  return [h("section", { class: "card" }, sheet.columns ? mapByTime(sheet, sheet.columns) : mapByFunction(sheet))];
}

/** @param {Scope} scope @param {HTMLElement} holder @param {string} collapse @param {AbortSignal} signal */
function showFunctions(scope, holder, collapse, signal) {
  const metric = chosen("metric", BY_FUNCTION), all = functionLines(metric, scope);
  const held = scope.bands.map((band) => bands[band]);
  const search = searchBox("Find a function", (matches) => {
    const found = all.filter(({ name }) => matches?.(name) ?? true);
    const lines = collapse ? found : found.slice(0, MOST_FUNCTIONS);
    holder.replaceChildren(...draw({ metric, lines, held, signal }, collapse), h("p", { class: "muted" },
      lines.length < found.length && `These are the first ${lines.length} of ${count(found.length)} functions.`));
  });
  if (metric.isWholeRun) holder.before(wholeRunNotice(scope, [], `Figures of "${metric.title}" by function`));
  return { metric, controls: [menu("metric", "Show", BY_FUNCTION, metric), search] };
}

/** @param {Scope} scope @param {HTMLElement} holder @param {string} collapse @param {AbortSignal} signal */
function showTime(scope, holder, collapse, signal) {
  const name = /^function:(.*)/s.exec(state("metric") ?? "")?.[1];
  const metric = name ? functionByTime(name) : chosen("metric", BY_TIME);
  const heaviest = functionLines(BY_FUNCTION[0], scope).slice(0, 12).map((line) => line.name);
  const choices = [...BY_TIME, ...[...new Set(name ? [...heaviest, name] : heaviest)].map((each) => (
    { key: `function:${each}`, title: shortName(each), group: "Share of the time in a function" }))];
  const columns = timeColumns(scope, metric.step, 256), held = scope.bands.map((band) => bands[band]);
  const lines = columns.map((part) => (
    { name: stretch(part.from, part.to), values: scope.bands.map((band) => metric.at(band, part)) }));
  holder.replaceChildren(...draw({ metric, lines, held, columns, signal }, collapse));
  return { metric, controls: [menu("metric", "Show", choices, metric)] };
}

/** @type {import("page/views.js").View} */
export const view = {
  how: "One figure for every rank, by function or by time. Where the colour changes from rank to rank, the work is " +
    "uneven. Collapse an axis to get its statistics and a histogram.",
  render(root, signal) {
    if (!page.bins) return root.append(notice("This page covers no time of any rank."));
    const scope = currentScope(), axis = chosen("by", AXES), isTime = axis.key === "time";
    const collapses = [{ key: "", title: "Nothing" }, { key: "ranks", title: "Ranks" },
      { key: "lines", title: isTime ? "Time" : "Functions" }];
    const collapse = chosen("collapse", collapses), bar = h("div", { class: "controls" }), holder = h("div");
    root.append(bar, holder);
    const { metric, controls } = (isTime ? showTime : showFunctions)(scope, holder, collapse.key, signal);
    bar.append(menu("by", "Ranks against", AXES, axis, { line: null }), controls[0],
      menu("collapse", "Collapse", collapses, collapse), ...controls.slice(1));
    root.append(h("p", { class: "muted" }, metric.remark), detailNotice(scope, metric.blocks));
  },
};
