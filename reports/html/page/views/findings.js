// The summary's findings, each with the way to the view and the moment that show it.
import { activity, overTime } from "page/data/activity.js";
import { hasBlock, records } from "page/data/blocks.js";
import { bands, binTime, page, ranks } from "page/data/run.js";
import { samples, spotOf, stackOf } from "page/data/samples.js";
import { timeRange } from "page/data/scope.js";
import { greatest } from "page/data/sums.js";
import { h, link } from "page/ui/dom.js";
import { duration, instant, percent, stretch } from "page/ui/figures.js";
import { firstView } from "page/views.js";

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {number | null} rank
 * @property {string | null} host
 * @property {string | null} culprit
 * @property {number} seconds
 * @property {string | null} method
 * @property {string | null} evidence
 * @property {string | null} advice
 *
 * @typedef {object} Kind
 * @property {string} title
 * @property {string[]} views The first that the page has shows it best.
 * @property {"mpi" | "off" | "culprit"} symptom What there is most of at its worst moment.
 */

/** @type {Map<string, Kind>} */
const KINDS = new Map([
  ["imbalance", { title: "load imbalance", views: ["imbalance", "flat"], symptom: "mpi" }],
  ["serial", { title: "serial work", views: ["imbalance", "flat"], symptom: "mpi" }],
  ["cpu-contention", { title: "CPU contention", views: ["nodes", "timeline", "flame"], symptom: "off" }],
  ["binding", { title: "poor binding", views: ["nodes", "timeline", "flame"], symptom: "off" }],
  ["network-bandwidth", { title: "network bandwidth", views: ["nodes", "mpi"], symptom: "mpi" }],
  ["network-loss", { title: "packet loss", views: ["nodes", "mpi"], symptom: "mpi" }],
  ["small-messages", { title: "small messages", views: ["sizes", "mpi"], symptom: "mpi" }],
  ["memory-bound", { title: "slow memory access", views: ["callgraph"], symptom: "culprit" }],
  ["page-faults", { title: "page faults", views: ["callgraph"], symptom: "culprit" }],
  ["memory-pressure", { title: "memory pressure", views: ["nodes", "flame"], symptom: "off" }],
  ["io", { title: "file I/O", views: ["nodes", "flame"], symptom: "off" }],
  ["deadlock", { title: "deadlock", views: ["timeline", "mpi"], symptom: "mpi" }],
]);

/** What the view of nodes shows for a kind: the first of these resources that was measured, at its peak. */
const RESOURCES = new Map([
  ["cpu-contention", "queued"], ["binding", "queued"], ["network-bandwidth", "link,sent"], ["network-loss", "resent"],
  ["memory-pressure", "full"], ["io", "disk"],
]);

/** @param {string} kind @returns {Kind} */
export const kindOf = (kind) => KINDS.get(kind) ??
  { title: kind.replaceAll("-", " "), views: ["flat"], symptom: "mpi" };

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** CPU time under a function in each bin. @param {string | null} name */
function timeUnder(name) {
  const [bin, bins, key, ns] = ["bin", "bins", "key", "ns"].map((column) => samples.numbers(column));
  const keys = new Set([...new Set(key)].filter((id) => stackOf(spotOf(id).frame).some((func) => func.name === name)));
  const sums = new Float64Array(page.bins);
  key.forEach((id, row) => {
    for (let i = 0; i < bins[row] && keys.has(id); i++) sums[bin[row] + i] += ns[row] / bins[row];
  });
  return sums;
}

/** @param {Finding} finding @param {Float64Array} under */
function symptomOf(finding, under) {
  const { symptom } = kindOf(finding.kind), all = [...bands.keys()];
  const own = ranks.find(({ rank }) => rank === finding.rank);
  if (symptom === "culprit") return under;
  const off = overTime(activity.off, own ? [own.band] : all);
  if (symptom === "off" && off.some(Boolean)) return off;
  const waiting = overTime(activity.waiting, all);
  return overTime(activity.mpi, all).map((seconds, bin) => seconds + waiting[bin]);
}

/** The tenth of the run that has the most. @param {Float64Array} amounts */
function worstMoment(amounts) {
  const length = Math.ceil(page.bins / 10);
  const start = greatest(amounts.subarray(length - 1).keys(), (bin) => (
    amounts.subarray(bin, bin + length).reduce((a, b) => a + b, 0) || -Infinity));
  return start === undefined ? null : timeRange(binTime(start), binTime(start + length));
}

const moments = await records("moments");

/** The longest wait that it led to, or else its worst tenth. @param {Finding} finding @param {Float64Array} under */
function momentLink(finding, under) {
  const moment = moments.findIndex(({ kind, named_rank: rank, culprit }) => (
    kind === finding.kind && rank === finding.rank && culprit === finding.culprit));
  const view = firstView("timeline", "flame").id;
  if (moment >= 0 && hasBlock("timeline")) {
    const { rank, from_s: from, to_s: to } = moments[moment], margin = 1.5 * (to - from);
    return link({ view, ranks: null, ...timeRange(from - margin, to + margin), rank, moment },
      `Worst moment: a wait of ${duration(to - from)}, at ${instant(from, 0.001)}`);
  }
  const tenth = worstMoment(symptomOf(finding, under));
  return tenth && link({ view, ranks: null, ...tenth, rank: finding.rank },
    `Worst moment: ${stretch(tenth.from, tenth.to)}`);
}

/** @param {Finding} finding */
function links(finding) {
  const under = timeUnder(finding.culprit), name = under.some(Boolean) ? finding.culprit : null;
  const best = firstView(...kindOf(finding.kind).views);
  const isSearched = ["flat", "flame"].includes(best.id);
  const subject = best.id === "nodes"
    ? { node: finding.host, resource: RESOURCES.get(finding.kind), at: "peak" }
    : { [isSearched ? "find" : "function"]: name };
  return h("p", { class: "links" },
    link({ view: best.id, from: null, to: null, ranks: null, ...subject }, `Show it: ${best.title}`),
    momentLink(finding, under),
    finding.rank !== null && link({ view: "flame", ranks: finding.rank, find: name }, `What rank ${finding.rank} did`));
}

/** @param {Finding} finding @param {number} runTime */
export const findingCard = (finding, runTime) => h("article", { class: "card finding" },
  h("div", { class: "gain", "data-value": finding.seconds }, h("b", {}, percent(finding.seconds / runTime)),
    `about ${duration(finding.seconds)}`, h("br"), finding.kind === "deadlock" ? "hung" : "to gain"),
  h("div", {},
    h("h2", {}, capital(kindOf(finding.kind).title)),
    h("p", { class: "evidence" }, finding.evidence),
    finding.advice && h("p", {}, h("b", {}, "What to do. "), finding.advice),
    links(finding),
    finding.method && h("p", { class: "muted small" }, `How the gain was estimated: ${finding.method}`)));
