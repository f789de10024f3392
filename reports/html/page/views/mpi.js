// MPI call sites, with their waiting.
import { run } from "page/data/run.js";
import { currentScope, eachInScope, spreadOf } from "page/data/scope.js";
import { siteOfRow, siteTimes, sites, waitingIn } from "page/data/sites.js";
import { greatest, obtain, sum } from "page/data/sums.js";
import { h, notice } from "page/ui/dom.js";
import { bytes, count, duration } from "page/ui/figures.js";
import { callSite, detailNotice, searchBox, spreadColumns, whose } from "page/ui/parts.js";
import { figureColumn, shareColumn, table } from "page/ui/table.js";

/**
 * @typedef {import("page/data/scope.js").Scope} Scope
 * @typedef {import("page/data/sites.js").Site} Site
 * @typedef {object} Row
 * @property {Site} site Of any band.
 * @property {number} calls Of all ranks, as are bytes.
 * @property {number} bytes
 * @property {import("page/data/scope.js").Spread} time NaN if it was not measured.
 * @property {Map<string, number>} waits Means, by kind.
 */

const KINDS = new Map([
  ["late-sender", "a late sender"], ["late-receiver", "a late receiver"], ["barrier", "the last to arrive"],
  ["all-to-all", "the last to arrive"], ["late-broadcast", "a late root"], ["early-reduce", "the first to send"],
]);

/** @param {Scope} scope @returns {Map<Site, number | null>} */
function timesIn(scope) {
  if (scope.isWholeTime) {
    return new Map(sites.filter((site) => scope.hasBand[site.band]).map((site) => [site, site.time_s]));
  }
  const times = new Map();
  eachInScope(siteTimes, scope, (row, _, seconds) => {
    const site = siteOfRow[row];
    if (site) times.set(site, (times.get(site) ?? 0) + seconds);
  });
  return times;
}

/** @param {Scope} scope @returns {Row[]} */
export function timeBySite(scope) {
  /** @type {Map<string, Omit<Row, "time"> & {byBand: Map<number, number>}>} */
  const rows = new Map();
  for (const [site, seconds] of timesIn(scope)) {
    if (site.is_outside) continue;
    const row = obtain(rows, `${site.function} ${site.site}`, () => (
      { site, calls: 0, bytes: 0, waits: new Map(), byBand: new Map() }));
    const part = scope.isWholeTime ? 1 : (seconds ?? 0) / (site.time_s || Infinity);
    row.calls += site.calls ?? NaN;
    row.bytes += site.bytes ?? NaN;
    row.byBand.set(site.band, seconds ?? NaN);
    for (const [kind, waited] of site.waits) {
      row.waits.set(kind, (row.waits.get(kind) ?? 0) + part * waited / scope.ranks.length);
    }
  }
  return [...rows.values()].map((row) => ({ ...row, time: spreadOf(row.byBand, scope) }));
}

/** NaN where none of its time could be told apart. @param {Row} row */
function waitingOf({ waits }) {
  const waiting = waitingIn(waits);
  return !waiting && waits.has("unknown") ? NaN : waiting;
}

/** @param {Row} row */
function reasonOf({ waits }) {
  const kind = greatest(waits, ([, seconds]) => seconds)?.[0] ?? "";
  return kind === "unknown" ? "not known" : KINDS.get(kind) ?? kind;
}

/** @param {Scope} scope @returns {(import("page/ui/table.js").Column<Row> | false)[]} */
export function siteColumns(scope) {
  const wall = Math.min(sum(scope.ranks, (rank) => rank.wall_s) / scope.ranks.length, scope.to - scope.from);
  const mark = scope.isWholeTime ? "" : "≈ ";
  return [
    {
      key: "site",
      title: "Call",
      isText: true,
      value: ({ site }) => `${site.function} in ${site.site}`,
      show: ({ site }) => callSite(site),
    },
    shareColumn((row) => row.time.mean / wall, () => "mpi", "Of the elapsed time"),
    figureColumn("time", "Time", (row) => row.time.mean, duration),
    Boolean(run.knows_waits) && figureColumn("waiting", "Waiting", waitingOf, (time) => mark + duration(time)),
  ];
}

/** @param {Scope} scope */
function remarks(scope) {
  const outside = sum(sites, (site) => site.is_outside && scope.hasBand[site.band] && site.time_s);
  return [
    Boolean(run.attached) && "Times are from samples. Calls, bytes and waiting are n/a: ptsample attached to the job.",
    !run.knows_waits && !run.attached && (run.trace === "off"
      ? "Waiting cannot be told from transfer: the job was recorded with --trace off."
      : "No traced call was seen to wait."),
    !scope.isWholeTime && "Calls and bytes are counted for the whole run only, and waiting in a stretch is " +
      "estimated from each site's share over the run.",
    scope.isWholeTime && outside > 0 &&
      `Starting and ending MPI, ${duration(outside / scope.ranks.length)} a rank, is left out.`,
  ].filter(Boolean).join(" ");
}

/** @type {import("page/views.js").View} */
export const view = {
  how: "Elapsed time in MPI, by the place that made the call. Waiting is time before the other side was ready: " +
    "a faster network will not shorten it, but better balance will.",
  render(root) {
    if (!run.is_mpi) return root.append(notice("This job made no MPI call."));
    const scope = currentScope(), rows = timeBySite(scope), holder = h("div", { class: "card" });
    const search = searchBox("Find a call or caller", (matches) => holder.replaceChildren(table({
      id: "sites",
      rows: rows.filter(({ site }) => matches?.(`${site.function} in ${site.site}`) ?? true),
      sort: "-time",
      limit: 30,
      columns: [
        ...siteColumns(scope),
        Boolean(run.knows_waits) && { key: "reason", title: "Mostly for", value: reasonOf },
        ...spreadColumns(scope, (/** @type {Row} */ row) => row.time),
        scope.isWholeTime && figureColumn("calls", "Calls", (row) => row.calls, count),
        scope.isWholeTime && figureColumn("bytes", "Bytes", (row) => row.bytes, bytes),
      ],
    })));
    root.append(
      h("div", { class: "controls" }, search, h("span", { class: "muted" },
        `${whose(scope)}${scope.ranks.length > 1 && scope.isWholeTime ? "; calls and bytes are totals" : ""}`)),
      holder, h("p", { class: "muted" }, remarks(scope)),
      detailNotice(scope, ["sites", "site_waits", scope.isWholeTime ? "" : "site_times"]));
  },
};
