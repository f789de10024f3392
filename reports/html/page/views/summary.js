// The first screen: the verdict, and where the time went.
import { STATES } from "page/data/activity.js";
import { records } from "page/data/blocks.js";
import { page, ranks, run } from "page/data/run.js";
import { timeByFunction } from "page/data/samples.js";
import { currentScope } from "page/data/scope.js";
import { greatest, obtain, sum } from "page/data/sums.js";
import { card, facts, h, link, meter, notice } from "page/ui/dom.js";
import { count, counted, duration, percent } from "page/ui/figures.js";
import { detailNotice, functionColumn, noSamples } from "page/ui/parts.js";
import { figureColumn, table } from "page/ui/table.js";
import { capital, findingCard, kindOf } from "page/views/findings.js";
import { functionColumns } from "page/views/flat.js";
import { siteColumns, timeBySite } from "page/views/mpi.js";

/** @typedef {import("page/data/scope.js").Scope} Scope */
/** @typedef {import("page/data/run.js").Rank} Rank */

const [findings, checks, notes, [efficiency], causes] = await Promise.all(
  ["findings", "checks", "notes", "efficiencies", "causes"].map(records));
const TOP_ROWS = 5;

/** @param {Rank[]} chosen */
const longest = (chosen) => greatest(chosen, (rank) => rank.wall_s)?.wall_s ?? NaN;

function verdict() {
  const [first] = findings;
  if (first) {
    return `${capital(kindOf(first.kind).title)} costs about ${duration(first.seconds)}, ` +
      `${percent(first.seconds / longest(ranks))} of the ${page.region === null ? "run" : "region"}.`;
  }
  return checks.some((check) => check.outcome === "ruled out") && sum(ranks, (rank) => rank.samples) > 0
    ? "No bottleneck was found among the causes checked."
    : "Too little was measured for a verdict.";
}

/** @param {Scope} scope */
function timeSplit(scope) {
  const known = scope.ranks.filter((rank) => (rank.mpi_s ?? rank.compute_s) !== null);
  const wall = sum(known, (rank) => rank.wall_s);
  if (!wall) return card("Where the time went", "Not measured: no rank has samples or timed calls.");
  /** @param {"compute_s" | "mpi_s" | "off_cpu_s" | "waiting_s" | "unknown_s"} key */
  const total = (key) => (known.every((rank) => rank[key] === null) ? NaN : sum(known, (rank) => rank[key]));
  const waiting = run.knows_waits ? total("waiting_s") : 0, unknown = run.knows_waits ? total("unknown_s") : 0;
  const mpi = Math.max(total("mpi_s") - waiting, 0);
  const seconds = { compute: total("compute_s"), mpi, waiting, off: total("off_cpu_s") };
  return card("Where the time went",
    h("div", { class: "split" }, STATES.map(({ key }) =>
      h("span", { "--share": seconds[key] / wall || 0, "--colour": `var(--${key})` }))),
    h("div", { class: "shares" }, STATES.map(({ key, title }) =>
      h("div", { id: `share-${key}`, "data-value": seconds[key] / wall },
      h("span", { class: "key", "--colour": `var(--${key})` }, title),
      h("b", {}, percent(seconds[key] / wall)), h("span", { class: "muted" }, duration(seconds[key] / known.length))))),
    h("p", { class: "muted small" },
      run.is_mpi ? "Of a rank's main thread, on average, from MPI_Init to MPI_Finalize." : "Of the main thread.",
      unknown > wall / 1000 &&
        ` Transfer includes ${percent(unknown / wall)} that could not be told from waiting.`));
}

/** @param {Scope} scope */
function efficiencies({ ranks: chosen }) {
  const useful = chosen.flatMap((rank) => (
    rank.mpi_s === null || rank.pause_factor === null ? [] : [rank.pause_factor * (rank.wall_s - rank.mpi_s)]));
  if (!run.is_mpi || chosen.length < 2 || !useful.length) return null;
  const mean = sum(useful, (time) => time) / useful.length, most = greatest(useful, (time) => time) ?? NaN;
  const time = longest(chosen.map((rank) => ({ ...rank, wall_s: rank.wall_s * (rank.pause_factor ?? 0) })));
  /** @type {[string, number, string][]} */
  const rows = [
    ["Parallel efficiency", mean / time, "share of time outside MPI"],
    ["Load balance", mean / most, "average rank against the busiest"],
    ["Communication", most / time, "busiest rank's share outside MPI"],
  ];
  if (efficiency?.transfer && chosen.length === page.all_ranks) {
    rows.push(["Serialisation", efficiency.serialisation, "the same, on an ideal network"],
      ["Transfer", efficiency.transfer, "what an ideal network would leave"]);
  }
  return card("Efficiency", h("table", { id: "efficiency" }, h("tbody", {}, rows.map(([title, share, meaning]) => (
    h("tr", { "data-value": share }, h("td", { class: "name" }, title),
      h("td", {}, meter(share, "compute", percent(share))),
      h("td", { class: "text muted", title: meaning }, meaning)))))),
  h("p", { class: "muted small" }, "100% is ideal. Parallel efficiency is load balance times communication."));
}

/** @param {Scope} scope */
function topFunctions(scope) {
  const all = timeByFunction(scope), rows = all.filter((row) => !row.func.is_mpi && row.self.mean > 0);
  return card(run.is_mpi ? "Busiest functions, MPI aside" : "Busiest functions", !all.length ? noSamples(scope) : [
    table({
      id: "top-functions",
      rows: rows.sort((a, b) => b.self.mean - a.self.mean).slice(0, TOP_ROWS),
      sort: "-self",
      columns: functionColumns(scope, sum(all, (row) => row.self.mean)),
    }), h("p", { class: "links" }, link({ view: "flat" }, "All functions"), link({ view: "flame" }, "Flame graph"))]);
}

/** @param {Scope} scope */
function topSites(scope) {
  const rows = timeBySite(scope).filter((row) => row.time.mean > 0).sort((a, b) => b.time.mean - a.time.mean);
  return rows.length > 0 && card("Longest MPI calls",
    table({ id: "top-sites", rows: rows.slice(0, TOP_ROWS), sort: "-time", columns: siteColumns(scope) }),
    h("p", { class: "links" }, link({ view: "mpi" }, "All MPI calls")));
}

const rootCauses = () => causes.length > 0 && card("What the waiting came from", table({
  id: "causes",
  rows: causes,
  sort: "-seconds",
  columns: [
    functionColumn((row) => row.function ?? ""),
    { key: "rank", title: "On rank", value: (row) => row.rank },
    { key: "cause", title: "Cause", value: (row) => [row.cause, row.culprit].filter(Boolean).join(": ") },
    figureColumn("seconds", "Others waited, in all", (row) => row.seconds, duration),
  ],
}));

/** Kinds that share a reason share a line. @param {string} outcome */
function checked(outcome) {
  /** @type {Map<string | null, string[]>} */
  const byDetail = new Map();
  for (const { kind, detail } of checks.filter((check) => check.outcome === outcome)) {
    obtain(byDetail, /^0[\d.]*%$/.test(detail) ? "under 1%" : detail, () => []).push(kindOf(kind).title);
  }
  return [...byDetail].map(([detail, titles]) => (
    h("div", {}, capital(titles.join(", ")), detail && h("span", { class: "muted" }, ` – ${detail}`))));
}

function otherCauses() {
  const ruledOut = checked("ruled out"), unknown = checked("not measured");
  return ruledOut.length + unknown.length > 0 && card("Other causes", facts([
    ruledOut.length > 0 && ["Ruled out", ruledOut], unknown.length > 0 && ["Unknown", unknown]]));
}

function quality() {
  const samples = sum(ranks, (rank) => rank.samples), stuck = ranks.filter((rank) => rank.last_call);
  const calls = stuck.slice(0, 4).map((rank) => `rank ${rank.rank} in ${rank.last_call}`).join(", ");
  return card("How far to trust this", facts([
    ["Samples", run.sampler
      ? `${count(samples)} by ${run.sampler.replace("ebpf", "eBPF")}, ${count(run.rate_hz)} a second`
      : "no sampler ran"],
    samples > 0 && ["Whole stacks", percent(sum(ranks, (rank) => rank.complete_stacks) / samples)],
    Boolean(run.is_mpi) && ["Calls traced",
      run.attached ? "n/a: attached, so MPI time is from stacks" : `${percent(run.traced_fraction)}; all are counted`],
    ["Lost", `${count(run.lost_samples)} samples, ${count(run.lost_events)} events`],
    ["Cost of recording", percent((run.overhead_pct ?? NaN) / 100)],
    Boolean(run.clock_error_s) && ["Clocks", `within ${duration(run.clock_error_s)}`],
    stuck.length > 0 && ["Ended in MPI", `${counted(stuck.length, "rank")}: ${calls}${stuck.length > 4 ? ", …" : ""}`],
    notes.length > 0 && ["Notes", notes.map((note) => h("div", {}, note.text))],
  ]));
}

/** @type {import("page/views.js").View} */
export const view = {
  how:
    "What held the run back, the costliest first. Each gain is for mending that cause alone, so gains do not add up.",
  render(root) {
    const scope = currentScope({ wholeTime: true });
    root.querySelector("h1")?.replaceWith(h("h1", { id: "verdict" }, verdict()));
    if (!findings.length) {
      root.querySelector(".how")?.replaceChildren("To make it faster, start with the busiest functions below.");
    }
    root.append(h("div", {},
      !run.complete && notice("The recording is incomplete: the job still ran, was killed, or lost part of its logs."),
      !currentScope().isWholeTime &&
        notice("The summary is of the whole run. The other views show the time that you chose."),
      scope.ranks.length < ranks.length &&
        notice("Findings and causes are of all ranks, but times are of those that you chose. ",
          link({ ranks: null }, "Show all")),
      findings.map((finding) => findingCard(finding, longest(ranks))),
      h("div", { class: "pair" }, timeSplit(scope), efficiencies(scope)),
      h("div", { class: "pair wide" }, topFunctions(scope), topSites(scope)),
      rootCauses(),
      h("div", { class: "pair" }, otherCauses(), quality()),
      detailNotice(scope, ["activity", "ranks", "findings", "notes"])));
  },
};
