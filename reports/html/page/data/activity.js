// What the ranks' main threads did in each bin of time.
import { block } from "page/data/blocks.js";
import { bands, binTime, page, run } from "page/data/run.js";
import { siteOfRow, siteTimes, waitingShare } from "page/data/sites.js";

/** @typedef {"compute" | "mpi" | "waiting" | "off"} State mpi is without the known waiting. */

/** Has a row for each band and bin, at cell(). */
export const activityBlock = await block("activity");

/** @param {number} band @param {number} bin */
export const cell = (band, bin) => band * page.bins + bin;

/** @param {string} column */
function inSeconds(column) {
  const seconds = new Float64Array(bands.length * page.bins).fill(NaN);
  seconds.set(activityBlock.numbers(column).map((ns) => ns / 1e9));
  return seconds;
}

/**
 * Each site's time in a bin counts as waiting by that site's share over the whole run.
 * @param {Float64Array} mpi
 */
function apportionWaiting(mpi) {
  const waiting = new Float64Array(mpi.length), atSites = new Float64Array(mpi.length);
  const [band, bin, bins, ns] = ["band", "bin", "bins", "ns"].map((name) => siteTimes.numbers(name));
  siteOfRow.forEach((site, row) => {
    const share = site ? waitingShare(site) : 0;
    const end = cell(band[row], Math.min(bin[row] + bins[row], page.bins));
    for (let at = cell(band[row], bin[row]); at < end; at++) {
      atSites[at] += ns[row];
      waiting[at] += ns[row] * share;
    }
  });
  return waiting.map((part, at) => mpi[at] * (part && part / atSites[at]));
}

const inMpi = inSeconds("mpi_ns");
const waiting = apportionWaiting(inMpi);

/** Seconds at each cell, summed over the band's ranks. NaN where not measured. The states add up to wall. */
export const activity = {
  wall: inSeconds("wall_ns"),
  compute: inSeconds("compute_ns"),
  mpi: inMpi.map((seconds, at) => seconds - waiting[at]),
  waiting,
  off: inSeconds("off_cpu_ns"),
};

/** @type {{key: State, title: string}[]} Those that this run can show. Each key is a colour's name. */
export const STATES = [{ key: "compute", title: "Compute" }];
if (run.is_mpi) STATES.push({ key: "mpi", title: run.knows_waits ? "MPI transfer" : "MPI" });
if (run.knows_waits) STATES.push({ key: "waiting", title: "MPI waiting" });
STATES.push({ key: "off", title: "Off CPU" });

/**
 * Sums cells over some bands, for each bin.
 * @param {Float64Array} cells
 * @param {number[]} chosen
 */
export function overTime(cells, chosen) {
  const sums = new Float64Array(page.bins);
  for (const band of chosen) {
    for (let bin = 0; bin < page.bins; bin++) sums[bin] += cells[cell(band, bin)] || 0;
  }
  return sums;
}

/**
 * The part of a band's cells that lies in a stretch.
 * @param {Float64Array} cells @param {number} band @param {{from: number, to: number}} stretch
 */
export function sumWithin(cells, band, { from, to }) {
  let sum = 0;
  for (let bin = Math.max(Math.floor((from - page.from_s) / page.bin_s), 0); bin < page.bins; bin++) {
    const start = binTime(bin), end = binTime(bin + 1);
    if (start >= to) break;
    sum += cells[cell(band, bin)] * (Math.max(Math.min(end, to) - Math.max(start, from), 0) / (end - start) || 0);
  }
  return sum;
}
