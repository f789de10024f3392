// Above every view of a recording: what ran, and the choice of ranks and time.
import { STATES, activity, overTime } from "page/data/activity.js";
import { binTime, page, ranks, run } from "page/data/run.js";
import { currentScope, ranksIn, timeRange } from "page/data/scope.js";
import { clamp, sum } from "page/data/sums.js";
import { go, onChange, state } from "page/state.js";
import { colour } from "page/ui/colours.js";
import { button, facts, h, legend, plain } from "page/ui/dom.js";
import { count, counted, duration, instant, percent, stretch } from "page/ui/figures.js";
import { Plot } from "page/ui/plot.js";
import { tooltip } from "page/ui/tooltip.js";

const WHOLE_TIME = { from: null, to: null };
const COLUMN_PIXELS = 3;

export function masthead() {
  const command = run.command ?? "";
  const nodes = new Set(ranks.map((rank) => rank.host)).size;
  const part = ranks.length < page.all_ranks ? `${count(ranks.length)} of ` : "";
  const paused = sum(ranks, (rank) => rank.paused_s) / ranks.length;
  document.title = `${plain(command)} – ptsample`;
  return h("header", {}, h("div", { class: "command", title: command }, command), h("ul", {}, [
    (run.is_mpi || page.all_ranks > 1) && `${part}${counted(page.all_ranks, "rank")} on ${counted(nodes, "node")}`,
    run.mpi_library ?? (run.is_mpi ? "MPI" : "no MPI seen"),
    duration(run.elapsed_s),
    Boolean(run.attached) && `attached${(run.job_ranks ?? 0) > 1 ? ` to a job of ${count(run.job_ranks)} ranks` : ""}`,
    !run.attached && (run.exit_status === null ? "not finished" : `exit status ${run.exit_status}`),
    !run.complete && "incomplete recording",
    page.region !== null && `only region "${page.region}"`,
    run.frozen_s > 0 && `${duration(run.frozen_s)} of freeze left out`,
    paused > 0 && `${duration(paused)} of pause left out`,
    page.is_window && `this page covers ${stretch(page.from_s, page.to_s)}`,
  ].filter(Boolean).map((fact) => h("li", {}, fact))));
}

function rankChooser() {
  const all = `all (${ranks[0].rank}-${ranks[ranks.length - 1].rank})`;
  const input = h("input", {
    id: "ranks", placeholder: all, title: "A rank, or a list like 0,2-5", autocomplete: "off",
  });
  const everyRank = button("all-ranks", "All ranks", () => go({ ranks: null }));
  const update = () => {
    input.value = state("ranks") ?? "";
    input.setCustomValidity("");
    everyRank.hidden = !input.value;
  };
  input.addEventListener("input", () => input.setCustomValidity(""));
  input.addEventListener("change", () => {
    const isValid = !input.value.trim() || ranksIn(input.value).length > 0;
    input.setCustomValidity(isValid ? "" : `Give ranks like 0,2-5, from among ${all}.`);
    if (input.reportValidity()) go({ ranks: input.value.trim() });
  });
  onChange(update);
  update();
  return h("span", { class: "control" }, h("label", { for: "ranks" }, "Ranks"), input, everyRank);
}

/** @param {number} from @param {number} to */
function chooseTime(from, to) {
  const length = clamp(to - from, page.bin_s, page.to_s - page.from_s);
  const start = clamp(from, page.from_s, page.to_s - length);
  go(length < page.to_s - page.from_s ? timeRange(start, start + length) : WHOLE_TIME);
}

/** @param {KeyboardEvent} event */
function moveByKey(event) {
  const { from, to } = currentScope(), quarter = (to - from) / 4;
  const steps = new Map([["ArrowLeft", [-1, -1]], ["ArrowRight", [1, 1]], ["+", [1, -1]], ["=", [1, -1]],
    ["-", [-2, 2]], ["Escape", [-1e9, 1e9]]]).get(event.key);
  if (!steps || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  chooseTime(from + steps[0] * quarter, to + steps[1] * quarter);
}

/** The chosen ranks' time in each state, from the start of the run to its end. */
class Strip {
  scope = currentScope();
  /** @type {Float64Array[]} */
  layers = [];
  /** @type {number[] | null} The times between which the pointer is being dragged. */
  dragged = null;
  plot = new Plot({
    label: "Activity over time. Plus and minus zoom, the arrow keys move, Escape shows all.",
    height: 72,
    margin: { left: 0, right: 0, top: 0, bottom: 20 },
  }, () => this.draw());

  constructor() {
    const { canvas } = this.plot;
    Object.assign(canvas, { id: "strip", tabIndex: 0 });
    canvas.addEventListener("keydown", moveByKey);
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.dragged = [this.timeAt(event.offsetX), this.timeAt(event.offsetX)];
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!this.dragged) return;
      this.dragged[1] = this.timeAt(event.offsetX);
      this.plot.redraw();
    });
    canvas.addEventListener("pointerup", () => this.release());
    canvas.addEventListener("dblclick", () => go(WHOLE_TIME));
    tooltip(canvas, (x) => [h("b", {}, instant(this.timeAt(x), page.bin_s)),
      facts(this.sharesAt(x).map((share, i) => [STATES[i].title, percent(share)]))]);
  }

  release() {
    const [from, to] = (this.dragged ?? [0, 0]).sort((a, b) => a - b);
    this.dragged = null;
    if (to - from > (page.to_s - page.from_s) / 400) chooseTime(from, to);
    this.plot.redraw();
  }

  update() {
    const before = this.layers.length && this.scope.bands.join();
    this.scope = currentScope();
    if (this.scope.bands.join() !== before) {
      this.layers = STATES.map(({ key }) => overTime(activity[key], this.scope.bands));
    }
    this.plot.redraw();
  }

  /** @param {number} x */
  timeAt(x) {
    return clamp(this.plot.across(page.from_s, page.to_s).value(x), page.from_s, page.to_s);
  }

  /** Of the column of pixels at x. @param {number} x */
  sharesAt(x) {
    /** @param {number} pixel */
    const binAt = (pixel) => Math.floor((this.timeAt(pixel) - page.from_s) / page.bin_s);
    const first = Math.min(binAt(x), page.bins - 1), end = Math.max(binAt(x + COLUMN_PIXELS), first + 1);
    const room = (binTime(end) - binTime(first)) * this.scope.ranks.length;
    return this.layers.map((layer) => layer.subarray(first, end).reduce((a, b) => a + b, 0) / room);
  }

  draw() {
    const { context, area } = this.plot, scale = this.plot.across(page.from_s, page.to_s);
    for (let x = 0; x < area.right; x += COLUMN_PIXELS) {
      let y = area.bottom;
      this.sharesAt(x).forEach((share, i) => {
        context.fillStyle = colour(STATES[i].key);
        y -= share * area.bottom;
        context.fillRect(x, y, COLUMN_PIXELS, share * area.bottom);
      });
    }
    this.plot.bottomAxis(scale);
    if (!this.dragged && this.scope.isWholeTime) return;
    const [left, right] = (this.dragged ?? [this.scope.from, this.scope.to])
      .map((time) => scale.pixel(time)).sort((a, b) => a - b);
    context.fillStyle = colour("veil");
    context.fillRect(0, 0, left, area.bottom);
    context.fillRect(right, 0, area.right - right, area.bottom);
    context.strokeStyle = colour("text");
    context.lineWidth = 2;
    context.strokeRect(left, 1, right - left, area.bottom - 2);
  }
}

export function scopeBar() {
  if (!page.bins) return h("div");
  const strip = new Strip(), time = h("span", { id: "time" });
  const wholeRun = button("whole-run", "Whole run", () => go(WHOLE_TIME));
  const hint = h("span", { class: "muted" }, "Drag below to narrow it");
  const update = () => {
    strip.update();
    const { from, to, isWholeTime } = strip.scope;
    time.textContent = stretch(from, to);
    wholeRun.hidden = isWholeTime;
    hint.hidden = !isWholeTime;
  };
  onChange(update);
  update();
  return h("section", { class: "scope", "aria-label": "Ranks and time" },
    h("div", { class: "controls" }, ranks.length > 1 && rankChooser(),
      h("span", { class: "control" }, h("b", {}, "Time"), time, wholeRun, hint), legend(STATES)),
    strip.plot.canvas);
}
