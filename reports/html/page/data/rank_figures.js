// Every figure that each rank has, even where the other views have only bands.
import { activity, sumWithin } from "page/data/activity.js";
import { block, hasBlock, records } from "page/data/blocks.js";
import { bands, ranks, run } from "page/data/run.js";
import { eachSample } from "page/data/samples.js";
import { obtain } from "page/data/sums.js";
import { amount, bytes, duration, shortName } from "page/ui/figures.js";

/**
 * @typedef {import("page/data/scope.js").Scope} Scope
 * @typedef {object} Figure
 * @property {string} key
 * @property {string} title
 * @property {string} group
 * @property {(value: number) => string} show
 * @property {Float64Array} values By place in ranks. NaN where it was not measured.
 * @property {boolean} [followsTime] Else it is of the whole run.
 */

const MOST_FUNCTIONS = 40;
const GROUPS = new Map([["waits", "Waiting"], ["totals", "Process"], ["counted", "Counters"], ["formula", "Counters"]]);
const KERNEL = new Map([
  ["preempted_s", "Time preempted"], ["wakeup_delay_s", "Delay after waking"], ["preemptions", "Preemptions"],
  ["sleeps", "Sleeps"], ["migrations", "Migrations"], ["minor_faults", "Minor faults"],
  ["major_faults", "Major faults"],
  ["fault_s", "Time in page faults"], ["reclaim_s", "Time in reclaim"], ["swap_in_s", "Time swapping in"],
  ["disk_read_bytes", "Read from disk"], ["disk_write_bytes", "Written to disk"], ["disk_s", "Time waiting for disks"],
  ["net_tx_bytes", "Sent on sockets"], ["net_rx_bytes", "Received on sockets"], ["net_tx_packets", "Packets sent"],
  ["net_rx_packets", "Packets received"], ["retransmits", "Retransmits"], ["retransmit_s", "Time in retransmits"],
]);

const isBanded = bands.length < ranks.length, placeOf = new Map(ranks.map(({ rank }, place) => [rank, place]));
const [listed, kernel, metrics, functions] = await Promise.all([block("rank_figures"), block("rank_kernel"),
  records("metric_units"), hasBlock("rank_functions") ? records("rank_functions") : []]);

/** @param {string} unit Or a column's name that ends in one. */
function showIn(unit) {
  if (/(^|_)s$/.test(unit)) return duration;
  return unit.endsWith("bytes") ? bytes : amount;
}

/** @param {number} value */
const filled = (value) => new Float64Array(ranks.length).fill(value);

/** @returns {Figure[]} */
function listedFigures() {
  const [rank, value] = [listed.numbers("rank"), listed.numbers("value")];
  const [sources, names] = [listed.texts("source"), listed.texts("name")];
  /** @type {Map<string, Figure>} */
  const figures = new Map();
  names.forEach((name, row) => {
    const source = sources[row] ?? "", key = `${source}:${name}`;
    obtain(figures, key, () => ({
      key,
      title: source === "waits" ? `Waiting: ${name}` : `${name}`.replace(/^rank\./, ""),
      group: GROUPS.get(source) ?? source,
      show: source === "waits" ? duration : showIn(metrics.find(({ metric }) => metric === name)?.unit ?? ""),
      values: filled(source === "waits" ? 0 : NaN),
    })).values[placeOf.get(rank[row]) ?? -1] = value[row];
  });
  return [...figures.values()];
}

/** @returns {Figure[]} */
function kernelFigures() {
  return [...KERNEL].map(([name, title]) => {
    const values = filled(NaN), column = kernel.numbers(name);
    kernel.numbers("rank").forEach((rank, row) => (values[placeOf.get(rank) ?? -1] = column[row]));
    return { key: `kernel:${name}`, title, group: "Kernel", show: showIn(name), values };
  });
}

/** @param {Scope} scope @returns {Figure[]} */
function timeFigures(scope) {
  /** @type {[string, string, "compute_s" | "mpi_s" | "waiting_s" | "off_cpu_s" | "wall_s", Float64Array[]][]} */
  const times = [
    ["compute", "Compute time", "compute_s", [activity.compute]],
    ["mpi", "Time in MPI", "mpi_s", [activity.mpi, activity.waiting]],
    ["waiting", "Waiting in MPI", "waiting_s", [activity.waiting]],
    ["off", "Time off the CPU", "off_cpu_s", [activity.off]],
    ["wall", "Elapsed time", "wall_s", [activity.wall]],
  ];
  return times.filter(([key]) => key !== "waiting" || run.knows_waits).map(([key, title, column, parts]) => ({
    key, title, group: "Time", show: duration, followsTime: !isBanded,
    values: Float64Array.from(ranks, (rank) => (isBanded || scope.isWholeTime ? rank[column] ?? NaN
      : parts.reduce((seconds, cells) => seconds + sumWithin(cells, rank.band, scope), 0))),
  }));
}

/** @param {Scope} scope Of all ranks. @returns {Figure[]} */
function functionFigures(scope) {
  /** @type {Map<string, Float64Array>} */
  const times = new Map();
  /** @param {string} name @param {number} place @param {number} seconds */
  const add = (name, place, seconds) => (obtain(times, name, () => filled(0))[place] += seconds);
  for (const row of functions) add(row.function, placeOf.get(row.rank) ?? -1, row.self_s);
  if (!isBanded) eachSample(scope, ({ frame }, band, seconds) => add(frame.func.name, band, seconds));
  return [...times].map(([name, values]) => ({
    key: `function:${name}`, title: `CPU time in ${shortName(name)}`, group: "Functions", show: duration, values,
    followsTime: !isBanded, weight: values.reduce((a, b) => Math.max(a, b), 0),
  })).sort((a, b) => b.weight - a.weight).slice(0, MOST_FUNCTIONS);
}

/** @type {Figure[]} */
const fixed = [...listedFigures(), ...kernelFigures()];
const number = {
  key: "rank", title: "Rank", group: "Place", show: (/** @type {number} */ rank) => `${+rank.toFixed(1)}`,
  values: Float64Array.from(ranks, ({ rank }) => rank), followsTime: true,
};

/** Those that some rank has, for all ranks of the page. @param {Scope} scope @returns {Figure[]} */
export const rankFigures = (scope) => [
  ...timeFigures(scope), number, ...functionFigures({ ...scope, hasBand: scope.hasBand.map(() => 1) }), ...fixed,
].filter(({ values }) => values.some(Number.isFinite));
