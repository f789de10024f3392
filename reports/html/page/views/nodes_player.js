// The moment that the view of nodes shows: the state's key "at", in seconds, or "peak". Without it, a mean.
import { timeRange } from "page/data/scope.js";
import { greatest } from "page/data/sums.js";
import { meanOver } from "page/data/tracks.js";
import { amend, state, stateNumber } from "page/state.js";
import { alongTime } from "page/ui/charts.js";
import { button, h } from "page/ui/dom.js";
import { stretch } from "page/ui/figures.js";

/** @typedef {import("page/ui/charts.js").Stretch} Stretch */

/** Of a whole playback, unless that would make a frame too long. */
const PLAYING_MS = 12000, LONGEST_FRAME_MS = 400;

export class Player {
  /** @type {((now: Stretch) => void)[]} */
  followers = [];
  timer = 0;
  clock = h("span", { id: "now" });
  play = button("play", "Play", () => (this.timer ? this.pause() : this.start()));
  reset = button("mean", "Show the mean", () => this.choose(-1));
  controls = [this.play, this.clock, this.reset];

  /**
   * @param {Stretch[]} columns
   * @param {import("page/data/tracks.js").Series | null} series Gives the peak.
   * @param {AbortSignal} signal
   */
  constructor(columns, series, signal) {
    const at = stateNumber("at", NaN);
    this.columns = columns;
    this.whole = { from: columns[0].from, to: columns[columns.length - 1].to };
    /** -1 for the mean. */
    this.column = state("at") === "peak"
      ? greatest(columns.keys(), (i) => meanOver(series, columns[i]) || -Infinity) ?? -1
      : columns.findIndex(({ from, to }) => at >= from && at < to);
    this.slider = h("input", { id: "moment", type: "range", min: 0, max: columns.length - 1, "aria-label": "Moment" });
    this.slider.addEventListener("input", () => this.show(this.slider.valueAsNumber));
    this.slider.addEventListener("change", () => this.pause());
    signal.addEventListener("abort", () => clearInterval(this.timer));
    this.follow(({ from, to }) => {
      this.clock.textContent = `${this.column < 0 ? "Mean of " : ""}${stretch(from, to)}`;
      this.slider.value = String(Math.max(this.column, 0));
      this.slider.setAttribute("aria-valuetext", this.clock.textContent);
      this.reset.hidden = this.column < 0;
    });
  }

  get now() {
    return this.columns[this.column] ?? this.whole;
  }

  /** Calls at once, and at each change. @param {(now: Stretch) => void} follower */
  follow(follower) {
    this.followers.push(follower);
    follower(this.now);
  }

  /** @param {number} column */
  show(column) {
    this.column = column;
    for (const follower of this.followers) follower(this.now);
  }

  /** @param {number} column */
  choose(column) {
    this.show(column);
    this.pause();
  }

  start() {
    if (this.column === this.columns.length - 1) this.show(0);
    this.play.textContent = "Pause";
    this.timer = window.setInterval(() => (
      this.column + 1 < this.columns.length ? this.show(this.column + 1) : this.pause()
    ), Math.min(PLAYING_MS / this.columns.length, LONGEST_FRAME_MS));
  }

  /** Only this changes the URL: browsers limit how often a page may. */
  pause() {
    const { from, to } = this.now;
    clearInterval(this.timer);
    this.timer = 0;
    this.play.textContent = "Play";
    amend({ at: this.column < 0 ? null : timeRange((from + to) / 2, to).from });
  }

  /** For a chart of these columns: a click goes to a moment, and a drag narrows the time. */
  chartOptions() {
    const { bottom, choose } = alongTime(this.columns);
    return {
      bottom,
      margin: { left: 84 },
      /** @param {import("page/ui/plot.js").Edges} cells */
      choose: (cells) => (cells.left < cells.right ? choose(cells) : this.choose(cells.left)),
    };
  }

  /** The chart's element, with a line at the moment. @param {import("page/ui/cells.js").Cells} chart */
  marking({ element, margin }) {
    const line = element.appendChild(h("div", { class: "playhead", "--left": `${margin.left}px` }));
    this.follow(() => {
      line.hidden = this.column < 0;
      line.style.setProperty("--at", String((this.column + 0.5) / this.columns.length));
    });
    return element;
  }
}
