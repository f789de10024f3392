// A plot that is divided into equal cells, which the pointer and the keyboard can inspect and choose.
import { clamp } from "page/data/sums.js";
import { colour, heatRgb } from "page/ui/colours.js";
import { h } from "page/ui/dom.js";
import { Plot } from "page/ui/plot.js";
import { hideTip, showTip } from "page/ui/tooltip.js";

/**
 * @typedef {import("page/ui/plot.js").Edges} Edges Of cells, all four are included.
 * @typedef {{column: number, row: number}} Cell
 * @typedef {object} Options
 * @property {string} id
 * @property {string} label
 * @property {number} height
 * @property {Partial<Edges>} [margin]
 * @property {AbortSignal} signal
 * @property {number} columns
 * @property {number} [rows]
 * @property {(column: number, row: number) => import("page/ui/dom.js").Child} describe
 * @property {(cells: Edges) => void} [choose] After a click, a drag or Enter.
 */

const STEPS = new Map([["ArrowLeft", [-1, 0]], ["ArrowRight", [1, 0]], ["ArrowUp", [0, -1]], ["ArrowDown", [0, 1]],
  ["PageUp", [0, -10]], ["PageDown", [0, 10]], ["Home", [-Infinity, 0]], ["End", [Infinity, 0]]]);

/** To 1, 2, 5, 10, 20 and so on. @param {number} least */
function roundUp(least) {
  const power = 10 ** Math.max(Math.floor(Math.log10(least)), 0);
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

export class Cells extends Plot {
  /** @type {Cell} */
  cursor = { column: 0, row: 0 };
  /** @type {Cell | null} Where a range began. */
  anchor = null;
  frame = h("div", { class: "cursor", hidden: true });

  /** @param {Options} options @param {(plot: Cells) => void} draw */
  constructor(options, draw) {
    super({ ...options, label: `${options.label}. The arrow keys move, Shift extends, Enter chooses.` },
      () => draw(this));
    this.options = options;
    this.columns = options.columns;
    this.rows = options.rows ?? 1;
    this.element = h("div", { class: `cells${options.choose ? " choosable" : ""}` }, this.canvas, this.frame);
    Object.assign(this.canvas, { id: options.id, tabIndex: 0 });
    this.listen();
  }

  listen() {
    const { canvas } = this;
    canvas.addEventListener("pointermove", (event) => this.point(event));
    canvas.addEventListener("pointerdown", (event) => {
      this.anchor = null;
      if (event.button || !this.point(event)) return;
      canvas.setPointerCapture(event.pointerId);
      this.anchor = this.cursor;
    });
    canvas.addEventListener("pointerup", () => this.anchor && this.choose());
    canvas.addEventListener("pointerleave", () => this.leave());
    canvas.addEventListener("blur", () => this.leave());
    canvas.addEventListener("keydown", (event) => this.press(event));
  }

  /** False outside the cells. @param {PointerEvent} event */
  point({ offsetX, offsetY, clientX, clientY }) {
    const column = Math.floor(this.across(0, this.columns).value(offsetX));
    const row = Math.floor(this.rows - this.upwards(0, this.rows).value(offsetY));
    const isInside = column >= 0 && column < this.columns && row >= 0 && row < this.rows;
    if (isInside || this.anchor) this.moveTo(column, row, { right: clientX, bottom: clientY });
    else this.leave();
    return isInside;
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const step = STEPS.get(event.key);
    if (event.key === "Enter") this.choose();
    if (event.key === "Escape") this.leave();
    if (!step || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    this.anchor = event.shiftKey ? this.anchor ?? this.cursor : null;
    this.moveTo(this.cursor.column + step[0], this.cursor.row + step[1]);
  }

  /** @param {number} column @param {number} row @param {{right: number, bottom: number}} [tipAt] */
  moveTo(column, row, tipAt) {
    this.cursor = { column: clamp(column, 0, this.columns - 1), row: clamp(row, 0, this.rows - 1) };
    const { left, right, top, bottom } = this.range();
    Object.assign(this.frame.style, {
      left: `${this.x(left)}px`, width: `${this.x(right + 1) - this.x(left)}px`,
      top: `${this.y(top)}px`, height: `${this.y(bottom + 1) - this.y(top)}px`,
    });
    this.frame.hidden = false;
    const corner = tipAt ?? this.frame.getBoundingClientRect();
    showTip(corner.right, corner.bottom, this.options.describe(this.cursor.column, this.cursor.row));
  }

  range() {
    const a = this.cursor, b = this.anchor ?? a;
    return {
      left: Math.min(a.column, b.column), right: Math.max(a.column, b.column),
      top: Math.min(a.row, b.row), bottom: Math.max(a.row, b.row),
    };
  }

  choose() {
    const cells = this.range();
    this.anchor = null;
    this.options.choose?.(cells);
  }

  leave() {
    this.anchor = null;
    this.frame.hidden = true;
    hideTip();
  }

  /** Where a column starts. @param {number} column */
  x(column) {
    return this.across(0, this.columns).pixel(column);
  }

  /** Where a row starts. @param {number} row */
  y(row) {
    return this.upwards(0, this.rows).pixel(this.rows - row);
  }

  /**
   * Colours each cell by an amount from 0 to 1, and writes in those that have room. NaN stays blank.
   * @param {(column: number, row: number) => number} amountAt
   * @param {(column: number, row: number) => string} textAt
   */
  paint(amountAt, textAt) {
    const { context, area, columns, rows } = this, image = new ImageData(columns, rows);
    const shades = Array.from({ length: 256 }, (_, i) => [...heatRgb(i / 255), 255]);
    for (let at = 0; at < columns * rows; at++) {
      const amount = amountAt(at % columns, Math.floor(at / columns));
      if (!Number.isNaN(amount)) image.data.set(shades[Math.round(255 * clamp(amount, 0, 1))], 4 * at);
    }
    const picture = h("canvas", { width: columns, height: rows });
    picture.getContext("2d")?.putImageData(image, 0, 0);
    context.imageSmoothingEnabled = false;
    context.drawImage(picture, area.left, area.top, area.right - area.left, area.bottom - area.top);
    const width = this.x(1) - this.x(0), height = this.y(1) - this.y(0);
    context.fillStyle = colour("surface");
    for (let i = 1; i < columns && width >= 14; i++) context.fillRect(this.x(i), area.top, 1, height * rows);
    for (let i = 1; i < rows && height >= 14; i++) context.fillRect(area.left, this.y(i), width * columns, 1);
    context.strokeStyle = colour("line");
    context.strokeRect(area.left - 0.5, area.top - 0.5, width * columns + 1, height * rows + 1);
    context.textAlign = "center";
    for (let at = 0; at < columns * rows && width >= 56 && height >= 14; at++) {
      const column = at % columns, row = Math.floor(at / columns);
      context.fillStyle = inkOn(amountAt(column, row));
      context.fillText(textAt(column, row), this.x(column + 0.5), this.y(row + 0.5));
    }
  }

  /** Names as many columns as fit. @param {(column: number) => string} nameOf */
  nameColumns(nameOf, isAbove = false) {
    const names = Array.from({ length: this.columns }, (_, column) => nameOf(column));
    const widest = Math.max(...names.map((name) => this.context.measureText(name).width));
    const every = roundUp((widest + 14) / (this.x(1) - this.x(0)));
    for (let column = 0; column < this.columns; column += every) {
      const x = Math.min(this.x(column + 0.5), this.canvas.clientWidth - widest / 2);
      this.label(names[column], x, isAbove ? this.area.top - 12 : this.area.bottom + 12, "center");
      this.context.fillRect(this.x(column + 0.5), isAbove ? this.area.top - 4 : this.area.bottom, 1, 4);
    }
  }

  /** Names as many rows as fit. @param {(row: number) => string} nameOf */
  nameRows(nameOf) {
    const height = this.y(1) - this.y(0), every = height >= 13 ? 1 : roundUp(24 / height);
    const letters = Math.floor((this.area.left - 8) / 6.6);
    for (let row = 0; row < this.rows; row += every) {
      const name = nameOf(row), cut = name.length > letters ? `${name.slice(0, letters - 1)}…` : name;
      this.label(cut, this.area.left - 6, this.y(row + 0.5), "right");
    }
  }
}

/** A colour of text that can be read on heat(amount). @param {number} amount */
export function inkOn(amount) {
  if (Number.isNaN(amount)) return colour("muted");
  const [red, green, blue] = heatRgb(amount);
  return 0.3 * red + 0.59 * green + 0.11 * blue > 125 ? "#10151c" : "#ffffff";
}

/**
 * Says what the axes of a plot are.
 * @param {string} up @param {string} along @param {HTMLElement} plot
 */
export const withAxes = (up, along, plot) => h("div", { class: "axes" },
  h("span", { class: "up" }, up), plot, h("span", { class: "along" }, along));
