// Paints the ranks' rows. The work is bounded by the pixels, whatever the number of ranks and calls.
import { STATES } from "page/data/activity.js";
import { bands, run } from "page/data/run.js";
import { calls, firstAbove, gaps, lives, places, preemptions, samples } from "page/timeline/detail.js";
import { binAt, FUNCTIONS, Lane, MARKED, ribbonOf } from "page/timeline/lanes.js";
import { ABSENT, COMPUTE, FIRST_FUNCTION, KINDS, MPI, OFF, OTHER_FUNCTION, WAITING } from "page/timeline/ribbon.js";
import { colour } from "page/ui/colours.js";
import { plain } from "page/ui/dom.js";
import { count, shortName } from "page/ui/figures.js";

/**
 * @typedef {import("page/timeline/frame.js").Frame} Frame
 * @typedef {import("page/ui/plot.js").Plot} Plot
 */

/** A lower bar has no room to stack the kinds, and mixes their dots. */
const LOWEST_STACK = 7;
const LOWEST_ROW = 2;
const PROBES = 15;
const OUTLIERS = bands.filter((band) => band.is_outlier).map((band) => band.first);
const DOTS_ACROSS = 4;
const DOTS = [0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5].map((level) => (level + 0.5) / 16);
const KIND_OF_STATE = { compute: COMPUTE, mpi: MPI, waiting: WAITING, off: OFF };

/** key is a colour's name. @param {boolean} byFunction @returns {{kind: number, key: string, title: string}[]} */
export function kindsOf(byFunction) {
  if (!byFunction) return STATES.map((entry) => ({ ...entry, kind: KIND_OF_STATE[entry.key] }));
  return [
    ...FUNCTIONS.map((name, i) => ({ kind: FIRST_FUNCTION + i, key: `series-${i}`, title: shortName(name) })),
    { kind: OTHER_FUNCTION, key: "series-7", title: "Other functions" },
    ...run.is_mpi ? [{ kind: MPI, key: "pale", title: "MPI" }] : [],
    { kind: OFF, key: "off", title: "Off CPU" },
  ];
}

/** As ImageData holds it. @param {string} name */
function packed(name) {
  const value = parseInt(colour(name).slice(1), 16);
  return new Uint32Array(Uint8Array.of(value >> 16, value >> 8, value, 255).buffer)[0];
}

/** Where rows are lower than pixels, one stands for its neighbours. @param {Frame} frame */
export function drawnRows(frame) {
  const step = Math.ceil(LOWEST_ROW / frame.rowHeight), rows = [];
  const end = Math.min(frame.top + frame.rows, frame.ranks.length);
  const preferred = [frame.rank, ...OUTLIERS].map((rank) => frame.rowOf.get(rank) ?? -1);
  for (let row = Math.floor(frame.top / step) * step; row < end; row += step) {
    const rank = frame.ranks[preferred.find((other) => other >= row && other < row + step) ?? row];
    rows.push({ rank, ...frame.barOf(row), bottom: frame.barOf(row + step - 1).bottom });
  }
  return rows;
}

/** Between two of these columns, all show the same bins. @param {Frame} frame @param {number} width */
function edgesOfBins({ from, pixelSeconds: seconds }, width) {
  const edges = [];
  for (let x = 0, before = ""; x < width; x++) {
    const time = from + x * seconds, first = binAt(time);
    const bins = `${first} ${binAt(time + seconds / 2)} ${Math.max(binAt(time + seconds), first + 1)}`;
    if (bins !== before) edges.push(x);
    before = bins;
  }
  return [...edges, width];
}

const sheet = document.createElement("canvas");

/** @param {Plot} plot @param {Frame} frame */
export function paintBars({ context }, frame) {
  const { left, right, bottom: height } = frame.area, width = right - left, seconds = frame.pixelSeconds;
  const image = new ImageData(width, height), pixels = new Uint32Array(image.data.buffer);
  const palette = new Uint32Array(KINDS), ground = packed("surface");
  for (const { kind, key } of kindsOf(frame.byFunction)) palette[kind] = packed(key);
  // Calls can show waiting in a part of a run whose tables have none.
  palette[WAITING] = packed("waiting");
  const binEdges = edgesOfBins(frame, width), columnEdges = Array.from({ length: width + 1 }, (_, x) => x);
  const afterCompute = frame.byFunction ? FIRST_FUNCTION : MPI;
  for (const { rank, top, bottom } of drawnRows(frame)) {
    const lane = new Lane(rank, frame.byFunction, frame.isExact), isStacked = bottom - top >= LOWEST_STACK;
    const first = Math.max(top, frame.area.top), end = Math.min(bottom, height);
    const edges = lane.ribbon ? columnEdges : binEdges;
    for (let i = 1; i < edges.length; i++) {
      const time = frame.from + edges[i - 1] * seconds, shares = lane.measure(time, time + seconds);
      const isUntraced = lane.isUntraced(time + seconds / 2);
      for (let y = first; y < end; y++) {
        for (let x = edges[i - 1], last = Math.min(x + DOTS_ACROSS, edges[i]); x < last; x++) {
          let level = isStacked ? (bottom - y - 0.5) / (bottom - top) : DOTS[y % 4 * 4 + x % 4], kind = COMPUTE;
          while (kind < ABSENT && (level -= shares[kind]) > 0) kind = kind === COMPUTE ? afterCompute : kind + 1;
          for (let at = x; at < edges[i]; at += DOTS_ACROSS) {
            pixels[y * width + at] = isUntraced && (at + y) % 7 === 0 ? ground : palette[kind];
          }
        }
      }
    }
  }
  Object.assign(sheet, { width, height }).getContext("2d")?.putImageData(image, 0, 0);
  context.imageSmoothingEnabled = false;
  context.drawImage(sheet, left, 0);
}

/**
 * Visits those of a rank's spans that are wide enough, with their visible pixels.
 * @param {Frame} frame @param {Pick<import("page/timeline/detail.js").Spans, "from" | "to" | "next">} spans
 * @param {number} rank @param {number} least @param {(row: number, left: number, right: number) => void} visit
 */
export function eachWide(frame, spans, rank, least, visit) {
  const { scale, area } = frame;
  for (let x = area.left, row; x < area.right && (row = spans.next(rank, scale.value(x))) >= 0;) {
    const left = Math.max(scale.pixel(spans.from[row]), area.left);
    const right = Math.min(scale.pixel(spans.to[row]), area.right);
    if (right - left >= least && right > x) visit(row, left, right);
    x = Math.max(x + least, right + 0.01);
  }
}

/**
 * The first of the texts that fits, if any does.
 * @param {CanvasRenderingContext2D} context @param {string[]} texts
 * @param {number} left @param {number} right @param {number} y
 */
export function write(context, texts, left, right, y) {
  const text = texts.map(plain).find((wanted) => context.measureText(wanted).width + 8 < right - left);
  context.textAlign = "center";
  if (text) context.fillText(text, (left + right) / 2, y);
}

/** The computation before each call. */
const leads = { from: calls.lead, to: calls.from, next: calls.next.bind(calls) };

/** The function that most of some samples there are in. @param {number} rank @param {number} from @param {number} to */
function mainFunction(rank, from, to) {
  const range = samples.rangeOf(rank), [first, end] = [from, to].map((time) => firstAbove(samples.to, time, ...range));
  const place = samples.rows.numbers("place"), length = Math.min(end - first, PROBES);
  const names = Array.from({ length }, (_, i) => (
    places[place[first + Math.floor(i * (end - first) / length)]]?.function));
  return names.find((name) => 2 * names.filter((other) => other === name).length > length);
}

/** Parts calls from their neighbours, and names them and the work between. @param {Plot} plot @param {Frame} frame */
export function paintCalls({ context }, frame) {
  const place = calls.rows.numbers("place");
  for (const { rank, top, bottom } of frame.isExact && frame.rowHeight >= 14 ? drawnRows(frame) : []) {
    const y = (top + bottom) / 2;
    eachWide(frame, leads, rank.rank, frame.byFunction ? Infinity : 48, (row, left, right) => {
      const name = mainFunction(rank.rank, calls.lead[row], calls.from[row]);
      const holdsGap = gaps.from[gaps.next(rank.rank, calls.lead[row])] < calls.from[row];
      context.fillStyle = "#000";
      if (name && !holdsGap) write(context, [shortName(name)], left, right, y);
    });
    eachWide(frame, calls, rank.rank, 12, (row, left, right) => {
      const name = places[place[row]]?.function ?? "";
      context.fillStyle = colour("surface");
      if (calls.from[row] > frame.from) context.fillRect(Math.floor(left), top, 1, bottom - top);
      context.fillStyle = frame.byFunction ? colour("text") : "#000";
      write(context, [name, name.replace("MPI_", "")], left, right, y);
    });
  }
}

/** @param {Plot} plot @param {Frame} frame */
export function paintPreemptions({ context }, frame) {
  const shares = new Float64Array(KINDS), seconds = frame.pixelSeconds, { left, right } = frame.area;
  for (const { rank: { rank }, above, top, bottom } of drawnRows(frame)) {
    if (!lives.has(rank) || preemptions.next(rank, frame.from) < 0) continue;
    const ribbon = ribbonOf("preemptions", rank), height = above ? above - 1 : bottom - top, y = top - above;
    context.fillStyle = colour("preempted");
    for (let x = 0; x < right - left; x++) {
      ribbon.addShares(frame.from + x * seconds, frame.from + (x + 1) * seconds, shares.fill(0));
      context.globalAlpha = Math.min(shares[MARKED], 1);
      if (shares[MARKED]) context.fillRect(left + x, y, 1, height);
    }
    context.globalAlpha = 1;
    context.fillStyle = colour("surface");
    if (height < 10) continue;
    eachWide(frame, preemptions, rank, 24, (row, start, end) => {
      const culprit = preemptions.text("culprit", row);
      write(context, culprit ? [`preempted by ${culprit}`, culprit] : ["preempted"], start, end, y + height / 2 + 0.5);
    });
  }
}

/** The ranks' names, and a scroll bar. @param {Plot} plot @param {Frame} frame */
export function paintMargins(plot, frame) {
  const { context } = plot, { area, rowHeight, ranks } = frame, chosen = frame.rowOf.get(frame.rank);
  const step = [1, 2, 5].flatMap((digit) => [0, 1, 2, 3, 4, 5].map((power) => digit * 10 ** power))
    .sort((a, b) => a - b).find((rows) => rows * rowHeight >= (rows > 1 ? 22 : 13)) ?? ranks.length;
  /** @param {number} row */
  const middle = (row) => (frame.barOf(row).top + frame.barOf(row).bottom) / 2;
  const hasHosts = rowHeight >= 40 && ranks.some(({ host }) => host !== ranks[0].host);
  const end = Math.min(frame.top + frame.rows, ranks.length);
  for (let row = Math.floor(frame.top / step) * step; row < end; row += step) {
    const y = middle(row);
    if (y < area.top - 2 || y > area.bottom) continue;
    if (chosen === undefined || Math.abs(y - middle(chosen)) > 12) {
      plot.label(`rank ${count(ranks[row].rank)}`, area.left - 10, y, "right");
    }
    if (hasHosts) plot.label(ranks[row].host.slice(0, 14), area.left - 10, y + 15, "right");
  }
  if (chosen !== undefined && middle(chosen) >= area.top && middle(chosen) <= area.bottom) {
    context.fillStyle = colour("accent");
    context.fillRect(area.left - 5, middle(chosen) - rowHeight * 0.36 - 2, 3, rowHeight * 0.72 + 4);
    const text = `rank ${count(frame.rank)}`, width = context.measureText(text).width;
    context.fillRect(area.left - 15 - width, middle(chosen) - 8, width + 10, 16);
    context.fillStyle = colour("surface");
    context.textAlign = "right";
    context.fillText(text, area.left - 10, middle(chosen));
  }
  if (frame.rows >= ranks.length) return;
  const height = area.bottom - area.top, thumb = Math.max(height * frame.rows / ranks.length, 14);
  context.fillStyle = colour("line");
  context.fillRect(area.right + 5, area.top, 6, height);
  context.fillStyle = colour("muted");
  context.fillRect(area.right + 5, area.top + (height - thumb) * frame.top / (ranks.length - frame.rows), 6, thumb);
}
