// What a rank did at any time, by state or by function: from its detail where it has some, else from the bins.
import { activity, activityBlock, cell } from "page/data/activity.js";
import { bands, binTime, page, run } from "page/data/run.js";
import { samples as binnedSamples, spotOf } from "page/data/samples.js";
import { clamp, obtain } from "page/data/sums.js";
import { calls, gaps, lives, pauses, places, preemptions, readSpan, samples } from "page/timeline/detail.js";
import {
  ABSENT, COMPUTE, FIRST_FUNCTION, KINDS, MPI, OFF, OTHER_FUNCTION, Ribbon, UNKNOWN, WAITING,
} from "page/timeline/ribbon.js";

/** @typedef {import("page/data/run.js").Rank} Rank */

/** The kind of a ribbon that only marks some stretches. */
export const MARKED = 1;

const [sampleBand, sampleBin, sampleBins, sampleKey, sampleNs] = ["band", "bin", "bins", "key", "ns"]
  .map((name) => binnedSamples.numbers(name));

function busiestFunctions() {
  /** @type {Map<string, number>} */
  const times = new Map();
  sampleKey.forEach((key, row) => {
    const { name, is_mpi: isMpi } = spotOf(key).frame.func;
    if (!isMpi) times.set(name, (times.get(name) ?? 0) + sampleNs[row]);
  });
  return [...times].sort((a, b) => b[1] - a[1]).slice(0, OTHER_FUNCTION - FIRST_FUNCTION).map(([name]) => name);
}

/** Those with a colour of their own. They are the whole page's, so that zooming changes no colour. */
export const FUNCTIONS = busiestFunctions();

/** @param {string} name */
const kindOf = (name) => (FUNCTIONS.includes(name) ? FIRST_FUNCTION + FUNCTIONS.indexOf(name) : OTHER_FUNCTION);
const placeKinds = places.map((place) => (place?.is_mpi ? MPI : kindOf(place?.function ?? "")));

/** @param {import("page/timeline/detail.js").Spans} spans @param {number} rank */
function marks(spans, rank) {
  const ribbon = new Ribbon(), [first, end] = spans.rangeOf(rank);
  for (let row = first; row < end; row++) ribbon.change(spans.from[row], MARKED).change(spans.to[row], UNKNOWN);
  return ribbon;
}

/** @param {number} rank */
function states(rank) {
  const ribbon = new Ribbon(), [first, end] = calls.rangeOf(rank), waited = calls.rows.numbers("wait_ns");
  const life = lives.get(rank) ?? { from: -Infinity, to: Infinity };
  ribbon.change(-Infinity, ABSENT).change(life.from, UNKNOWN);
  for (let row = first; row < end; row++) {
    ribbon.change(calls.lead[row], COMPUTE).change(calls.from[row], WAITING)
      .change(Math.min(calls.from[row] + waited[row] / 1e9, calls.to[row]), MPI).change(calls.to[row], UNKNOWN);
  }
  return ribbon.change(life.to, ABSENT)
    .with(marks(pauses, rank), (kind, isOff) => (isOff && kind === COMPUTE ? OFF : kind))
    .with(marks(gaps, rank), (kind, isGap) => (isGap ? UNKNOWN : kind));
}

/**
 * Each sample stands for the time that is nearer to it than to another.
 * @param {number} rank @param {boolean} isOwnCode Leaves out those in MPI, and the others reach any distance.
 */
function nearest(rank, isOwnCode) {
  const ribbon = new Ribbon(), [first, end] = samples.rangeOf(rank), place = samples.rows.numbers("place");
  let before = -Infinity, reached = -Infinity;
  for (let row = first; row < end; row++) {
    const kind = placeKinds[place[row]] ?? OTHER_FUNCTION, time = samples.to[row];
    const reach = isOwnCode ? Infinity : time - samples.from[row];
    if (isOwnCode && kind === MPI) continue;
    const start = Math.max((before + time) / 2, time - reach);
    ribbon.change(Math.min(reached, start), UNKNOWN).change(start, kind);
    [before, reached] = [time, time + reach];
  }
  return reached < Infinity ? ribbon.change(reached, UNKNOWN) : ribbon;
}

/** @param {number} rank */
const functions = (rank) => ribbonOf("states", rank)
  .with(nearest(rank, true), (kind, own) => (kind === COMPUTE ? own || OTHER_FUNCTION : kind === WAITING ? MPI : kind))
  .with(nearest(rank, false), (kind, any) => kind || any);

const MAKERS = {
  states,
  functions,
  gaps: (/** @type {number} */ rank) => marks(gaps, rank),
  preemptions: (/** @type {number} */ rank) => marks(preemptions, rank),
};
/** @type {Map<string, Ribbon>} */
const ribbons = new Map();

/** @param {keyof typeof MAKERS} what @param {number} rank @returns {Ribbon} */
export const ribbonOf = (what, rank) => obtain(ribbons, `${what} ${rank}`, () => MAKERS[what](rank));

/** @param {number} time */
export const binAt = (time) => clamp(Math.floor((time - page.from_s) / page.bin_s), 0, page.bins - 1);

/** @param {number} band @param {(row: number) => void} visit */
function eachSampleRow(band, visit) {
  for (let row = sampleBand.indexOf(band); row >= 0 && sampleBand[row] === band; row++) visit(row);
}

/** A bin without samples is taken to be like the one before. @param {number} band @param {Float32Array} shares */
function divideCompute(band, shares) {
  const times = new Float64Array(page.bins * KINDS);
  eachSampleRow(band, (row) => {
    const { name, is_mpi: isMpi } = spotOf(sampleKey[row]).frame.func, kind = kindOf(name);
    const end = isMpi ? 0 : Math.min(sampleBin[row] + sampleBins[row], page.bins);
    for (let bin = sampleBin[row]; bin < end; bin++) times[bin * KINDS + kind] += sampleNs[row];
  });
  let mix = new Float64Array(KINDS).fill(1, OTHER_FUNCTION, MPI), total = 1;
  for (let at = 0; at < shares.length; at += KINDS) {
    const own = times.subarray(at, at + KINDS), sum = own.reduce((a, b) => a + b);
    if (sum > 0) [mix, total] = [own, sum];
    for (let kind = FIRST_FUNCTION; kind < MPI; kind++) shares[at + kind] = shares[at + COMPUTE] * mix[kind] / total;
    shares[at + MPI] += shares[at + WAITING];
    shares[at + COMPUTE] = shares[at + WAITING] = 0;
  }
}

/** @param {number} band @param {boolean} byFunction */
function divideBins(band, byFunction) {
  const shares = new Float32Array(page.bins * KINDS);
  for (let bin = 0; bin < page.bins; bin++) {
    const at = cell(band, bin), room = (binTime(bin + 1) - binTime(bin)) * bands[band].count;
    const isDivided = !Number.isNaN(activity.compute[at]);
    shares[bin * KINDS + COMPUTE] = (isDivided || !byFunction ? activity.compute[at] : activity.wall[at]) / room || 0;
    shares[bin * KINDS + MPI] = activity.mpi[at] / room || 0;
    shares[bin * KINDS + WAITING] = activity.waiting[at] / room || 0;
    shares[bin * KINDS + OFF] = activity.off[at] / room || 0;
  }
  if (byFunction) divideCompute(band, shares);
  return shares;
}

/** @type {Map<string, Float32Array>} */
const binned = new Map();
const lacksEvents = activityBlock.numbers("lacks_events");

/** One rank's row. */
export class Lane {
  /** @param {Rank} rank @param {boolean} byFunction @param {boolean} isExact Whether to use its detail. */
  constructor({ rank, band }, byFunction, isExact) {
    const hasDetail = isExact && lives.has(rank);
    this.band = band;
    this.ribbon = hasDetail ? ribbonOf(byFunction ? "functions" : "states", rank) : null;
    this.gaps = hasDetail ? ribbonOf("gaps", rank) : null;
    this.bins = obtain(binned, `${band} ${byFunction}`, () => divideBins(band, byFunction));
    /** Of the stretch last measured, by kind. */
    this.shares = new Float64Array(KINDS);
  }

  /** @param {number} from @param {number} to */
  measure(from, to) {
    const { shares, bins } = this;
    shares.fill(0);
    if (this.ribbon) this.ribbon.addShares(from, to, shares);
    else shares[UNKNOWN] = 1;
    if (!shares[UNKNOWN]) return shares;
    const first = binAt(from), end = Math.max(binAt(to), first + 1), weight = shares[UNKNOWN] / (end - first);
    for (let at = first * KINDS; at < end * KINDS; at += KINDS) {
      for (let kind = COMPUTE; kind < ABSENT; kind++) shares[kind] += bins[at + kind] * weight;
    }
    return shares;
  }

  /** Whether calls are missing, in a run that has some. @param {number} time */
  isUntraced(time) {
    if (!run.is_mpi || run.trace === "off") return false;
    if (this.gaps && time >= readSpan.from && time <= readSpan.to) return this.gaps.kindAt(time) === MARKED;
    return lacksEvents[cell(this.band, binAt(time))] === 1;
  }
}

/** Where most of a band's samples fell in a bin. @param {number} band @param {number} bin */
export function hottestSpot(band, bin) {
  let best = -1;
  eachSampleRow(band, (row) => {
    const isInBin = bin >= sampleBin[row] && bin < sampleBin[row] + sampleBins[row];
    if (isInBin && (best < 0 || sampleNs[row] > sampleNs[best])) best = row;
  });
  return best < 0 ? null : spotOf(sampleKey[best]);
}
