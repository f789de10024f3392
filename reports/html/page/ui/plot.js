// A canvas that stays sharp, follows its container's width, and has axes.
import { colour } from "page/ui/colours.js";
import { h, plain } from "page/ui/dom.js";
import { instant } from "page/ui/figures.js";

/** Maps values to pixels and back. */
export class Scale {
  /** @param {number} from @param {number} to @param {number} start The pixel of from. @param {number} end */
  constructor(from, to, start, end) {
    this.from = from;
    this.to = to;
    this.start = start;
    this.end = end;
  }

  /** @param {number} value */
  pixel(value) {
    return this.start + (value - this.from) / (this.to - this.from || 1) * (this.end - this.start);
  }

  /** @param {number} pixel */
  value(pixel) {
    return this.from + (pixel - this.start) / (this.end - this.start) * (this.to - this.from);
  }

  /** Round values, at least so many pixels apart. @param {number} gap */
  ticks(gap) {
    const least = (this.to - this.from) * gap / Math.abs(this.end - this.start);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const first = Math.ceil(this.from / step);
    const length = Math.floor(this.to / step + 1e-9) - first + 1;
    return { step, values: Array.from({ length: length || 0 }, (_, i) => (first + i) * step) };
  }
}

/** @typedef {{left: number, right: number, top: number, bottom: number}} Edges */

export class Plot {
  /**
   * draw runs once the canvas is in the document, and again when its size changes.
   * @param {{label: string, height: number, margin?: Partial<Edges>, signal?: AbortSignal}} options
   * @param {(plot: Plot) => void} draw
   */
  constructor({ label, height, margin, signal }, draw) {
    this.canvas = h("canvas", { class: "plot", role: "img", "aria-label": label, "--height": `${height}px` });
    this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.margin = { left: 56, right: 12, top: 8, bottom: 24, ...margin };
    /** Within the margins, in CSS pixels. @type {Edges} */
    this.area = { left: 0, right: 0, top: 0, bottom: 0 };
    this.draw = draw;
    const observer = new ResizeObserver(() => this.redraw());
    observer.observe(this.canvas);
    signal?.addEventListener("abort", () => observer.disconnect());
  }

  redraw() {
    const { canvas, context, margin } = this;
    const { clientWidth: width, clientHeight: height } = canvas;
    this.area = { ...margin, right: width - margin.right, bottom: height - margin.bottom };
    if (this.area.right <= this.area.left) return;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    context.textBaseline = "middle";
    this.draw(this);
  }

  /** @param {number} from @param {number} to */
  across(from, to) {
    return new Scale(from, to, this.area.left, this.area.right);
  }

  /** @param {number} from @param {number} to */
  upwards(from, to) {
    return new Scale(from, to, this.area.bottom, this.area.top);
  }

  /** @param {string} text @param {number} x @param {number} y @param {CanvasTextAlign} align */
  label(text, x, y, align) {
    this.context.fillStyle = colour("muted");
    this.context.textAlign = align;
    this.context.fillText(plain(text), x, y);
  }

  /**
   * Of time, unless show says otherwise.
   * @param {Scale} scale
   * @param {(value: number, step: number) => string} show
   */
  bottomAxis(scale, show = instant) {
    const { step, values } = scale.ticks(70);
    for (const value of values) {
      const x = Math.round(scale.pixel(value)), text = show(value, step);
      const half = this.context.measureText(text).width / 2;
      this.label(text, Math.min(Math.max(x, half), this.canvas.clientWidth - half), this.area.bottom + 12, "center");
      this.context.fillRect(x, this.area.bottom, 1, 4);
    }
  }

  /**
   * With lines across the plot.
   * @param {Scale} scale
   * @param {(value: number, step: number) => string} show
   */
  leftAxis(scale, show) {
    const { step, values } = scale.ticks(32), { left, right } = this.area;
    for (const value of values) {
      const y = Math.round(scale.pixel(value));
      this.label(show(value, step), left - 6, y, "right");
      this.context.fillStyle = colour("line");
      this.context.fillRect(left, y, right - left, 1);
    }
  }
}
