// Which part of the run the timeline shows, and how. All of it is in the URL.
import { page, ranks } from "page/data/run.js";
import { currentScope, ranksIn, timeRange } from "page/data/scope.js";
import { clamp } from "page/data/sums.js";
import { state, stateNumber } from "page/state.js";
import { hasAllRanks, messages } from "page/timeline/detail.js";
import { LANES } from "page/timeline/visits.js";
import { Scale } from "page/ui/plot.js";

export const MARGIN = { left: 96, right: 14, top: 6, bottom: 26 };
const SHORTEST_S = 2e-7;
/** Around a rank that a link names. */
const ROWS_AROUND = 24;
/** Where only some ranks have detail, it is drawn once a bin is so many pixels wide. */
const WIDE_BIN = 12;

export class Frame {
  /** @type {import("page/ui/plot.js").Edges} In pixels. */
  area = { left: 0, right: 1, top: 0, bottom: 1 };
  byFunction = state("colour") === "function";
  hidden = new Set(state("hide")?.split(",").filter(Boolean));
  /** The highlighted rank, and on it the instant or the message that the keyboard has reached. NaN for none. */
  rank = stateNumber("rank", NaN);
  at = stateNumber("at", NaN);
  message = stateNumber("message", NaN);

  constructor() {
    const listed = ranksIn(state("ranks") ?? ""), { from, to } = currentScope();
    this.ranks = listed.length ? listed : ranks;
    this.rowOf = new Map(this.ranks.map(({ rank }, row) => [rank, row]));
    if (!(this.message in messages.from)) this.message = NaN;
    const row = this.rowOf.get(this.rank), all = this.ranks.length;
    this.from = from;
    this.to = to;
    /** How many rows are in view, and the first. Both may have fractions. */
    this.rows = stateNumber("rows", row !== undefined && all > 2 * ROWS_AROUND ? ROWS_AROUND : all);
    this.top = 0;
    this.showRows(stateNumber("top", Math.floor((row ?? 0) - this.rows / 2)), this.rows);
  }

  get scale() {
    return new Scale(this.from, this.to, this.area.left, this.area.right);
  }

  get pixelSeconds() {
    return (this.to - this.from) / (this.area.right - this.area.left);
  }

  get rowHeight() {
    return (this.area.bottom - this.area.top) / this.rows;
  }

  get isExact() {
    return hasAllRanks || page.bin_s > WIDE_BIN * this.pixelSeconds;
  }

  get isWholeTime() {
    return this.to - this.from >= (page.to_s - page.from_s) * (1 - 1e-9);
  }

  get visibleRanks() {
    return this.ranks.slice(Math.floor(this.top), Math.ceil(this.top + this.rows - 1e-9));
  }

  /** Of each lane of regions or probes; 0 where they are not drawn. */
  get laneHeight() {
    const height = this.hidden.has("marks") ? 0 : this.rowHeight * 0.4 / Math.max(LANES.length, 1);
    return LANES.length && height >= 2 ? Math.min(Math.floor(height), 17) : 0;
  }

  /** The pixels of a row's bar. Above it is room for preemptions, and below for lanes. @param {number} row */
  barOf(row) {
    const height = this.rowHeight, y = this.area.top + (row - this.top) * height;
    const above = height < 10 ? 0 : Math.min(Math.round(height * 0.2), 14), below = height < 5 ? 0 : height / 12;
    const bottom = Math.round(y + height - Math.ceil(below)) - LANES.length * this.laneHeight;
    return { above, top: Math.round(y) + above, bottom };
  }

  /** @param {number} y */
  rowAt(y) {
    return clamp(Math.floor(this.top + (y - this.area.top) / this.rowHeight), 0, this.ranks.length - 1);
  }

  /** @param {number} from @param {number} length */
  showTime(from, length) {
    const whole = page.to_s - page.from_s, fitted = Math.min(Math.max(length, SHORTEST_S), whole);
    this.from = clamp(from, page.from_s, page.to_s - fitted);
    this.to = this.from + fitted;
  }

  /** @param {number} factor Above 1 shows more. @param {number} fixed The instant that stays in its place. */
  zoom(factor, fixed = this.at > this.from && this.at < this.to ? this.at : (this.from + this.to) / 2) {
    const length = this.to - this.from, wanted = Math.max(length * factor, SHORTEST_S);
    this.showTime(fixed - (fixed - this.from) * wanted / length, wanted);
  }

  /** @param {number} seconds */
  pan(seconds) {
    this.showTime(this.from + seconds, this.to - this.from);
  }

  /** @param {number} top @param {number} rows */
  showRows(top, rows) {
    this.rows = clamp(rows, Math.min(4, this.ranks.length), this.ranks.length);
    this.top = clamp(top, 0, this.ranks.length - this.rows);
  }

  /** @param {number} factor @param {number} fixed The row that stays in its place. */
  zoomRows(factor, fixed = this.rowOf.get(this.rank) ?? this.top) {
    const before = this.rows;
    this.showRows(this.top, Math[factor > 1 ? "ceil" : "floor"](before * factor));
    this.showRows(Math.round(fixed - (fixed - this.top) * this.rows / before), this.rows);
  }

  /** Highlights the rank, and moves until it and the instant are in view. @param {number} rank @param {number} at */
  reach(rank, at, message = NaN) {
    const row = this.rowOf.get(rank) ?? this.top;
    Object.assign(this, { rank, at, message });
    this.showRows(clamp(this.top, row + 1 - this.rows, row), this.rows);
    if (at < this.from || at > this.to) this.pan(at - (this.from + this.to) / 2);
  }

  /** @returns {import("page/state.js").Changes} */
  get state() {
    /** @param {number} value */
    const ifSet = (value) => (Number.isNaN(value) ? null : +value.toFixed(10));
    const isScrolled = this.rows < this.ranks.length;
    return {
      ...this.isWholeTime ? { from: null, to: null } : timeRange(this.from, this.to),
      colour: this.byFunction ? "function" : null,
      hide: [...this.hidden].join(),
      rank: ifSet(this.rank),
      at: ifSet(this.at),
      message: ifSet(this.message),
      rows: isScrolled || (this.rowOf.has(this.rank) && this.rows > ROWS_AROUND) ? this.rows : null,
      top: isScrolled ? +this.top.toFixed(2) : null,
    };
  }
}
