// Single calls, messages, samples and preemptions, as data_timeline.c wrote them. Times are seconds.
import { block, records } from "page/data/blocks.js";
import { page, ranks } from "page/data/run.js";

/**
 * @typedef {object} Place A call site, or where a sample fell.
 * @property {string} function
 * @property {number} is_mpi
 * @property {string | null} site
 * @property {string | null} caller
 * @property {string | null} file
 * @property {number} line
 *
 * @typedef {{from: number, to: number}} Span
 * @typedef {Span & {rank: number, function: string | null, site: string | null, stays: number}} Stay
 */

/** The first place with a greater value. @param {ArrayLike<number>} sorted @param {number} value */
export function firstAbove(sorted, value, low = 0, high = sorted.length) {
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] > value) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** A block whose rows are stretches of time. */
export class Spans {
  /** @type {Map<number, [number, number]>} */
  #ranges = new Map();
  /** @type {(string | null)[] | undefined} */
  #texts;

  /** @param {import("page/data/blocks.js").Block} rows @param {string} owner @param {Float64Array} [skipped] */
  constructor(rows, owner, skipped) {
    const [after, ns] = [rows.numbers("after_ns"), rows.numbers("ns")];
    this.rows = rows;
    this.rank = rows.numbers(owner);
    this.from = new Float64Array(rows.length);
    this.to = new Float64Array(rows.length);
    /** For calls: where the computation before each starts. */
    this.lead = skipped ? new Float64Array(rows.length) : this.from;
    for (let row = 0, first = 0, time = 0; row < rows.length; row++) {
      this.lead[row] = (time += skipped?.[row] ?? 0) / 1e9;
      this.from[row] = (time += after[row]) / 1e9;
      this.to[row] = (time += ns[row]) / 1e9;
      if (this.rank[row] === this.rank[row + 1]) continue;
      this.#ranges.set(this.rank[row], [first, first = row + 1]);
    }
  }

  /** A rank's first row, and the one after its last. @param {number} rank */
  rangeOf(rank) {
    return this.#ranges.get(rank) ?? [0, 0];
  }

  /** The rank's first row that ends after the time, or -1. @param {number} rank @param {number} time */
  next(rank, time) {
    const [first, end] = this.rangeOf(rank), row = firstAbove(this.to, time, first, end);
    return row < end ? row : -1;
  }

  /** The row under way at the time, or -1. @param {number} rank @param {number} time */
  at(rank, time, slack = 0) {
    const row = this.next(rank, time - slack);
    return this.from[row] <= time + slack ? row : -1;
  }

  /** From the block's one column of texts. @param {string} column @param {number} row */
  text(column, row) {
    return (this.#texts ??= this.rows.texts(column))[row];
  }
}

const [callRows, messageRows, sampleRows, pauseRows, preemptionRows, gapRows] = await Promise.all(
  ["calls", "messages", "samples", "pauses", "preemptions", "gaps"].map((name) => block(`timeline_${name}`)));
const [foci, rankRows, placeRows, pathRows] = await Promise.all(
  ["timeline", "timeline_ranks", "timeline_places", "path"].map(records));

/** @type {(Place | undefined)[]} */
export const places = placeRows;
/** A call without a place is only the end of its rank's computation. */
export const calls = new Spans(callRows, "rank", callRows.numbers("skipped_ns"));
export const samples = new Spans(sampleRows, "rank");
/** Off the CPU, outside MPI. */
export const pauses = new Spans(pauseRows, "rank");
export const preemptions = new Spans(preemptionRows, "rank");
export const gaps = new Spans(gapRows, "rank");

const sent = new Spans(messageRows, "src");
const order = Uint32Array.from(sent.from.keys()).sort((a, b) => sent.from[a] - sent.from[b] || a - b);
/** @param {Float64Array} column */
const inOrder = (column) => column.map((_, row) => column[order[row]]);

/** In the order of sending. */
export const messages = {
  from: inOrder(sent.from),
  to: inOrder(sent.to),
  src: inOrder(sent.rank),
  dst: inOrder(messageRows.numbers("dst")),
  bytes: inOrder(messageRows.numbers("bytes")),
  sendPlace: inOrder(messageRows.numbers("send_place")),
  receivePlace: inOrder(messageRows.numbers("receive_place")),
};

/** @type {Stay[]} */
export const path = pathRows.map((row) => ({ ...row, from: row.from_s, to: row.to_s }));
export const pathEnds = path.map((stay) => stay.to);

/** @type {Map<number, Span>} Of the ranks whose detail was read. */
export const lives = new Map(rankRows.map((row) => [row.rank, { from: row.start_s, to: row.end_s }]));
export const hasAllRanks = ranks.every(({ rank }) => lives.has(rank));

/** @type {Span} */
export const readSpan = { from: foci[0]?.from_s ?? page.from_s, to: foci[0]?.to_s ?? page.to_s };

/** @param {"reach_s" | "preemptions_reach_s"} column */
function keptSpans(column) {
  /** @type {Span[]} */
  const spans = [];
  for (const focus of foci.sort((a, b) => a.at_s - b.at_s)) {
    const reach = focus[column] ?? Infinity, last = spans.at(-1);
    const from = Math.max(focus.at_s - reach, readSpan.from), to = Math.min(focus.at_s + reach, readSpan.to);
    if (last && from <= last.to) last.to = to;
    else if (from < to) spans.push({ from, to });
  }
  return spans;
}

/** Where those ranks have their calls, messages and samples; and where their preemptions. */
export const kept = keptSpans("reach_s"), keptPreemptions = keptSpans("preemptions_reach_s");
/** Some are missing even there. */
export const hasHoles = Boolean(foci[0]?.is_thinned) ||
  [callRows, messageRows, sampleRows, pauseRows, preemptionRows, gapRows].some((rows) => rows.dropped > 0);

/** The rank's sample outside MPI that is nearest to the time, or -1. @param {number} rank @param {number} time */
export function nearestSample(rank, time, most = 256) {
  const [first, end] = samples.rangeOf(rank), place = samples.rows.numbers("place");
  let after = firstAbove(samples.to, time, first, end), before = after - 1;
  for (let tries = 0; tries < most && (before >= first || after < end); tries++) {
    const isBefore = after === end || (before >= first && time - samples.to[before] < samples.to[after] - time);
    const row = isBefore ? before-- : after++;
    if (!places[place[row]]?.is_mpi) return row;
  }
  return -1;
}
