// Ranks against time. Its parts are in timeline/.
import { page, ranks, run } from "page/data/run.js";
import { clamp } from "page/data/sums.js";
import { amend, go } from "page/state.js";
import { gaps, messages, path, preemptions } from "page/timeline/detail.js";
import { Frame, MARGIN } from "page/timeline/frame.js";
import { listenToKeys, listenToPointer, listenToWheel } from "page/timeline/input.js";
import { chosenItem, itemAt } from "page/timeline/items.js";
import { arrowOf, chooseArrows, paintArrows, paintPath, stroke } from "page/timeline/lines.js";
import { paintVisits } from "page/timeline/marks.js";
import { currentMoment, detailNote, momentNote, traceNote } from "page/timeline/notes.js";
import { Resources } from "page/timeline/resources.js";
import { kindsOf, paintBars, paintCalls, paintMargins, paintPreemptions } from "page/timeline/rows.js";
import { LANES } from "page/timeline/visits.js";
import { colour } from "page/ui/colours.js";
import { button, facts, h, legend, link } from "page/ui/dom.js";
import { count, counted, duration } from "page/ui/figures.js";
import { Plot } from "page/ui/plot.js";
import { hideTip, tooltip } from "page/ui/tooltip.js";

/** @typedef {import("page/timeline/items.js").Item} Item */

/** Browsers limit how often the URL may change. */
const URL_DELAY_MS = 120;

const LAYERS = [
  { key: "messages", title: "Messages", exists: messages.from.length > 0 },
  { key: "path", title: "Critical path", exists: path.length > 0 },
  { key: "preemptions", title: "Preempted", exists: preemptions.from.length > 0 },
  { key: "marks", title: "Regions and probes", exists: LANES.length > 0 },
].filter(({ exists }) => exists);

const KEYS = "Keys: + and − zoom, ← → move, Home shows all, ↑ ↓ choose a rank, [ and ] size the rows. " +
  "N goes to the next bar, M to the next message, and with Shift back. Enter opens its source; " +
  "Shift+Enter that of a message's receive.";

/** @param {Item} item */
function tipOf({ title, facts: pairs, targets, end = 0 }) {
  const target = targets[end];
  return [h("b", {}, title), facts(pairs), target && h("p", { class: "muted" }, `Click for ${target.label}`)];
}

class Timeline {
  frame = new Frame();
  /** @type {import("page/timeline/lines.js").Arrow[]} */
  arrows = [];
  /** @type {number[] | null} */
  selection = null;
  legend = h("div", { id: "colours", class: "legends" });
  status = h("span", { id: "shown", class: "muted small" });
  chosen = h("div", { id: "chosen", "aria-live": "polite" });
  detail = h("div", { class: "detail" });
  isDue = false;
  timer = 0;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    const { frame } = this;
    const height = clamp(frame.ranks.length * (100 + 12 * LANES.length), 100, clamp(innerHeight - 440, 304, 760));
    /** @type {import("page/timeline/input.js").Handlers} */
    const handlers = {
      changed: () => this.changed(),
      selecting: (range) => {
        this.selection = range;
        this.redraw();
      },
      clicked: (x, y) => this.click(x, y),
      follow: (target) => this.follow(target),
    };
    this.plot = new Plot({
      label: `Ranks against time. ${KEYS}`, height: height + MARGIN.top + MARGIN.bottom, margin: MARGIN, signal,
    }, () => this.draw());
    const canvas = Object.assign(this.plot.canvas, { id: "timeline", tabIndex: 0, role: "application" });
    for (const listen of [listenToKeys, listenToPointer, listenToWheel]) listen(canvas, frame, handlers);
    tooltip(canvas, (x, y) => {
      const item = this.timer || this.selection ? null : itemAt(frame, this.arrows, x, y);
      canvas.style.cursor = y > frame.area.bottom ? "col-resize" : x < frame.area.left ? "pointer" : "";
      return item && tipOf(item);
    });
    this.resources = new Resources(frame, signal, (track) => listenToWheel(track, frame, handlers));
    this.resources.update();
    signal.addEventListener("abort", () => clearTimeout(this.timer));
    this.describe();
  }

  redraw() {
    if (this.isDue) return;
    this.isDue = true;
    requestAnimationFrame(() => {
      this.isDue = false;
      this.plot.redraw();
      this.resources.update();
    });
  }

  changed() {
    hideTip();
    this.redraw();
    clearTimeout(this.timer);
    this.timer = window.setTimeout(() => this.save(), URL_DELAY_MS);
    this.plot.canvas.closest("main")?.setAttribute("aria-busy", "true");
  }

  save() {
    clearTimeout(this.timer);
    this.timer = 0;
    amend(this.frame.state);
    this.describe();
    this.plot.canvas.closest("main")?.setAttribute("aria-busy", "false");
  }

  /** @param {import("page/timeline/items.js").Target | null | undefined} target */
  follow(target) {
    if (!target) return;
    this.save();
    // A stretch this short may hold no sample of the line.
    go({ ...target.state, from: null, to: null });
  }

  /** @param {number} x @param {number} y */
  click(x, y) {
    const { frame } = this, item = itemAt(frame, this.arrows, x, y), { rank } = frame.ranks[frame.rowAt(y)];
    if (x >= frame.area.left) return this.follow(item?.targets[item.end ?? 0]);
    frame.reach(rank === frame.rank ? NaN : rank, NaN);
    this.changed();
  }

  describe() {
    const { frame } = this, item = chosenItem(frame);
    const isMasked = page.region !== null || ranks.some((rank) => rank.paused_s > 0);
    const hasGaps = run.trace !== "off" && ((gaps.from.length > 0 && !isMasked) || (run.traced_fraction ?? 1) < 1);
    const leftOut = page.region === null ? "paused, so not recorded" : "outside the region";
    this.legend.replaceChildren(legend(kindsOf(frame.byFunction)),
      hasGaps ? h("span", { class: "key untraced small" }, "Calls not traced") : "",
      isMasked ? h("span", { class: "small", id: "left-out" }, `Blank: ${leftOut}`) : "");
    this.detail.replaceChildren(detailNote(frame));
    this.chosen.replaceChildren(item ? h("div", { class: "card chosen" }, h("h2", {}, item.title), facts(item.facts),
      h("p", { class: "links" }, item.targets.map((target) => (
        target && link({ ...target.state, from: null, to: null }, `Go to ${target.label}`))))) : "");
  }

  /** @param {{rank: number, from: number, to: number}} bar */
  outline({ rank, from, to }) {
    const { frame } = this, { top, bottom } = frame.barOf(frame.rowOf.get(rank) ?? NaN), shape = new Path2D();
    const [left, right] = [from, to].map((time) => clamp(frame.scale.pixel(time), 0, frame.area.right + 9));
    shape.rect(left, top, right - left, bottom - top);
    stroke(this.plot.context, shape, 2);
  }

  paintMessages() {
    const { frame } = this, isShown = !frame.hidden.has("messages") && frame.isExact && frame.rowHeight >= 3;
    const { arrows, all, isEstimate } = isShown ? chooseArrows(frame) : { arrows: [], all: 0, isEstimate: false };
    const words = arrows.length < all
      ? `${count(arrows.length)} of ${isEstimate ? "about " : ""}${counted(all, "message")} drawn; zoom in for all`
      : all > 0 && counted(all, "message");
    const isTooSmall = !isShown && !frame.hidden.has("messages") && messages.from.length > 0;
    this.arrows = arrows;
    this.status.textContent = [`${duration(frame.to - frame.from)} in view`,
      isTooSmall ? "zoom in, with taller rows, for messages" : words].filter(Boolean).join(" · ");
    this.plot.context.globalAlpha = arrows.length < all ? 0.55 : 1;
    paintArrows(this.plot.context, frame, arrows);
    this.plot.context.globalAlpha = 1;
  }

  paintChoices() {
    const { frame, plot: { context } } = this, item = chosenItem(frame), moment = currentMoment();
    if (moment) this.outline({ rank: moment.waiter, from: moment.from_s, to: moment.to_s });
    if (item?.bar) this.outline(item.bar);
    if (item?.message !== undefined) paintArrows(context, frame, [arrowOf(frame, item.message)], 3);
    if (!this.selection) return;
    const [left, right] = this.selection.map((time) => frame.scale.pixel(time));
    context.fillStyle = colour("veil");
    context.fillRect(0, 0, left, frame.area.bottom);
    context.fillRect(right, 0, frame.area.right, frame.area.bottom);
  }

  draw() {
    const { frame, plot } = this, { context } = plot, area = frame.area = plot.area;
    context.save();
    context.beginPath();
    context.rect(area.left, area.top, area.right - area.left, area.bottom - area.top);
    context.clip();
    paintBars(plot, frame);
    if (!frame.hidden.has("preemptions")) paintPreemptions(plot, frame);
    paintCalls(plot, frame);
    paintVisits(plot, frame);
    if (!frame.hidden.has("path")) paintPath(context, frame);
    this.paintMessages();
    this.paintChoices();
    context.restore();
    paintMargins(plot, frame);
    plot.bottomAxis(frame.scale);
  }

  /** @param {string} id @param {string} label @param {() => void} action */
  button(id, label, action) {
    return button(id, label, () => {
      action();
      this.changed();
    });
  }

  controls() {
    const { frame } = this;
    const colours = h("select", { id: "colour" }, h("option", { value: "state" }, run.is_mpi ? "MPI state" : "State"),
      h("option", { value: "function", selected: frame.byFunction }, "Function"));
    colours.addEventListener("change", () => {
      frame.byFunction = colours.value === "function";
      this.changed();
    });
    const layers = LAYERS.map(({ key, title }) => {
      const box = h("input", { id: `show-${key}`, type: "checkbox", checked: !frame.hidden.has(key) });
      box.addEventListener("change", () => {
        frame.hidden[box.checked ? "delete" : "add"](key);
        this.changed();
      });
      return h("label", { class: "layer" }, box, h("span", { class: `sign sign-${key}` }), title);
    });
    return h("div", { class: "controls" },
      h("span", { class: "control" }, h("label", { for: "colour" }, "Colour by"), colours), layers,
      h("span", { class: "control zooms" },
        frame.ranks.length > 4 && this.button("taller", "Taller rows", () => frame.zoomRows(0.5)),
        frame.ranks.length > 4 && this.button("lower", "More rows", () => frame.zoomRows(2)),
        this.button("zoom-in", "Zoom in", () => frame.zoom(1 / 3)),
        this.button("zoom-out", "Zoom out", () => frame.zoom(3))));
  }
}

/** @type {import("page/views.js").View} */
export const view = {
  how: "Each row is a rank's main thread. Scroll to zoom, drag to move, and drag along the axis to select a stretch; " +
    "the other views follow. Click a bar or an arrow for its source line.",
  render(root, signal) {
    const timeline = new Timeline(signal);
    root.append(h("div", {}, traceNote() || null, momentNote(), timeline.controls(),
      h("div", { class: "card" }, h("div", { class: "above" }, timeline.legend, timeline.status),
        timeline.plot.canvas, timeline.chosen, timeline.resources.element),
      timeline.detail, h("p", { class: "muted small" }, KEYS)));
  },
};
