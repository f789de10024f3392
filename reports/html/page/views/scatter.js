// Every rank as a point, placed by two of its figures.
import { rankFigures } from "page/data/rank_figures.js";
import { ranks } from "page/data/run.js";
import { currentScope, ranksIn } from "page/data/scope.js";
import { listOfRanks, statistics } from "page/data/statistics.js";
import { greatest } from "page/data/sums.js";
import { go, state } from "page/state.js";
import { withAxes } from "page/ui/cells.js";
import { menu } from "page/ui/charts.js";
import { colour } from "page/ui/colours.js";
import { card, facts, h, legend, link, notice } from "page/ui/dom.js";
import { counted } from "page/ui/figures.js";
import { wholeRunNotice } from "page/ui/parts.js";
import { Plot } from "page/ui/plot.js";
import { figureColumn, table } from "page/ui/table.js";
import { hideTip, showTip } from "page/ui/tooltip.js";

/**
 * @typedef {import("page/data/rank_figures.js").Figure} Figure
 * @typedef {object} Point
 * @property {number} rank
 * @property {string} host
 * @property {number} x
 * @property {number} y
 * @property {number} distance From the median on the axis where it is further, in margins. Past 1 it stands out.
 * @property {boolean} isChosen
 */

const REACH = 14, MOST_NAMED = 12, LEAST_DRAG = 5;

/**
 * A margin is five median deviations, but at least a tenth of the median and a twentieth of the range.
 * Of two ranks, neither is the odd one.
 * @param {Figure} figure @returns {(value: number) => number}
 */
function distanceIn({ key, values }) {
  const { min, median, max } = statistics([...values]);
  const usual = statistics([...values].map((value) => Math.abs(value - median))).median;
  const margin = Math.max(5 * usual, Math.abs(median) / 10, (max - min) / 20);
  return (value) => (key === "rank" || values.length < 3 ? 0 : Math.abs(value - median) / margin || 0);
}

/** With some room at both ends. @param {number[]} values @returns {[number, number]} */
function extent(values) {
  const { min, max } = statistics(values), room = (max - min || Math.abs(max) || 1) / 20;
  return [min - room, max + room];
}

class Scatter extends Plot {
  /** @type {Point | undefined} */
  pointed;
  /** @type {number[] | null} Where a drag began. */
  start = null;
  frame = h("div", { class: "cursor", hidden: true });
  element = h("div", { class: "cells choosable" }, this.canvas, this.frame);

  /** @param {Point[]} points @param {Figure} x @param {Figure} y @param {AbortSignal} signal */
  constructor(points, x, y, signal) {
    const label = `${y.title} against ${x.title}. The arrow keys go from rank to rank, and Enter chooses one.`;
    super({ label, height: 500, margin: { left: 70 }, signal }, () => this.paint());
    this.points = points;
    this.figures = { x, y };
    this.extents = { x: extent(points.map((point) => point.x)), y: extent(points.map((point) => point.y)) };
    Object.assign(this.canvas, { id: "scatter", tabIndex: 0 });
    this.canvas.addEventListener("pointerdown", ({ offsetX, offsetY, pointerId }) => {
      this.canvas.setPointerCapture(pointerId);
      this.start = [offsetX, offsetY];
    });
    this.canvas.addEventListener("pointermove", (event) => this.move(event));
    this.canvas.addEventListener("pointerup", (event) => this.release(event));
    this.canvas.addEventListener("keydown", (event) => this.press(event));
    for (const type of ["pointerleave", "blur"]) this.canvas.addEventListener(type, () => this.point(undefined));
  }

  get scales() {
    return { x: this.across(...this.extents.x), y: this.upwards(...this.extents.y) };
  }

  paint() {
    const { context, points, figures } = this, { x, y } = this.scales;
    /** @param {Figure} figure @returns {(value: number) => string} */
    const tick = ({ key, show }) => (value) => {
      if (key === "rank") return Number.isInteger(value) && value >= 0 ? show(value) : "";
      return value < 0 ? `-${show(-value)}` : show(value);
    };
    this.leftAxis(y, tick(figures.y));
    this.bottomAxis(x, tick(figures.x));
    const radius = Math.min(Math.max(40 / Math.sqrt(points.length), 2), 6);
    for (const point of [...points].sort((a, b) => +a.isChosen - +b.isChosen || a.distance - b.distance)) {
      const isOdd = point.distance > 1, size = isOdd ? Math.max(radius, 3) : radius;
      context.globalAlpha = point.isChosen ? 0.75 : 0.3;
      context.fillStyle = colour(point.isChosen ? ["compute", "waiting"][+isOdd] : "off");
      context.beginPath();
      if (isOdd) context.rect(x.pixel(point.x) - size, y.pixel(point.y) - size, 2 * size, 2 * size);
      else context.arc(x.pixel(point.x), y.pixel(point.y), size, 0, 2 * Math.PI);
      context.fill();
    }
    context.globalAlpha = 1;
    this.namePoints(radius);
  }

  /** Those furthest out, or the few that are chosen, where there is room. @param {number} radius */
  namePoints(radius) {
    const { x, y } = this.scales, chosen = this.points.filter(({ isChosen }) => isChosen);
    /** @type {number[][]} */
    const named = [];
    for (const point of chosen.filter(({ distance }) => distance > 1 || chosen.length <= MOST_NAMED)) {
      const left = x.pixel(point.x), top = y.pixel(point.y);
      if (named.length === MOST_NAMED) break;
      if (named.some(([a, b]) => Math.abs(a - left) < 44 && Math.abs(b - top) < 14)) continue;
      named.push([left, top]);
      this.label(`${point.rank}`, left + radius + 5, top, "left");
    }
  }

  /** @param {number} left @param {number} top @param {number} right @param {number} bottom */
  outline(left, top, right, bottom) {
    Object.assign(this.frame.style, {
      left: `${Math.min(left, right)}px`, width: `${Math.abs(right - left)}px`,
      top: `${Math.min(top, bottom)}px`, height: `${Math.abs(bottom - top)}px`,
    });
    this.frame.hidden = false;
  }

  /** @param {Point | undefined} point */
  point(point) {
    this.pointed = point;
    this.frame.hidden = true;
    if (!point) return hideTip();
    const { x, y } = this.figures, left = this.scales.x.pixel(point.x), top = this.scales.y.pixel(point.y);
    this.outline(left - 7, top - 7, left + 7, top + 7);
    const box = this.frame.getBoundingClientRect();
    showTip(box.right, box.bottom, [h("b", {}, `Rank ${point.rank} on ${point.host}`),
      facts([[x.title, x.show(point.x)], [y.title, y.show(point.y)]])]);
  }

  /** @param {PointerEvent} event */
  nearest({ offsetX, offsetY }) {
    const { x, y } = this.scales;
    return greatest(this.points, (point) => {
      const away = Math.hypot(x.pixel(point.x) - offsetX, y.pixel(point.y) - offsetY);
      return away < REACH ? -away : -Infinity;
    });
  }

  /** @param {PointerEvent} event */
  move(event) {
    if (this.start) this.outline(this.start[0], this.start[1], event.offsetX, event.offsetY);
    else this.point(this.nearest(event));
  }

  /** @param {PointerEvent} event */
  release(event) {
    const { offsetX, offsetY } = event, [left, top] = this.start ?? [offsetX, offsetY], { x, y } = this.scales;
    const nearest = this.nearest(event), inside = this.points.filter((point) => (
      (x.pixel(point.x) - left) * (x.pixel(point.x) - offsetX) <= 0 &&
      (y.pixel(point.y) - top) * (y.pixel(point.y) - offsetY) <= 0));
    this.start = null;
    this.frame.hidden = true;
    if (Math.hypot(offsetX - left, offsetY - top) < LEAST_DRAG) go({ ranks: nearest?.rank });
    else if (inside.length) go({ ranks: listOfRanks(inside) });
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const step = new Map([["ArrowLeft", -1], ["ArrowRight", 1], ["ArrowDown", -1], ["ArrowUp", 1]]).get(event.key);
    if (event.key === "Enter" && this.pointed) go({ ranks: this.pointed.rank });
    if (!step) return;
    event.preventDefault();
    const axis = /Left|Right/.test(event.key) ? "x" : "y";
    const order = [...this.points].sort((a, b) => step * (a[axis] - b[axis] || a.rank - b.rank));
    this.point(order[this.pointed ? order.indexOf(this.pointed) + 1 : 0] ?? this.pointed);
  }
}

/** @param {Point[]} points @param {Figure} x @param {Figure} y */
const rankTable = (points, x, y) => table({
  id: "points", rows: points, sort: "-distance", limit: 10,
  columns: [
    { key: "rank", title: "Rank", value: ({ rank }) => rank, show: ({ rank }) => link({ ranks: rank }, rank) },
    { key: "host", title: "Node", isText: true, value: ({ host }) => host },
    x.key !== "rank" && figureColumn("x", x.title, (/** @type {Point} */ point) => point.x,
      (value) => x.show(value ?? NaN)),
    figureColumn("y", y.title, (point) => point.y, (value) => y.show(value ?? NaN)),
    { key: "distance", title: "Stands out", value: (point) => point.distance,
      show: ({ distance }) => (distance > 1 ? "yes" : "no") },
    { key: "more", title: "Profile", value: ({ rank }) => rank,
      show: ({ rank }) => link({ view: "flat", ranks: rank }, "Functions") },
  ],
});

/** @type {import("page/views.js").View} */
export const view = {
  how: "Every rank is a point. Ranks that behave alike lie together, and those far from the median stand out. " +
    "Click a point or drag around several to choose them for all views.",
  render(root, signal) {
    const scope = currentScope(), figures = rankFigures(scope);
    /** @param {...(string | null)} keys */
    const figureOf = (...keys) => keys.flatMap((key) => figures.filter((each) => each.key === key))[0] ?? figures[0];
    const x = figureOf(state("x"), "rank"), y = figureOf(state("y"), "compute");
    const listed = new Set(ranksIn(state("ranks") ?? "")), [awayInX, awayInY] = [x, y].map(distanceIn);
    const points = ranks.map((rank, i) => ({
      rank: rank.rank, host: rank.host, x: x.values[i], y: y.values[i], isChosen: !listed.size || listed.has(rank),
      distance: Math.max(awayInX(x.values[i]), awayInY(y.values[i])),
    })).filter((point) => Number.isFinite(point.x + point.y)).sort((a, b) => b.distance - a.distance);
    const fixed = [x, y].filter(({ followsTime }) => !followsTime).map(({ title }) => `"${title}"`);
    root.append(
      wholeRunNotice({ ...scope, isWholeTime: scope.isWholeTime || !fixed.length },
        ["rank_figures", "rank_kernel", "rank_functions"], `Figures of ${fixed.join(" and ")}`),
      h("section", { class: "card" },
        h("div", { class: "controls" }, menu("x", "Across", figures, x), menu("y", "Up", figures, y),
          legend([{ key: "compute", title: "Rank" }, { key: "waiting", title: "Stands out" },
            ...(listed.size ? [{ key: "off", title: "Not chosen" }] : [])])),
        points.length ? withAxes(y.title, x.title, new Scatter(points, x, y, signal).element)
          : notice("No rank has both figures."),
        h("p", { id: "plotted", class: "muted small", "data-value": points.length }, counted(points.length, "rank"),
          points.length < ranks.length && "; the others lack one of the figures")),
      card("Furthest from the median", rankTable(points.filter(({ isChosen }) => isChosen), x, y)));
  },
};
