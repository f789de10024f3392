// Charts of columns, and the controls and legends that go with them.
import { timeRange } from "page/data/scope.js";
import { obtain } from "page/data/sums.js";
import { most, total } from "page/data/tracks.js";
import { go, state } from "page/state.js";
import { Cells } from "page/ui/cells.js";
import { colour, heat } from "page/ui/colours.js";
import { h } from "page/ui/dom.js";

/**
 * @typedef {{key: string, title: string, group?: string}} Choice
 * @typedef {{from: number, to: number}} Stretch
 * @typedef {object} Chart
 * @property {(value: number) => string} show
 * @property {(plot: Cells) => void} bottom Draws that axis, and whatever lies on top.
 * @property {number} [top] The least that the axis reaches.
 * @typedef {Omit<import("page/ui/cells.js").Options, "columns"> & Chart} ChartOptions
 */

/**
 * The one that the state's key names, or else the first.
 * @template {Choice} T @param {string} key @param {T[]} choices
 */
export const chosen = (key, choices) => choices.find((choice) => choice.key === state(key)) ?? choices[0];

/**
 * A menu that sets the state's key.
 * @param {string} key @param {string} label @param {Choice[]} choices @param {Choice} current
 * @param {import("page/state.js").Changes} [also]
 */
export function menu(key, label, choices, current, also) {
  const select = h("select", { id: key }), groups = new Map();
  for (const choice of choices) {
    const { group } = choice;
    const parent = group ? obtain(groups, group, () => select.appendChild(h("optgroup", { label: group }))) : select;
    parent.append(h("option", { value: choice.key, selected: choice.key === current.key }, choice.title));
  }
  select.addEventListener("change", () => go({ ...also, [key]: select.value }));
  return h("span", { class: "control" }, h("label", { for: key }, label), select);
}

/** What the two ends of heat() stand for. @param {string} low @param {string} high */
export const heatLegend = (low, high, least = 0) => h("span", { class: "legend ramp" }, low,
  h("i", { "--ramp": [0, 0.25, 0.5, 0.75, 1].map((at) => heat(least + (1 - least) * at)).join() }), high);

/** The greatest that was measured, or 0. @param {Iterable<number>} values */
export const peakOf = (values) => Math.max(most([...values].filter(Number.isFinite)), 0);

/** @param {Cells} plot @param {ChartOptions} options @param {number} peak */
function valueAxis(plot, options, peak) {
  const top = Math.max(peak, options.top ?? 0), isBinary = options.show(1024).includes("KiB");
  const unit = isBinary ? 1024 ** Math.floor(Math.log2(Math.max(top, 1)) / 10) : 1;
  plot.leftAxis(plot.upwards(0, top / unit || 1), (value) => (top || !value ? options.show(value * unit) : ""));
  return plot.upwards(0, top || 1);
}

/**
 * Fills a column between two heights. Wide columns stand apart.
 * @param {Cells} plot @param {number} column @param {number} low @param {number} high
 */
function fillColumn(plot, column, low, high) {
  const left = Math.round(plot.x(column)), width = Math.round(plot.x(column + 1)) - left;
  const gap = width > 14 ? 1 : 0;
  plot.context.fillRect(left + gap, high, width - 2 * gap, low - high);
}

/**
 * Stacked columns.
 * @param {ChartOptions} options
 * @param {string[]} colours By name, from the bottom up.
 * @param {number[][]} stacks For each column, a value for each colour.
 */
export const stackChart = (options, colours, stacks) => new Cells({ ...options, columns: stacks.length }, (plot) => {
  const scale = valueAxis(plot, options, peakOf(stacks.map((stack) => total(stack.filter(Boolean)))));
  stacks.forEach((stack, column) => {
    let low = 0;
    stack.forEach((value, layer) => {
      if (!value) return;
      plot.context.fillStyle = colour(colours[layer]);
      const base = scale.pixel(low), top = scale.pixel(low + value);
      fillColumn(plot, column, base, low ? top : Math.min(top, base - 1));
      low += value;
    });
  });
  options.bottom(plot);
});

/** @param {Cells} plot @param {number[]} heights @param {string} name Of its colour. */
function drawSteps(plot, heights, name) {
  const { context } = plot;
  context.beginPath();
  heights.forEach((y, column) => {
    context[Number.isFinite(heights[column - 1]) ? "lineTo" : "moveTo"](plot.x(column), y);
    context.lineTo(plot.x(column + 1), y);
  });
  Object.assign(context, { strokeStyle: colour(name), lineWidth: 1.5 });
  context.stroke();
}

export const RANGE_LEGEND = [{ key: "flame", title: "Least to most" }, { key: "accent", title: "Mean" }];

/**
 * The least, mean and most of each column, and perhaps one of its own.
 * @param {ChartOptions} options
 * @param {{min: number, mean: number, max: number, own?: number}[]} ranges
 */
export const rangeChart = (options, ranges) => new Cells({ ...options, columns: ranges.length }, (plot) => {
  const scale = valueAxis(plot, options, peakOf(ranges.map(({ max }) => max)));
  plot.context.fillStyle = colour("flame");
  ranges.forEach(({ min, max }, column) => fillColumn(plot, column, scale.pixel(min), scale.pixel(max)));
  drawSteps(plot, ranges.map(({ mean }) => scale.pixel(mean)), "accent");
  drawSteps(plot, ranges.map(({ own }) => scale.pixel(own ?? NaN)), "waiting");
  options.bottom(plot);
});

/**
 * Divides a stretch into equal parts, none much shorter than a step of the data.
 * @param {Stretch} stretch @param {number} step @param {number} limit @returns {Stretch[]}
 */
export function timeColumns({ from, to }, step, limit) {
  const length = Math.max(Math.min(Math.round((to - from) / step), limit), 1), each = (to - from) / length;
  return Array.from({ length }, (_, i) => ({ from: from + i * each, to: from + (i + 1) * each }));
}

/** What a chart with these columns needs for an axis of time that narrows the views. @param {Stretch[]} columns */
export const alongTime = (columns) => ({
  /** @param {Cells} plot */
  bottom: (plot) => plot.bottomAxis(plot.across(columns[0].from, columns[columns.length - 1].to)),
  /** @param {import("page/ui/plot.js").Edges} cells */
  choose: ({ left, right }) => left < right && go(timeRange(columns[left].from, columns[right].to)),
});
