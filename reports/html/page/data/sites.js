// MPI call sites. Their totals are exact; how much of a moment was waiting follows from those.
import { block, records } from "page/data/blocks.js";
import { obtain, sum } from "page/data/sums.js";

/**
 * @typedef {object} Site One band's calls from one place.
 * @property {number} band
 * @property {string} function
 * @property {string} site
 * @property {string | null} caller
 * @property {string | null} file
 * @property {number | null} line
 * @property {number | null} calls
 * @property {number | null} bytes
 * @property {number | null} time_s
 * @property {number} is_outside It starts or ends MPI, and so is no part of the run.
 * @property {Map<string, number>} waits Seconds by kind.
 */

/** @param {{band: number, function: string | null, site: string | null}} row */
const keyOf = (row) => `${row.band} ${row.function} ${row.site}`;

/** @type {Site[]} */
export const sites = (await records("sites")).map((row) => ({ ...row, waits: new Map() }));
const byKey = new Map(sites.map((site) => [keyOf(site), site]));
for (const row of await records("site_waits")) byKey.get(keyOf(row))?.waits.set(row.kind, row.seconds);

/** The main threads' time in MPI: the columns band, bin, bins, function, site and ns. */
export const siteTimes = await block("site_times");

function findSites() {
  const [band, name, label] = ["band", "function", "site"].map((key) => siteTimes.numbers(key));
  const functions = siteTimes.texts("function"), labels = siteTimes.texts("site");
  /** @type {Site | undefined} */
  let site;
  return Array.from(band, (_, row) => {
    if (band[row] !== band[row - 1] || name[row] !== name[row - 1] || label[row] !== label[row - 1]) {
      site = byKey.get(keyOf({ band: band[row], function: functions[row], site: labels[row] }));
    }
    return site;
  });
}

/** For each row of siteTimes. */
export const siteOfRow = findSites();

/** @param {Map<string, number>} waits */
export const waitingIn = (waits) => sum(waits, ([kind, seconds]) => (kind === "unknown" ? 0 : seconds));

/** @type {Map<Site, number>} */
const shares = new Map();

/** The part of a site's time that was waiting, 0 to 1. @param {Site} site */
export const waitingShare = (site) => obtain(
  shares, site, () => Math.min(waitingIn(site.waits) / (site.time_s || Infinity), 1));
