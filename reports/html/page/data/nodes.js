// The nodes, and their resources against time. For a track under a timeline, use seriesOver() or cpuSplitOver().
import { records } from "page/data/blocks.js";
import { ranks } from "page/data/run.js";
import { obtain } from "page/data/sums.js";
import { combine, mapSeries, mean, most, readTracks, total } from "page/data/tracks.js";
import { amount, bytes, percent, perSecond } from "page/ui/figures.js";

/**
 * @typedef {import("page/data/tracks.js").Series} Series
 *
 * @typedef {object} Host
 * @property {string} host
 * @property {string | null} sampler
 * @property {number | null} cpus
 * @property {import("page/data/run.js").Rank[]} ranks
 * @property {import("page/data/tracks.js").Track[]} tracks
 *
 * @typedef {object} Resource
 * @property {string} key
 * @property {string} title
 * @property {string} group CPU, Network, Memory, Disk or Counters.
 * @property {(value: number) => string} show With its unit.
 * @property {(node: Host) => Series | null} of null where it was not measured.
 * @property {(node: Host) => number | null} capacity In the same unit, if it is known.
 * @property {string} [figure] Its like in node_figures.
 */

const [rows, [detail], tracks] = await Promise.all([records("nodes"), records("node_detail"), readTracks("node")]);

/** Samples and counters are scaled up from one rank in so many. @type {number} */
export const rankStride = detail?.stride ?? 1;

/** @type {Host[]} In the order of their names, with node9 before node10. */
export const nodes = rows.map((row) => (
  { ...row, host: row.host ?? "", ranks: [], tracks: tracks.get(row.host) ?? [] }));
const order = new Intl.Collator("en", { numeric: true });
nodes.sort((a, b) => order.compare(a.host, b.host));
export const nodeNamed = new Map(nodes.map((node) => [node.host, node]));
for (const rank of ranks) nodeNamed.get(rank.host)?.ranks.push(rank);

/** Those of some ranks; for all ranks, also those that have none. @param {{host: string}[]} chosen */
export function nodesOf(chosen) {
  const hosts = new Set(chosen.map((rank) => rank.host));
  return nodes.filter((node) => chosen.length === ranks.length || hosts.has(node.host));
}

/** @param {Host} node @param {string[]} metrics */
const tracksOf = (node, metrics) => node.tracks.filter((track) => metrics.includes(track.metric));
/** @param {...string} metrics @returns {Resource["of"]} */
const summed = (...metrics) => (node) => combine(tracksOf(node, metrics), total);
/** @param {...string} metrics @returns {Resource["of"]} */
const fullest = (...metrics) => (node) => combine(tracksOf(node, metrics).map((track) => (
  track.capacity ? mapSeries(track, (value) => Math.min(value / (track.capacity ?? 1), 1)) : null)), most);
/** @param {...string} metrics @returns {Resource["capacity"]} */
const capacityOf = (...metrics) => (node) => total(tracksOf(node, metrics).map((track) => track.capacity ?? 0)) || null;

/** The parts of CPU time but idle. colour is a colour's name. */
export const CPU_PARTS = [
  { key: "compute", title: "Compute", colour: "compute" },
  { key: "mpi", title: "MPI", colour: "mpi" },
  { key: "kernel", title: "Kernel", colour: "series-2" },
  { key: "interrupts", title: "Interrupts", colour: "series-7" },
  { key: "others", title: "Other processes", colour: "series-3" },
  { key: "steal", title: "Stolen", colour: "off" },
];

/** @param {Host} node @returns {(Series | null)[]} */
function splitCpus(node) {
  const [user, kernel, interrupts, steal, idle, compute, mpi] = ["cpu.user", "cpu.kernel", "cpu.interrupts",
    "cpu.steal", "cpu.idle", "sampled.compute", "sampled.mpi"].map((metric) => summed(metric)(node));
  const all = combine([user, kernel, interrupts, steal, idle], total);
  /** @param {Series | null} series @param {number} step */
  const at = (series, step) => series?.points[step] || 0;
  // The two counts tick at different moments, so what the samples have too much goes to the next step.
  let excess = 0;
  const ours = mapSeries(user, (seconds, step) => {
    const inUser = node.sampler === "timer" ? seconds / (seconds + at(kernel, step)) || 0 : 1;
    const sampled = (at(compute, step) + at(mpi, step)) * inUser, own = Math.min(sampled + excess, seconds);
    excess = Math.min(sampled + excess - own, sampled) || 0;
    return own;
  });
  const inMpi = mapSeries(ours, (own, step) => own * (at(mpi, step) / (at(compute, step) + at(mpi, step)) || 0));
  return [
    mapSeries(ours, (own, step) => own - at(inMpi, step)), inMpi, kernel, interrupts,
    mapSeries(user, (seconds, step) => seconds - at(ours, step)), steal,
  ].map((part) => mapSeries(part, (seconds, step) => seconds / at(all, step)));
}

/** @type {Map<Host, (Series | null)[]>} */
const splits = new Map();

/** For each of CPU_PARTS, its share of all the node's CPUs, 0 to 1. @param {Host} node */
export const cpuSplit = (node) => obtain(splits, node, () => splitCpus(node));

/** The same, as a mean over nodes. @param {Host[]} chosen */
export const cpuSplitOver = (chosen) => (
  CPU_PARTS.map((_, part) => combine(chosen.map((node) => cpuSplit(node)[part]), mean)));

/** @param {...string} keys @returns {Resource["of"]} */
const cpuShare = (...keys) => (node) => (
  combine(cpuSplit(node).filter((_, part) => keys.includes(CPU_PARTS[part].key)), total));

/**
 * @param {string} key @param {string} group @param {string} title @param {Resource["show"]} show
 * @param {Resource["of"]} of @param {Partial<Resource>} [more] @returns {Resource}
 */
function resource(key, group, title, show, of, more) {
  /** @type {Map<Host, Series | null>} */
  const known = new Map();
  const capacity = () => (show === percent ? 1 : null);
  return { key, group, title, show, of: (node) => obtain(known, node, () => of(node)), capacity, ...more };
}

/** @returns {Resource[]} */
function counters() {
  const counted = nodes.flatMap((node) => node.tracks.filter(({ unit }) => unit === "counted" || unit === "formula"));
  const distinct = new Map(counted.map((track) => [`${track.unit}:${track.metric}`, track]));
  return [...distinct].map(([key, { metric, unit }]) => (
    resource(key, "Counters", metric, unit === "counted" ? perSecond(amount) : amount, (node) => (
      node.tracks.find((track) => track.metric === metric && track.unit === unit) ?? null))));
}

const rate = perSecond(bytes), often = perSecond(amount);

/** Those that some node has measured. */
export const RESOURCES = [
  resource("cpu", "CPU", "CPU busy", percent, cpuShare("compute", "mpi", "kernel", "interrupts", "others"),
    { figure: "cpu_busy_pct" }),
  resource("compute", "CPU", "CPU in compute", percent, cpuShare("compute")),
  resource("mpi", "CPU", "CPU in MPI", percent, cpuShare("mpi")),
  resource("kernel", "CPU", "CPU in kernel and interrupts", percent, cpuShare("kernel", "interrupts"),
    { figure: "kernel_pct" }),
  resource("others", "CPU", "CPU in other processes", percent, cpuShare("others"), { figure: "others_pct" }),
  resource("steal", "CPU", "CPU stolen", percent, cpuShare("steal"), { figure: "steal_pct" }),
  resource("queued", "CPU", "Queued for a CPU", (queued) => (Number.isNaN(queued) ? "n/a" : `${amount(queued)} ranks`),
    summed("rank.run_delay"), { figure: "run_delay_pct" }),
  resource("sent", "Network", "Network sent", rate, summed("node.tx_bytes", "ib.tx_bytes"),
    { capacity: capacityOf("net.tx_bytes", "ib.tx_bytes") }),
  resource("received", "Network", "Network received", rate, summed("node.rx_bytes", "ib.rx_bytes"),
    { capacity: capacityOf("net.rx_bytes", "ib.rx_bytes") }),
  resource("link", "Network", "Fullest link", percent,
    fullest("net.tx_bytes", "net.rx_bytes", "ib.tx_bytes", "ib.rx_bytes"), { figure: "link_pct" }),
  resource("resent", "Network", "TCP segments resent", often, summed("tcp.retransmits"), { figure: "retransmits" }),
  resource("memory", "Memory", "Memory used", bytes, summed("memory.used"), { capacity: capacityOf("memory.used") }),
  resource("full", "Memory", "Memory against its limit", percent, fullest("memory.used", "cgroup.memory"),
    { figure: "memory_pct" }),
  resource("resident", "Memory", "Resident in ranks", bytes, summed("rank.resident")),
  resource("faults", "Memory", "Page faults of ranks", often, summed("rank.minor_faults", "rank.major_faults")),
  resource("reclaimed", "Memory", "Memory reclaimed", rate, summed("memory.reclaimed")),
  resource("swap", "Memory", "Swap used", bytes, summed("swap.used"), { capacity: capacityOf("swap.used") }),
  resource("disk", "Disk", "Busiest disk", percent, (node) => (
    combine(tracksOf(node, ["disk.busy"]), (values) => Math.min(most(values), 1))), { figure: "disk_busy_pct" }),
  resource("read", "Disk", "Disk read", rate, summed("disk.read_bytes")),
  resource("written", "Disk", "Disk written", rate, summed("disk.written_bytes")),
  ...counters(),
].filter(({ of }) => nodes.some(of));

/** The mean of some nodes, or what join makes of them. @param {Resource} wanted @param {Host[]} chosen */
export const seriesOver = (wanted, chosen, join = mean) => combine(chosen.map(wanted.of), join);
