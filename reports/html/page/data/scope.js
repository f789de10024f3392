// The ranks and the stretch of time that the user has chosen.
import { bands, binTime, page, ranks } from "page/data/run.js";
import { clamp } from "page/data/sums.js";
import { state, stateNumber } from "page/state.js";

/**
 * @typedef {object} Scope
 * @property {number[]} bands Places in bands: each that holds a chosen rank.
 * @property {Uint8Array} hasBand By place.
 * @property {import("page/data/run.js").Rank[]} ranks All of those bands.
 * @property {boolean} isWidened So they are more than were asked for.
 * @property {number} from
 * @property {number} to
 * @property {boolean} isWholeTime
 * @property {(bin: number, bins: number) => number} share How much of these bins is in it, 0 to 1.
 */

/** The page's ranks in a list like 0,2-5. None if it is no such list. @param {string} list */
export function ranksIn(list) {
  const parts = list.split(",").map((part) => /^\s*(\d+)\s*(?:[-–]\s*(\d+)\s*)?$/.exec(part));
  const ranges = parts.flatMap((part) => (part ? [[+part[1], +(part[2] ?? part[1])]] : []));
  if (ranges.length < parts.length) return [];
  return ranks.filter(({ rank }) => ranges.some(([first, last]) => rank >= first && rank <= last));
}

function chosenTime() {
  const from = clamp(stateNumber("from", page.from_s), page.from_s, page.to_s);
  const to = clamp(stateNumber("to", page.to_s), page.from_s, page.to_s);
  return from < to ? [from, to] : [page.from_s, page.to_s];
}

/** @param {{wholeTime?: boolean}} [options] @returns {Scope} */
export function currentScope({ wholeTime = false } = {}) {
  const listed = ranksIn(state("ranks") ?? "");
  const asked = listed.length ? listed : ranks;
  const hasBand = new Uint8Array(bands.length);
  for (const rank of asked) hasBand[rank.band] = 1;
  const held = ranks.filter((rank) => hasBand[rank.band]);
  const [from, to] = wholeTime ? [page.from_s, page.to_s] : chosenTime();
  const isWholeTime = from === page.from_s && to === page.to_s;
  return {
    bands: [...bands.keys()].filter((band) => hasBand[band]),
    hasBand,
    ranks: held,
    isWidened: held.length > asked.length,
    from,
    to,
    isWholeTime,
    share(bin, bins) {
      if (isWholeTime) return 1;
      const start = binTime(bin), end = binTime(bin + bins);
      return Math.max(Math.min(end, to) - Math.max(start, from), 0) / (end - start) || 0;
    },
  };
}

/**
 * A stretch of time as changes of state, without idle digits.
 * @param {number} from
 * @param {number} to
 */
export function timeRange(from, to) {
  const digits = clamp(3 - Math.floor(Math.log10(to - from)), 0, 9);
  return { from: +from.toFixed(digits), to: +to.toFixed(digits) };
}

/**
 * Visits the rows of a block with the columns band, bin, bins and ns that reach into the scope.
 * @param {import("page/data/blocks.js").Block} series @param {Scope} scope
 * @param {(row: number, band: number, seconds: number) => void} visit
 */
export function eachInScope(series, scope, visit) {
  const [band, bin, bins, ns] = ["band", "bin", "bins", "ns"].map((name) => series.numbers(name));
  for (let row = 0; row < series.length; row++) {
    const share = scope.hasBand[band[row]] && scope.share(bin[row], bins[row]);
    if (share) visit(row, band[row], share * ns[row] / 1e9);
  }
}

/**
 * @typedef {{mean: number, min: number, max: number, minBand: number, maxBand: number}} Spread
 * How a figure that is summed for each band falls on the ranks.
 * @param {Map<number, number>} byBand @param {Scope} scope @returns {Spread}
 */
export function spreadOf(byBand, scope) {
  const spread = { mean: 0, min: Infinity, max: -Infinity, minBand: 0, maxBand: 0 };
  for (const band of scope.bands) {
    const total = byBand.get(band) ?? 0, each = total / bands[band].count;
    spread.mean += total / scope.ranks.length;
    if (each < spread.min) [spread.min, spread.minBand] = [each, band];
    if (each > spread.max) [spread.max, spread.maxBand] = [each, band];
  }
  return spread;
}
