// One node, opened: its CPUs, who ran on them, and all its resources.
import { block, records } from "page/data/blocks.js";
import { CPU_PARTS, RESOURCES, cpuSplit } from "page/data/nodes.js";
import { listOfRanks } from "page/data/statistics.js";
import { obtain, sum } from "page/data/sums.js";
import { meanOver, readTracks } from "page/data/tracks.js";
import { Cells, inkOn } from "page/ui/cells.js";
import { heatLegend, peakOf, stackChart } from "page/ui/charts.js";
import { heat } from "page/ui/colours.js";
import { card, facts, h, legend, link } from "page/ui/dom.js";
import { count, counted, duration, percent, stretch } from "page/ui/figures.js";

/**
 * @typedef {import("page/data/nodes.js").Host} Host
 * @typedef {import("page/views/nodes_player.js").Player} Player
 * @typedef {Record<string, number>} Cpu A row of cpu_times, in milliseconds, and of topology.
 */

const FIGURE_NAMES = new Map([
  ["cpu_busy_pct", "CPU busy"], ["kernel_pct", "kernel"], ["others_pct", "other processes"], ["steal_pct", "stolen"],
  ["run_delay_pct", "queued for a CPU"], ["memory_pct", "memory"], ["link_pct", "link"],
  ["retransmits", "segments resent"], ["disk_busy_pct", "disk"],
]);
const MOST_OTHERS = 3, SPARK_BARS = 40;

const [cpuRows, otherRows, bindingRows, figures, coreTracks] = await Promise.all([
  records("cpu_times"), records("cpu_others"), records("bindings"), block("node_figures"), readTracks("core")]);
const bindings = new Map(bindingRows.map((row) => [row.rank, row]));

/** @type {Map<string, {text: string, resource: string | undefined}[]>} */
const odd = new Map();
for (const { host, figure, value, median, outlier } of figures.records()) {
  if (!outlier) continue;
  const show = figure.endsWith("_pct") ? (/** @type {number} */ pct) => percent(pct / 100) : count;
  obtain(odd, host, () => []).push({
    text: `${FIGURE_NAMES.get(figure) ?? figure} ${show(value)}, against a median of ${show(median)}`,
    resource: RESOURCES.find((resource) => resource.figure === figure)?.key,
  });
}

/** In what a node stands out over the whole run. @param {Host} node */
export const oddities = (node) => odd.get(node.host) ?? [];

/** Whether a list like 0,2-5 has a CPU. @param {string | null} list @param {number} cpu */
const includes = (list, cpu) => (list ?? "").split(",").some((part) => {
  const [first, last = first] = part.split("-").map((number) => parseInt(number));
  return cpu >= first && cpu <= last;
});

/** @param {Host} node @param {number} cpu */
const busyOf = (node, cpu) => coreTracks.get(node.host)?.find(({ instance }) => instance === String(cpu));

/** @param {import("page/data/run.js").Rank[]} ranks */
function ranksLink(ranks) {
  const list = listOfRanks(ranks);
  return link({ view: "flat", ranks: list }, `${ranks.length > 1 ? "ranks" : "rank"} ${list}`);
}

/** @param {Host} node @param {Cpu} cpu @param {{name: string, ms: number}[]} others @param {Player} player */
function coreTile(node, cpu, others, player) {
  const bound = node.ranks.filter(({ rank }) => (
    bindings.get(rank)?.bound && includes(bindings.get(rank).cpus, cpu.cpu)));
  const all = cpu.idle + sum(CPU_PARTS, ({ key }) => cpu[key]), busy = busyOf(node, cpu.cpu);
  const figure = h("b"), head = h("div", { class: "head" }, `CPU ${cpu.cpu}`, figure);
  player.follow((now) => {
    const share = Math.min(meanOver(busy, now), 1);
    figure.textContent = percent(share);
    head.dataset.value = Number.isNaN(share) ? "" : String(share);
    Object.assign(head.style, { backgroundColor: heat(share), color: inkOn(share) });
  });
  const place = cpu.core !== null && `Core ${cpu.core}, package ${cpu.package}, NUMA node ${count(cpu.numa_node)}`;
  return h("div", { id: `cpu-${cpu.cpu}`, class: "core", title: place }, head,
    h("div", { class: "parts" }, CPU_PARTS.map(({ key, title, colour }) => h("i", {
      "--share": cpu[key] / all || 0, "--colour": `var(--${colour})`, "data-value": cpu[key] / 1000,
      title: `${title}: ${duration(cpu[key] / 1000)}`,
    }))),
    h("p", { class: "bound" }, bound.length ? ranksLink(bound) : h("span", { class: "muted" }, "no rank bound")),
    others.slice(0, MOST_OTHERS).map(({ name, ms }) => (
      h("p", { class: "other", title: name }, h("span", {}, name), duration(ms / 1000)))));
}

/** @param {Host} node @param {Cpu[]} cpus @param {Player} player */
function cores(node, cpus, player) {
  const others = otherRows.filter(({ host }) => host === node.host);
  const loose = node.ranks.filter(({ rank }) => bindings.get(rank)?.bound === 0);
  return [
    h("p", { class: "muted" }, "Each CPU's head shows how busy it is at the chosen moment. The bar divides its time " +
      "over the whole job; then come the ranks bound to it, and the other processes that took most of it."),
    h("div", { class: "cores" }, cpus.map((cpu) => (
      coreTile(node, cpu, others.filter((other) => other.cpu === cpu.cpu), player)))),
    loose.length > 0 && h("p", { id: "unbound" }, "Not bound, and so free to move between CPUs: ", ranksLink(loose)),
  ];
}

/** @param {Host} node @param {Player} player @param {AbortSignal} signal */
function splitChart(node, player, signal) {
  const { columns } = player, stacks = columns.map((column) => cpuSplit(node).map((part) => meanOver(part, column)));
  return player.marking(stackChart({
    ...player.chartOptions(), id: "split", label: "CPU time by kind", height: 140, signal, show: percent, top: 1,
    describe: (i) => [h("b", {}, stretch(columns[i].from, columns[i].to)),
      facts(CPU_PARTS.map(({ title }, part) => [title, percent(stacks[i][part])]))],
  }, CPU_PARTS.map(({ colour }) => colour), stacks));
}

/** @param {Host} node @param {Cpu[]} cpus @param {Player} player @param {AbortSignal} signal */
function coreMap(node, cpus, player, signal) {
  const { columns } = player, tracks = cpus.map(({ cpu }) => busyOf(node, cpu)), options = player.chartOptions();
  /** @param {number} column @param {number} row */
  const busy = (column, row) => Math.min(meanOver(tracks[row], columns[column]), 1);
  return player.marking(new Cells({
    ...options, id: "core-map", label: "How busy each CPU was", signal, columns: columns.length, rows: cpus.length,
    height: 32 + cpus.length * Math.max(Math.min(Math.floor(260 / cpus.length), 20), 2),
    describe: (column, row) => [
      h("b", {}, `CPU ${cpus[row].cpu}, ${stretch(columns[column].from, columns[column].to)}`),
      facts([["Busy", percent(busy(column, row))], ["Kept in steps of", duration(tracks[row]?.step_s)]])],
  }, (plot) => {
    plot.paint(busy, () => "");
    plot.nameRows((row) => `CPU ${cpus[row].cpu}`);
    options.bottom(plot);
  }));
}

/** @param {import("page/data/nodes.js").Resource} resource @param {Host} node @param {Player} player */
function gauge(resource, node, player) {
  const series = resource.of(node), { from, to } = player.whole, length = Math.min(SPARK_BARS, player.columns.length);
  const values = Array.from({ length }, (_, i) => (
    meanOver(series, { from: from + (to - from) * i / length, to: from + (to - from) * (i + 1) / length })));
  const top = resource.show === percent ? 1 : peakOf(values), figure = h("b");
  player.follow((now) => figure.replaceChildren(resource.show(meanOver(series, now))));
  return link({ resource: resource.key }, h("span", {}, resource.title), figure,
    h("span", { class: "spark" }, values.map((value) => h("i", { "--share": value / top || 0 }))));
}

/** @param {Host} node @param {Player} player @param {AbortSignal} signal */
export function nodeCards(node, player, signal) {
  const cpus = cpuRows.filter(({ host }) => host === node.host);
  const measured = RESOURCES.filter(({ of }) => of(node));
  const used = measured.filter(({ of }) => of(node)?.points.some(Boolean));
  const unused = measured.filter((resource) => !used.includes(resource)).map(({ title }) => title);
  return [
    card(`${node.host}: ${counted(node.cpus ?? cpus.length, "CPU")}, ${counted(node.ranks.length, "rank")}`,
      ...(cpus.length ? [
        h("div", { class: "controls" }, h("b", {}, "Share of all its CPUs"),
          legend(CPU_PARTS.map(({ title, colour }) => ({ key: colour, title })))),
        splitChart(node, player, signal),
        h("div", { class: "controls" }, h("b", {}, "Each CPU"), heatLegend("idle", "100% busy")),
        coreMap(node, cpus, player, signal), ...cores(node, cpus, player),
      ] : [h("p", { class: "muted" }, "Its CPUs were not measured.")])),
    card(`Resources of ${node.host}`, h("div", { class: "gauges" }, used.map((each) => gauge(each, node, player))),
      unused.length > 0 && h("p", { class: "muted small" }, `Zero throughout: ${unused.join(", ")}.`)),
  ];
}
