// Who waited and for what, who made them wait, and what the replay says could be gained.
import { records } from "page/data/blocks.js";
import { bands } from "page/data/run.js";
import { currentScope, spreadOf, timeRange } from "page/data/scope.js";
import { greatest, obtain, sum } from "page/data/sums.js";
import {
  CAUSES, bandStack, doing, ifBanded, ifScaled, isNarrowed, lack, limitsNotice, nameLink, rankLink,
} from "page/ui/balance.js";
import { card, h, legend, link, meter, notice } from "page/ui/dom.js";
import { count, duration, instant, percent } from "page/ui/figures.js";
import { stackedColumns } from "page/ui/marks.js";
import { callSite, spreadColumns, whose } from "page/ui/parts.js";
import { figureColumn, shareColumn, table } from "page/ui/table.js";
import { firstView } from "page/views.js";
import { kindOf } from "page/views/findings.js";

/** @typedef {import("page/data/scope.js").Scope} Scope */
/** @typedef {{kind: string, key: string, title: string, meaning?: string}} Kind key is its colour. */
/** @typedef {Kind & {byBand: Map<number, number>, spread: import("page/data/scope.js").Spread}} Part */

const BLOCKS = ["waits_by_band", "causes_by_band", "causes_by_function", "waits_replays"];
const [waits, causesByBand, causes, replays] = await Promise.all(BLOCKS.map(records));
const allWaiting = sum(causesByBand, (row) => row.seconds);

/** @type {Kind[]} */
const WAITS = [
  { kind: "late-sender", key: "waiting", title: "Late sender", meaning: "A receive waited for the send to start" },
  { kind: "late-receiver", key: "series-3", title: "Late receiver", meaning: "A send waited for the receive" },
  { kind: "barrier", key: "series-7", title: "Barrier", meaning: "MPI_Barrier waited for the last rank" },
  { kind: "all-to-all", key: "series-0", title: "All-to-all", meaning: "MPI_Allreduce or the like waited for all" },
  { kind: "late-broadcast", key: "series-2", title: "Late broadcast", meaning: "A broadcast waited for its root" },
  { kind: "early-reduce", key: "series-4", title: "Early reduce", meaning: "A root waited for the first contribution" },
];
/** @type {Kind[]} */
const NOT_WAITS = [
  { kind: "transfer", key: "mpi", title: "Transfer", meaning: "Not waiting: both sides were there" },
  { kind: "unknown", key: "off", title: "Not known", meaning: "The call or its partner was not traced" },
];
const SCENARIOS = new Map([
  ["recorded", "As recorded"], ["ideal-network", "On an ideal network"], ["balance", "With the work balanced"],
]);

/**
 * @param {Kind[]} kinds @param {{band: number, kind: string, seconds: number}[]} rows @param {Scope} scope
 * @returns {Part[]}
 */
function partsOf(kinds, rows, scope) {
  /** @type {Map<string, Map<number, number>>} */
  const byKind = new Map();
  for (const row of rows) obtain(byKind, row.kind, () => new Map()).set(row.band, row.seconds);
  return kinds.map((kind) => {
    const byBand = byKind.get(kind.kind) ?? new Map();
    return { ...kind, byBand, spread: spreadOf(byBand, scope) };
  }).filter((part) => part.spread.max > 0);
}

/**
 * @param {string} id @param {string} title @param {string} unit
 * @param {Part[]} parts @param {Scope} scope @param {AbortSignal} signal
 */
const byRank = (id, title, unit, parts, scope, signal) => card(title,
  h("p", { class: "muted" }, unit),
  parts.length > 0 ? stackedColumns({
    id,
    label: title,
    across: "Rank",
    series: parts,
    stacks: scope.bands.map((band) => bandStack(band, parts.map((part) => (
      (part.byBand.get(band) ?? 0) / bands[band].count)))),
    show: duration,
    signal,
  }) : "None, among these ranks.", legend(parts));

/** @param {Part[]} parts @param {Scope} scope @param {number} wall */
const kindTable = (parts, scope, wall) => card("Time in MPI, by kind", h("p", { class: "muted" }, whose(scope)), table({
  id: "kinds",
  rows: parts,
  sort: "-time",
  columns: [
    {
      key: "kind",
      title: "Kind",
      isText: true,
      value: (part) => part.title,
      show: (part) => [part.title, h("span", { class: "muted" }, ` – ${part.meaning}`)],
    },
    shareColumn((part) => part.spread.mean / wall, (part) => part.key, "Of the elapsed time"),
    figureColumn("time", "Time", (part) => part.spread.mean, duration),
    ...spreadColumns(scope, (/** @type {Part} */ part) => part.spread),
  ],
}), h("p", { class: "links" }, link({ view: "mpi", "sort-sites": "-waiting" }, "Waiting by call site")));

/** @param {any} row */
const causeOf = (row) => (CAUSES.find(({ kind }) => kind === row.cause)?.title ?? row.cause) +
  (row.culprit ? `, because of ${row.culprit}` : "");

/** @param {any} row */
const placeOf = (row) => (row.function.startsWith("[") ? [] : ["in ", nameLink(row.function)]);

/** @param {any} row */
function worstWait(row) {
  const length = row.worst_to_s - row.worst_from_s;
  const range = timeRange(row.worst_from_s - length, row.worst_to_s + length);
  return length > 0 && link({ view: firstView("timeline", "flame").id, ranks: null, ...range },
    `${duration(length)} at ${instant(row.worst_from_s, 0.01)}`);
}

function causeTable() {
  return causes.length > 0 && card("Root causes",
    h("p", { class: "muted" }, "What the late rank was doing instead. Waiting is summed over all who waited, " +
      "and followed back through chains of waits."),
    table({
      id: "root-causes",
      rows: causes,
      sort: "-seconds",
      limit: 6,
      columns: [
        {
          key: "function",
          title: "The late rank was",
          isText: true,
          value: (row) => `${causeOf(row)} in ${row.function}`,
          show: (row) => [causeOf(row), h("div", { class: "small" }, placeOf(row))],
        },
        {
          key: "rank",
          title: "Most on",
          value: (row) => row.rank,
          show: (row) => [rankLink(row.rank, row.function), row.ranks > 1 &&
            h("div", { class: "muted small" },
              `${percent(row.most_s / row.seconds)}, among ${count(row.ranks)} ranks`)],
        },
        shareColumn((row) => row.seconds / allWaiting, () => "waiting", "Of all waiting"),
        figureColumn("seconds", "Waiting", (row) => row.seconds, duration),
        causes.some((row) => row.indirect_s > 0) &&
          figureColumn("indirect", "Via others", (row) => row.indirect_s, duration),
        {
          key: "waiter",
          title: "Who waited most for it",
          isText: true,
          value: (row) => (row.waiter_function ? `${row.waiter_function} in ${row.waiter_site}` : null),
          show: (row) => [rankLink(row.waiter),
            h("div", { class: "small" }, callSite({ ...row, function: row.waiter_function, site: row.waiter_site }))],
        },
        { key: "worst", title: "A long wait", value: (row) => row.worst_to_s - row.worst_from_s, show: worstWait },
      ],
    }));
}

function replayTable() {
  const recorded = replays.find((row) => row.scenario === "recorded");
  /** @param {any} row */
  const title = (row) => SCENARIOS.get(row.scenario) ?? `With ${kindOf(row.scenario).title} mended`;
  return recorded && card("What could be gained",
    h("p", { class: "muted" }, "Estimates from replaying the run with one thing changed. Gains do not add up."),
    table({
      id: "replays",
      rows: replays.filter((row) => SCENARIOS.has(row.scenario) || row.gain_s > recorded.seconds / 1000),
      sort: "-gain",
      columns: [
        { key: "scenario", title: "The run", isText: true, value: title },
        {
          key: "seconds",
          title: "Would take",
          value: (row) => row.seconds,
          show: (row) => meter(row.seconds / recorded.seconds, "compute", duration(row.seconds)),
        },
        figureColumn("gain", "Gain", (row) => row.gain_s, duration),
        figureColumn("share", "Of the run", (row) => row.gain_s / recorded.seconds, percent),
      ],
    }), h("p", { class: "links" }, link({ view: "summary" }, "The POP efficiencies, in the summary"),
      link({ view: "critical-path" }, "The critical path")));
}

/** A kind of cause may be spread over many small rows, and still outweigh the first row's. */
function largerCause() {
  /** @param {Kind} cause */
  const total = (cause) => sum(causesByBand, (row) => row.kind === cause.kind && row.seconds);
  const most = greatest(CAUSES, total);
  return most && causes.length > 0 && most.kind !== causes[0].cause &&
    `${percent(total(most) / allWaiting)} of all waiting was for ranks that were ${doing(most.kind)}. `;
}

/** @param {Part[]} waited @param {number} wall */
function lead(waited, wall) {
  const most = greatest(waited, (part) => part.spread.mean), mean = sum(waited, (part) => part.spread.mean);
  const [first] = causes;
  return h("p", { class: "lead", id: "waited", "data-value": mean }, !most ? "No traced call was seen to wait." : [
    "A rank waited for ", h("b", {}, `${duration(mean)}, ${percent(mean / wall)} of its time`), ", on average. ",
    `${most.title} is the largest kind. `, largerCause(),
    ...(first ? [`${percent(first.seconds / allWaiting)} of all waiting was for a rank `,
      `that was ${causeOf(first).replace(/^./, (letter) => letter.toLowerCase())} `, ...placeOf(first),
      ...(first.most_s > first.seconds / 2 ? [" – mostly ", rankLink(first.rank, first.function), "."]
        : [`, spread over ${count(first.ranks)} ranks.`])] : [])]);
}

/** @type {import("page/views.js").View} */
export const view = {
  how: "Waiting is time in MPI before the other side was ready. It is mended in the rank that was late.",
  render(root, signal) {
    if (lack) return root.append(notice(`Waiting is n/a: ${lack}.`));
    const scope = currentScope({ wholeTime: true });
    const waited = partsOf(WAITS, waits, scope), parts = [...waited, ...partsOf(NOT_WAITS, waits, scope)];
    const wall = sum(scope.ranks, (rank) => rank.wall_s) / scope.ranks.length;
    root.append(h("div", {}, lead(waited, wall),
      limitsNotice("waits", isNarrowed() && "Times are of the whole run, and root causes and gains of all ranks.",
        BLOCKS, ifScaled("Waiting is")),
      h("div", { class: "pair" },
        byRank("waiters", "Who waited", "Each rank's time in MPI", parts, scope, signal),
        byRank("culprits", "Who was waited for", "Others' waiting, by what this rank was doing",
          partsOf(CAUSES, causesByBand, scope), scope, signal)),
      ifBanded(scope.bands) && h("p", { class: "muted small" }, ifBanded(scope.bands)),
      causeTable(), replayTable(), kindTable(parts, scope, wall)));
  },
};
