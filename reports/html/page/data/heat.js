// What a heat map can show: a figure for each band of ranks, by function or by time.
import { activity, activityBlock, sumWithin } from "page/data/activity.js";
import { records } from "page/data/blocks.js";
import { bands, page, run } from "page/data/run.js";
import { eachSample, samples, spotOf, stackOf } from "page/data/samples.js";
import { eachInScope } from "page/data/scope.js";
import { siteOfRow, siteTimes, sites, waitingIn, waitingShare } from "page/data/sites.js";
import { obtain } from "page/data/sums.js";
import { meanOver, readTracks } from "page/data/tracks.js";
import { amount, bytes, duration, perSecond, percent } from "page/ui/figures.js";

/**
 * @typedef {import("page/data/scope.js").Scope} Scope
 * @typedef {object} Metric Its figures are means over a band's ranks.
 * @property {string} key
 * @property {string} title
 * @property {string} group
 * @property {(value: number) => string} show
 * @property {string[]} blocks
 * @property {string | false} [remark]
 *
 * @typedef {(name: string, band: number, value: number) => void} Add
 * @typedef {Metric & {read: (scope: Scope, add: Add) => void, isWholeRun?: boolean, isRatio?: boolean}} ByFunction
 * @typedef {Metric & {step: number, at: (band: number, part: {from: number, to: number}) => number}} ByTime
 */

const [counters, bandTracks] = await Promise.all([records("function_counters"), readTracks("band")]);
const WAITING_REMARK = "Within a stretch, a call site's time counts as waiting by its share over the whole run.";

/** @param {Add} add @returns {Add} */
const perRank = (add) => (name, band, value) => add(name, band, value / bands[band].count);

/** @param {(site: import("page/data/sites.js").Site) => number | null} of @returns {ByFunction["read"]} */
const ofSites = (of) => (scope, add) => sites.filter((site) => !site.is_outside && scope.hasBand[site.band])
  .forEach((site) => perRank(add)(site.function, site.band, of(site) ?? NaN));

/** @param {boolean} isWaiting @returns {ByFunction["read"]} */
const inMpi = (isWaiting) => (scope, add) => {
  if (scope.isWholeTime) return ofSites((site) => (isWaiting ? waitingIn(site.waits) : site.time_s))(scope, add);
  eachInScope(siteTimes, scope, (row, band, seconds) => {
    const site = siteOfRow[row];
    if (site) perRank(add)(site.function, band, seconds * (isWaiting ? waitingShare(site) : 1));
  });
};

/** @type {Map<import("page/data/samples.js").Frame, Set<string>>} */
const namesUnder = new Map();

/** @returns {ByFunction[]} */
function countersByFunction() {
  return [...new Map(counters.map((row) => [`${row.source}:${row.name}`, row]))].map(([key, { source, name }]) => {
    const rows = counters.filter((row) => row.source === source && row.name === name), isRatio = source === "formula";
    return {
      key, title: name, group: "Counters", show: amount, blocks: ["function_counters"], isWholeRun: true, isRatio,
      remark: rows.some(({ scaled }) => scaled) && "Some counts are scaled up from a part of the time.",
      read: (scope, add) => rows.filter(({ band }) => scope.hasBand[band]).forEach((row) => (
        (isRatio ? add : perRank(add))(row.function, row.band, row.value ?? NaN))),
    };
  });
}

/** @param {{ key: string }} figure One about MPI. */
const isKnown = ({ key }) => (key === "waiting" ? run.knows_waits : run.is_mpi && (key === "mpi" || !run.attached));

const sampled = { group: "Time", show: duration, blocks: ["samples"] }, ofMpi = { group: "MPI", blocks: ["sites"] };

/** @type {ByFunction[]} */
export const BY_FUNCTION = [
  { ...sampled, key: "self", title: "CPU time",
    read: (scope, add) => eachSample(scope, ({ frame }, band, time) => perRank(add)(frame.func.name, band, time)) },
  { ...sampled, key: "total", title: "CPU time with callees",
    read: (scope, add) => eachSample(scope, ({ frame }, band, time) => {
      const names = obtain(namesUnder, frame, () => new Set(stackOf(frame).map(({ name }) => name)));
      for (const name of names) add(name, band, time / bands[band].count);
    }) },
  ...[
    { ...ofMpi, key: "mpi", title: "Elapsed time in MPI", show: duration, read: inMpi(false) },
    { ...ofMpi, key: "waiting", title: "Waiting", show: duration, read: inMpi(true), remark: WAITING_REMARK },
    { ...ofMpi, key: "calls", title: "Calls", show: amount, isWholeRun: true, read: ofSites((site) => site.calls) },
    { ...ofMpi, key: "bytes", title: "Bytes", show: bytes, isWholeRun: true, read: ofSites((site) => site.bytes) },
  ].filter(isKnown),
  ...countersByFunction(),
];

/** Blank where the band's ranks did not run. @param {Float64Array} cells @returns {ByTime["at"]} */
const rateOf = (cells) => (band, part) => (sumWithin(activity.wall, band, part)
  ? sumWithin(cells, band, part) / (part.to - part.from) / bands[band].count : NaN);

/** @returns {ByTime[]} */
function countersByTime() {
  const distinct = new Map([...bandTracks.values()].flat().map((track) => [`${track.unit}:${track.metric}`, track]));
  return [...distinct].map(([key, { metric, unit, step_s }]) => ({
    key, title: metric, group: "Counters", show: unit === "counted" ? perSecond(amount) : amount, step: step_s,
    blocks: ["band_tracks", "band_points"],
    remark: bands.some(({ count }) => count > 1) && "A band's counters are those of the rank in its middle.",
    at: (band, part) => meanOver(bandTracks.get(band)?.find((t) => t.metric === metric && t.unit === unit), part),
  }));
}

const state = { group: "Share of the time", show: percent, blocks: ["activity"], step: page.bin_s };
const sent = { ...state, group: "Point to point" };

/** @type {ByTime[]} */
export const BY_TIME = [
  { ...state, key: "compute", title: "Computing", at: rateOf(activity.compute) },
  { ...state, key: "off", title: "Off CPU", at: rateOf(activity.off) },
  ...[
    { ...state, key: "mpi", title: "In MPI", at: rateOf(activity.mpi.map((time, at) => time + activity.waiting[at])) },
    { ...state, key: "waiting", title: "Waiting in MPI", at: rateOf(activity.waiting), remark: WAITING_REMARK },
    { ...sent, key: "messages", title: "Messages sent", show: perSecond(amount),
      at: rateOf(activityBlock.numbers("sent_messages")) },
    { ...sent, key: "bytes", title: "Bytes sent", show: perSecond(bytes),
      at: rateOf(activityBlock.numbers("sent_bytes")) },
  ].filter(isKnown),
  ...countersByTime(),
];

/** One function's own CPU time against time. @param {string} name @returns {ByTime} */
export function functionByTime(name) {
  const [band, bin, bins, key, ns] = ["band", "bin", "bins", "key", "ns"].map((column) => samples.numbers(column));
  const cells = new Float64Array(bands.length * page.bins);
  key.forEach((id, row) => {
    const length = spotOf(id).frame.func.name === name ? Math.min(bins[row], page.bins - bin[row]) : 0;
    for (let i = 0; i < length; i++) cells[band[row] * page.bins + bin[row] + i] += ns[row] / 1e9 / length;
  });
  return {
    ...state, key: `function:${name}`, title: `In ${name}`, blocks: ["samples"], at: rateOf(cells),
    step: Math.max(page.bin_s, 5 / (run.rate_hz || Infinity)),
  };
}
