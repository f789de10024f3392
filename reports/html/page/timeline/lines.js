// What crosses the rows: messages and the critical path.
import { firstAbove, messages, path, pathEnds } from "page/timeline/detail.js";
import { colour } from "page/ui/colours.js";

/**
 * @typedef {import("page/timeline/frame.js").Frame} Frame
 * @typedef {{message: number, x0: number, y0: number, x1: number, y1: number}} Arrow
 */

/** Messages looked at for one picture: of those sent in view, and of those sent before it. */
const MOST_TRIED = 20000;
/** A line that ends further out than this is cut there, since a canvas draws huge ones badly. */
const FAR = 4000;

/** Of a message's end. A rank without a row lies just beyond the other. @param {Frame} frame */
function heightOf(frame, /** @type {number} */ rank, /** @type {number} */ other) {
  const row = frame.rowOf.get(rank), { top, bottom } = frame.barOf(row ?? frame.rowOf.get(other) ?? NaN);
  return (top + bottom) / 2 + (row === undefined ? Math.sign(rank - other) * frame.rowHeight / 2 : 0);
}

/** @param {Frame} frame @param {number} message @returns {Arrow} */
export function arrowOf(frame, message) {
  const { scale } = frame, src = messages.src[message], dst = messages.dst[message];
  return {
    message,
    x0: scale.pixel(messages.from[message]),
    y0: heightOf(frame, src, dst),
    x1: scale.pixel(messages.to[message]),
    y1: heightOf(frame, dst, src),
  };
}

/** As many as can be told apart, evenly chosen, and how many there are. @param {Frame} frame */
export function chooseArrows(frame) {
  const first = firstAbove(messages.from, frame.from), end = firstAbove(messages.from, frame.to);
  const stride = Math.ceil((end - first) / MOST_TRIED) || 1, middle = frame.top + frame.rows / 2;
  /** @type {number[]} */
  const found = [];
  /** @param {number} rank */
  const isInView = (rank) => Math.abs((frame.rowOf.get(rank) ?? NaN) + 0.5 - middle) <= frame.rows / 2;
  /** @param {number} message */
  const isWanted = (message) => isInView(messages.src[message]) || isInView(messages.dst[message]);
  for (let message = Math.max(first - MOST_TRIED, 0); message < first; message++) {
    if (messages.to[message] > frame.from && isWanted(message)) found.push(message);
  }
  const earlier = found.length;
  for (let message = first; message < end; message += stride) if (isWanted(message)) found.push(message);
  const all = earlier + (found.length - earlier) * stride;
  const room = Math.round((frame.area.right - frame.area.left) / 8 * Math.min(Math.max(frame.rows / 4, 1), 4));
  const wanted = all <= room && stride === 1 ? all : Math.min(Math.round(room / 4), found.length);
  // The golden ratio keeps step with no program, so both directions of an exchange are chosen.
  const chosen = Array.from({ length: wanted }, (_, i) => (
    found[wanted === all ? i : Math.floor((i + i * 0.618034 % 1) * found.length / wanted)]));
  return { arrows: chosen.map((message) => arrowOf(frame, message)), all, isEstimate: stride > 1 };
}

/** @param {Path2D} shape @param {Arrow} arrow @param {number} head Its length. */
function trace(shape, { x0, y0, x1, y1 }, head) {
  /** @param {number} x */
  const within = (x) => {
    const cut = Math.min(Math.max(x, -FAR), 2 * FAR);
    return /** @type {const} */ ([cut, y0 + (y1 - y0) * (cut - x0) / (x1 - x0)]);
  };
  const [start, end] = Math.abs(x1 - x0) > FAR ? [within(x0), within(x1)] : [[x0, y0], [x1, y1]];
  const angle = Math.atan2(y1 - y0, x1 - x0);
  shape.moveTo(start[0], start[1]);
  shape.lineTo(end[0], end[1]);
  for (const turn of [-0.4, 0.4]) {
    shape.moveTo(end[0], end[1]);
    shape.lineTo(end[0] - head * Math.cos(angle + turn), end[1] - head * Math.sin(angle + turn));
  }
}

/** With a rim, to stand out on any colour. @param {CanvasRenderingContext2D} context @param {Path2D} shape */
export function stroke(context, shape, width = 1, name = "text", rim = 2) {
  Object.assign(context, { strokeStyle: `${colour("surface")}b0`, lineWidth: width + rim, lineJoin: "round" });
  if (rim) context.stroke(shape);
  Object.assign(context, { strokeStyle: colour(name), lineWidth: width });
  context.stroke(shape);
}

/** @param {CanvasRenderingContext2D} context @param {Frame} frame @param {Arrow[]} arrows */
export function paintArrows(context, frame, arrows, width = 1) {
  const shape = new Path2D();
  for (const arrow of arrows) trace(shape, arrow, Math.min(frame.rowHeight / 3, 7) + width - 1);
  stroke(context, shape, width, "text", frame.rowHeight < 10 ? 0 : 1.5);
}

/** Of the path on a rank's row; NaN without a row. @param {Frame} frame @param {number} rank */
export function pathHeight(frame, rank) {
  const { top, bottom } = frame.barOf(frame.rowOf.get(rank) ?? NaN);
  return Math.round(bottom - (bottom - top) * 0.2);
}

/** @param {CanvasRenderingContext2D} context @param {Frame} frame */
export function paintPath(context, frame) {
  const { scale, area } = frame, exact = new Path2D(), joined = new Path2D(), moves = new Path2D();
  const first = firstAbove(pathEnds, frame.from), end = Math.min(firstAbove(pathEnds, frame.to) + 1, path.length);
  const showsMoves = (end - first) * 8 < area.right - area.left;
  /** @param {number} time */
  const pixel = (time) => Math.min(Math.max(scale.pixel(time), area.left - 8), area.right + 8);
  let reached = { x: NaN, y: NaN };
  for (const stay of path.slice(first, end)) {
    const left = pixel(stay.from), right = pixel(stay.to), y = pathHeight(frame, stay.rank);
    if (!showsMoves && right - reached.x < 1 && right - left < 1) continue;
    const shape = stay.stays > 1 ? joined : exact;
    if (showsMoves && left - reached.x < 1 && !Number.isNaN(reached.y + y)) {
      moves.moveTo(left, reached.y);
      moves.lineTo(left, y);
    }
    shape.moveTo(left, y);
    shape.lineTo(right, y);
    reached = { x: right, y };
  }
  const width = frame.rowHeight < 16 ? 2.5 : 4;
  context.setLineDash([2, 3]);
  stroke(context, moves, 1.5, "path", 0);
  context.setLineDash([6, 3]);
  stroke(context, joined, width, "path", 2.5);
  context.setLineDash([]);
  stroke(context, exact, width, "path", 2.5);
}
