// A heat map with one axis collapsed to statistics and a histogram.
import { bandName } from "page/data/run.js";
import { classify, rankList, statistics } from "page/data/statistics.js";
import { greatest, sum } from "page/data/sums.js";
import { go, state } from "page/state.js";
import { withAxes } from "page/ui/cells.js";
import { RANGE_LEGEND, alongTime, peakOf, rangeChart, stackChart } from "page/ui/charts.js";
import { card, facts, h, legend, link } from "page/ui/dom.js";
import { count, shortName } from "page/ui/figures.js";
import { figureColumn, table } from "page/ui/table.js";

/**
 * @typedef {import("page/views/heat.js").Sheet} Sheet
 * @typedef {import("page/data/statistics.js").Statistics} Statistics
 * @typedef {Statistics & {name: string, place: number, values: number[], weights?: number[]}} Row
 */

const CLASSES = 30, SPARK_CLASSES = 16;
/** @type {[keyof Statistics, string][]} */
const FIGURES = [["min", "Least"], ["median", "Median"], ["mean", "Mean"], ["max", "Most"], ["deviation", "Deviation"]];

/** @param {Row} row */
function spark({ values, weights, min, max }) {
  const sizes = classify(values, { min, max }, SPARK_CLASSES).map((places) => sum(places, (i) => weights?.[i] ?? 1));
  return h("span", { class: "spark" }, sizes.map((size) => (
    h("i", { "--share": size && Math.max(size / peakOf(sizes), 0.1) }))));
}

/**
 * @param {Sheet} sheet @param {Row[]} rows @param {import("page/ui/table.js").Column<Row>} first @param {string} sort
 * @param {import("page/ui/table.js").Column<Row> | false} [more]
 */
const statisticsTable = ({ metric }, rows, first, sort, more = false) => table({
  id: "statistics", rows, sort, limit: 20,
  columns: [first, more,
    ...FIGURES.map(([key, title]) => figureColumn(key, title, (/** @type {Row} */ row) => row[key], (value) => (
      metric.show(value ?? NaN)))),
    { key: "spread", title: "Histogram", help: "From its least to its most", value: (row) => row.max - row.min,
      show: spark }],
});

/** How many ranks have each value. @param {Sheet} sheet @param {string} title @param {number[]} values */
function histogram({ metric: { show }, held, signal }, title, values) {
  const { min, max } = statistics(values), length = max > min ? CLASSES : 1;
  const classes = classify(values, { min, max }, length).map((places) => places.map((place) => held[place]));
  const sizes = classes.map((members) => sum(members, (band) => band.count));
  /** @param {number} index */
  const edge = (index) => show(min + (max - min) * index / length);
  return card(title, withAxes("Ranks", "Choose bars to narrow the views to their ranks.", stackChart({
    id: "histogram", label: title, height: 170, signal, show: (ranks) => (Number.isInteger(ranks) ? count(ranks) : ""),
    bottom: (plot) => plot.nameColumns((index) => edge(index + 0.5)),
    describe: (index) => [h("b", {}, `${edge(index)} to ${edge(index + 1)}`), facts([["Ranks", count(sizes[index])],
      sizes[index] > 0 && ["Which", rankList(classes[index]).replace(/^(.{60}[^,]*),.*/, "$1,…")]])],
    choose({ left, right }) {
      const ranks = rankList(classes.slice(left, right + 1).flat());
      if (ranks) go({ ranks });
    },
  }, ["compute"], sizes.map((size) => [size])).element));
}

/**
 * @param {Sheet} sheet @param {Row[]} rows @param {string} title
 * @param {Pick<import("page/ui/charts.js").ChartOptions, "bottom" | "choose">} axis
 */
const ranges = ({ metric, signal }, rows, title, axis) => h("section", { class: "card" },
  h("div", { class: "controls" }, h("b", {}, title), legend(RANGE_LEGEND)),
  rangeChart({
    ...axis, id: "ranges", label: title, height: 200, margin: { left: 80 }, signal, show: metric.show,
    describe: (i) => [h("b", {}, rows[i].name), facts(FIGURES.map(([key, name]) => [name, metric.show(rows[i][key])]))],
  }, rows).element);

/** For each function or stretch, over the ranks. @param {Sheet} sheet */
export function acrossRanks(sheet) {
  const { metric, lines, held, columns } = sheet, weights = held.map((band) => band.count);
  const rows = lines.map((line, place) => ({ ...line, place, weights, ...statistics(line.values, weights) }));
  const asked = rows.find(({ name }) => name === state("line"));
  const picked = asked ?? (columns && greatest(rows, ({ deviation }) => deviation)) ?? rows[0];
  const along = columns && alongTime(columns);
  return [
    ...(along ? [ranges(sheet, rows, `${metric.title}, over the ranks`, {
      ...along,
      choose: (cells) => (cells.left < cells.right ? along.choose(cells) : go({ line: rows[cells.left].name })),
    })] : []),
    histogram(sheet, `${metric.title}: ${picked.name}${columns && !asked ? ", where ranks differ most" : ""}`,
      picked.values),
    card("Over the ranks", statisticsTable(sheet, rows, {
      key: "line", title: columns ? "Time" : "Function", isText: true, value: (row) => (columns ? row.place : row.name),
      show: ({ name }) => link({ line: name }, name === picked.name ? h("b", {}, shortName(name)) : shortName(name)),
    }, columns ? "line" : "-max")),
  ];
}

/** For each rank, over the functions or the time. @param {Sheet} sheet */
export function acrossLines(sheet) {
  const { metric, lines, held, columns } = sheet, over = columns ? "time" : "the functions";
  const isSummed = !columns && metric.key !== "total" && !metric.key.startsWith("formula:");
  const rows = held.map((band, place) => {
    const values = lines.map((line) => line.values[place]);
    return { name: `Rank ${bandName(band)}`, place, values, ...statistics(values) };
  });
  /** @param {Row} row */
  const sumOf = (row) => (Number.isNaN(row.mean) ? NaN : sum(row.values, Number));
  return [
    ranges(sheet, rows, `${metric.title} of each rank, over ${over}`, {
      bottom: (plot) => plot.nameColumns((place) => `${held[place].first}`),
      choose: ({ left, right }) => go({ ranks: rankList(held.slice(left, right + 1)) }),
    }),
    histogram(sheet, `${metric.title}: each rank's ${isSummed ? "sum" : "mean"} over ${over}`,
      rows.map((row) => (isSummed ? sumOf(row) : row.mean))),
    card(`Over ${over}`, statisticsTable(sheet, rows, {
      key: "line", title: "Rank", isText: true, value: ({ place }) => held[place].first,
      show: ({ place }) => link({ ranks: rankList([held[place]]) }, bandName(held[place])),
    }, "-mean", isSummed && figureColumn("sum", "Sum", sumOf, (value) => metric.show(value ?? NaN)))),
  ];
}
