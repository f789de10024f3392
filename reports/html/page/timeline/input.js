// The wheel, the pointer and the keys, as changes to the frame.
import { binTime, page } from "page/data/run.js";
import { clamp } from "page/data/sums.js";
import { calls, firstAbove, messages } from "page/timeline/detail.js";
import { chosenItem } from "page/timeline/items.js";
import { binAt } from "page/timeline/lanes.js";

/**
 * @typedef {import("page/timeline/frame.js").Frame} Frame
 *
 * @typedef {object} Handlers
 * @property {() => void} changed The frame has.
 * @property {(range: number[] | null) => void} selecting The times between which the pointer is dragged.
 * @property {(x: number, y: number) => void} clicked
 * @property {(target: import("page/timeline/items.js").Target | null | undefined) => void} follow
 */

const DRAG_PIXELS = 4;

/** Along the rank's bars: calls and the computation between, or else bins. @param {Frame} frame @param {number} way */
function stepAlong(frame, way) {
  const rank = frame.rowOf.has(frame.rank) ? frame.rank : frame.visibleRanks[0].rank;
  const time = frame.at >= frame.from && frame.at <= frame.to ? frame.at : frame.from;
  const row = calls.next(rank, time), [first, end] = calls.rangeOf(rank);
  if (!frame.isExact || !(calls.lead[row] <= time)) {
    return frame.reach(rank, binTime(clamp(binAt(time) + way, 0, page.bins - 1) + 0.5));
  }
  for (let bar = 2 * row + Number(time >= calls.from[row]) + way; bar >= 2 * first && bar < 2 * end; bar += way) {
    const [from, to] = (bar % 2 ? [calls.from, calls.to] : [calls.lead, calls.from]).map((times) => times[bar >> 1]);
    if (from < to) return frame.reach(rank, clamp((from + to) / 2, page.from_s, page.to_s));
  }
}

/** Among the highlighted rank's messages, or all. @param {Frame} frame @param {number} way */
function stepMessages(frame, way) {
  const start = Number.isNaN(frame.message)
    ? firstAbove(messages.from, frame.at >= frame.from ? frame.at : frame.from) - Number(way > 0) : frame.message;
  /** @param {number} rank */
  const isWanted = (rank) => (frame.rowOf.has(frame.rank) ? rank === frame.rank : frame.rowOf.has(rank));
  for (let message = start + way; message >= 0 && message < messages.from.length; message += way) {
    const rank = [messages.src[message], messages.dst[message]].find(isWanted);
    if (rank !== undefined) return frame.reach(rank, messages.from[message], message);
  }
}

/** @param {Frame} frame @param {number} rows */
function stepRows(frame, rows) {
  const row = frame.rowOf.get(frame.rank);
  const wanted = row === undefined ? Math.ceil(frame.top) : clamp(row + Math.round(rows), 0, frame.ranks.length - 1);
  frame.reach(frame.ranks[wanted].rank, frame.at);
}

/** @type {Map<string, (frame: Frame) => void>} */
const KEYS = new Map([
  ["+", (frame) => frame.zoom(0.5)],
  ["=", (frame) => frame.zoom(0.5)],
  ["-", (frame) => frame.zoom(2)],
  ["ArrowLeft", (frame) => frame.pan((frame.from - frame.to) / 4)],
  ["ArrowRight", (frame) => frame.pan((frame.to - frame.from) / 4)],
  ["ArrowUp", (frame) => stepRows(frame, -1)],
  ["ArrowDown", (frame) => stepRows(frame, 1)],
  ["PageUp", (frame) => stepRows(frame, -frame.rows)],
  ["PageDown", (frame) => stepRows(frame, frame.rows)],
  ["]", (frame) => frame.zoomRows(0.5)],
  ["[", (frame) => frame.zoomRows(2)],
  ["n", (frame) => stepAlong(frame, 1)],
  ["N", (frame) => stepAlong(frame, -1)],
  ["m", (frame) => stepMessages(frame, 1)],
  ["M", (frame) => stepMessages(frame, -1)],
  ["Home", (frame) => frame.showTime(page.from_s, Infinity)],
  ["Escape", (frame) => frame.reach(NaN, NaN)],
]);

/** @param {HTMLElement} canvas @param {Frame} frame @param {Handlers} handlers */
export function listenToKeys(canvas, frame, { changed, follow }) {
  canvas.addEventListener("keydown", (event) => {
    const action = KEYS.get(event.key);
    if (event.key === "Enter") follow(chosenItem(frame)?.targets.at(event.shiftKey ? -1 : 0));
    if (!action || event.metaKey || event.ctrlKey !== event.altKey) return;
    event.preventDefault();
    action(frame);
    changed();
  });
}

/** @param {HTMLElement} canvas @param {Frame} frame @param {Handlers} handlers */
export function listenToWheel(canvas, frame, { changed }) {
  canvas.addEventListener("wheel", (event) => {
    const unit = event.deltaMode ? 32 : 1, down = event.deltaY * unit, across = event.deltaX * unit;
    const isBeside = event.offsetX < frame.area.left || event.offsetX > frame.area.right;
    if (isBeside && frame.rows === frame.ranks.length) return;
    event.preventDefault();
    if (event.altKey) frame.zoomRows(2 ** (down / 300), frame.rowAt(event.offsetY));
    else if (isBeside) frame.showRows(frame.top + down / frame.rowHeight, frame.rows);
    else if (event.shiftKey || Math.abs(across) > Math.abs(down)) frame.pan((across || down) * frame.pixelSeconds);
    else frame.zoom(2 ** (down / 200), frame.scale.value(event.offsetX));
    changed();
  }, { passive: false });
}

/** @param {HTMLElement} canvas @param {Frame} frame @param {Handlers} handlers */
export function listenToPointer(canvas, frame, { changed, selecting, clicked }) {
  /** @type {{x: number, y: number, from: number, top: number, selects: boolean, hasMoved: boolean} | null} */
  let press = null;
  /** @param {number[]} pixels */
  const times = (...pixels) => pixels.sort((a, b) => a - b)
    .map((x) => clamp(frame.scale.value(x), frame.from, frame.to));
  canvas.addEventListener("pointerdown", ({ button, pointerId, offsetX: x, offsetY: y, shiftKey }) => {
    if (button) return;
    canvas.setPointerCapture(pointerId);
    press = { x, y, from: frame.from, top: frame.top, selects: shiftKey || y > frame.area.bottom, hasMoved: false };
  });
  canvas.addEventListener("pointermove", ({ offsetX: x, offsetY: y }) => {
    if (!press || !(press.hasMoved ||= Math.hypot(x - press.x, y - press.y) > DRAG_PIXELS)) return;
    if (press.selects) return selecting(times(press.x, x));
    const isThumb = press.x > frame.area.right, rows = (y - press.y) / frame.rowHeight;
    if (!isThumb) frame.showTime(press.from - (x - press.x) * frame.pixelSeconds, frame.to - frame.from);
    frame.showRows(press.top + (isThumb ? rows * frame.ranks.length / frame.rows : -rows), frame.rows);
    changed();
  });
  canvas.addEventListener("pointerup", ({ offsetX: x, offsetY: y }) => {
    if (press && !press.hasMoved) clicked(x, y);
    if (press?.hasMoved && press.selects) {
      const [from, to] = times(press.x, x);
      if (from < to) frame.showTime(from, to - from);
      selecting(null);
      changed();
    }
    press = null;
  });
  canvas.addEventListener("pointercancel", () => selecting(press = null));
}
