// Plots of separate marks, such as bars, that the pointer and the arrow keys can visit.
import { clamp, greatest, sum } from "page/data/sums.js";
import { colour } from "page/ui/colours.js";
import { facts, h } from "page/ui/dom.js";
import { bytes } from "page/ui/figures.js";
import { Plot } from "page/ui/plot.js";
import { hideTip, showTip, tooltip } from "page/ui/tooltip.js";

/** @typedef {import("page/ui/dom.js").Child} Child */
/** @typedef {(value: number | null) => string} Show */

const REACH = 12;

/**
 * Gives the plot its tooltip, keys and clicks.
 * @template Mark
 * @param {Plot} plot
 * @param {object} options
 * @param {string} options.id
 * @param {Mark[]} options.marks From left to right.
 * @param {(mark: Mark) => number[]} options.edges Its left and right pixel.
 * @param {(mark: Mark) => Child} options.describe
 * @param {(mark: Mark) => void} [options.open] On a click, or Enter.
 */
export function explore(plot, { id, marks, edges, describe, open }) {
  const { canvas } = plot, cursor = h("div", { class: "cursor", hidden: true });
  let current = -1;
  /** @param {number} index */
  const point = (index) => {
    current = index;
    cursor.hidden = index < 0;
    if (index < 0) return null;
    const [left, right] = edges(marks[index]);
    Object.assign(cursor.style, { left: `${left}px`, width: `${Math.max(right - left, 2)}px` });
    return describe(marks[index]);
  };
  /** @param {number} x */
  const nearest = (x) => greatest(marks.keys(), (index) => {
    const [left, right] = edges(marks[index]), distance = Math.max(left - x, x - right);
    return distance < REACH ? -distance : -Infinity;
  }) ?? -1;

  Object.assign(canvas, { id, tabIndex: 0 });
  tooltip(canvas, (x) => point(nearest(x)));
  for (const name of ["pointerleave", "blur"]) canvas.addEventListener(name, () => point(-1));
  canvas.addEventListener("click", () => current >= 0 && open?.(marks[current]));
  canvas.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (event.key === "Enter" && current >= 0) open?.(marks[current]);
    if (!step || !marks.length || event.altKey) return;
    event.preventDefault();
    const content = point(clamp(current + step, 0, marks.length - 1)), box = cursor.getBoundingClientRect();
    showTip(box.right, box.top, content);
  });
  canvas.addEventListener("blur", hideTip);
  return h("div", { class: "marks", "--top": `${plot.margin.top}px`, "--bottom": `${plot.margin.bottom}px` },
    canvas, cursor);
}

/**
 * Draws a left axis from 0, at values that are round in their unit, and gives a value's pixel.
 * @param {Plot} plot @param {number} most @param {Show} show
 */
export function amountAxis(plot, most, show) {
  const unit = show === bytes ? 1024 ** Math.floor(Math.log2(Math.max(most, 1)) / 10) : 1;
  const scale = plot.upwards(0, Math.max(1.04 * most, show === bytes ? 4 : 1e-9) / unit);
  plot.leftAxis(scale, (value) => show(value * unit).replace(/\.0+(?!\d)|(?<=\.\d*[1-9])0+/, ""));
  return (/** @type {number} */ value) => scale.pixel(value / unit);
}

/**
 * @typedef {{key: string, title: string}} Series key is a colour's name.
 * @typedef {{label: string, title: string, values: number[], open?: () => void}} Stack
 */

/**
 * Columns side by side, each with a value for each series, the first at the bottom.
 * @param {object} options
 * @param {string} options.id
 * @param {string} options.label
 * @param {string} options.across What the columns' labels are.
 * @param {Series[]} options.series
 * @param {Stack[]} options.stacks
 * @param {Show} options.show
 * @param {AbortSignal} options.signal
 * @param {number} [options.height]
 */
export function stackedColumns({ id, label, across, series, stacks, show, signal, height = 190 }) {
  const totals = stacks.map((stack) => sum(stack.values, (value) => value));
  /** @param {number} index */
  const edges = (index) => {
    const slot = (plot.area.right - plot.area.left) / stacks.length, middle = plot.area.left + (index + 0.5) * slot;
    const width = slot < 4 ? slot : Math.min(0.8 * slot, 90);
    const left = Math.round(middle - width / 2);
    return [left, Math.max(Math.round(middle + width / 2), left + 1)];
  };
  const plot = new Plot({ label, height, margin: { left: 62, bottom: 36 }, signal }, ({ context, area }) => {
    const y = amountAxis(plot, Math.max(0, ...totals), show);
    const gap = 16 + Math.max(...stacks.map((stack) => context.measureText(stack.label).width));
    const every = Math.ceil(gap * stacks.length / (area.right - area.left));
    stacks.forEach((stack, index) => {
      const [left, right] = edges(index);
      let below = 0;
      stack.values.forEach((value, i) => {
        context.fillStyle = colour(series[i].key);
        context.fillRect(left, y(below + value), right - left, y(below) - y(below + value));
        below += value || 0;
      });
      if (index % every === 0) plot.label(stack.label, (left + right) / 2, area.bottom + 11, "center");
    });
    plot.label(across, (area.left + area.right) / 2, area.bottom + 28, "center");
  });
  return explore(plot, {
    id,
    marks: [...stacks.keys()],
    edges,
    describe: (index) => [h("b", {}, stacks[index].title), facts(series.map(({ title }, i) => (
      (stacks[index].values[i] > 0 || series.length === 1) && [title, show(stacks[index].values[i])])))],
    open: (index) => stacks[index].open?.(),
  });
}
