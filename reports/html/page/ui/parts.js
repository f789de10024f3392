// Pieces that several views of a recording show.
import { droppedRows } from "page/data/blocks.js";
import { bandName, bandRanks, bands, page, run } from "page/data/run.js";
import { ranksIn, timeRange } from "page/data/scope.js";
import { listOfRanks } from "page/data/statistics.js";
import { amend, href, state } from "page/state.js";
import { h, link, notice } from "page/ui/dom.js";
import { baseName, count, counted, duration, shortName } from "page/ui/figures.js";

/** @typedef {import("page/data/scope.js").Scope} Scope */

/**
 * "file.c:12", leading to that line; nothing without a file.
 * @param {string | null | undefined} file
 * @param {number | null | undefined} line
 */
export const sourceLink = (file, line) => (
  file ? link({ view: "source", file, line }, `${baseName(file)}:${line}`) : null);

/** Leads to the function's callers and callees. @param {string} name */
export const functionLink = (name) => (
  h("a", { href: href({ view: "callgraph", function: name }), title: name }, shortName(name)));

/** @template Row @param {(row: Row) => string} value @returns {import("page/ui/table.js").Column<Row>} */
export const functionColumn = (value) => (
  { key: "function", title: "Function", isText: true, value, show: (row) => functionLink(value(row)) });

/**
 * "MPI_Send in solve at file.c:12", with links. An address stands in for a line that is not known.
 * @param {{function: string | null, site: string | null, caller: string | null, file: string | null,
 *   line: number | null}} place
 * @returns {import("page/ui/dom.js").Leaf[]}
 */
export function callSite({ function: call, site, caller, file, line }) {
  if (!call || (!caller && site?.startsWith("["))) return [call ? h("b", {}, call) : site];
  const where = sourceLink(file, line) ?? (caller && /\+(0x\w+)\)$/.exec(site ?? "")?.[1]);
  return [h("b", {}, call), h("span", { class: "muted" }, " in "), caller ? functionLink(caller) : site,
    where && h("span", { class: "muted" }, " at ", where)];
}

/** Narrows the view to a band. @param {number} band */
export const bandLink = (band) => link({ ranks: bandRanks(bands[band]) }, bandName(bands[band]));

/**
 * Columns for the ranks with the least and the most of a time, if there are several.
 * @template Row @param {Scope} scope @param {(row: Row) => import("page/data/scope.js").Spread} of
 * @returns {import("page/ui/table.js").Column<Row>[]}
 */
export function spreadColumns(scope, of) {
  if (scope.bands.length < 2) return [];
  const width = `${2 + Math.max(...scope.bands.map((band) => bandName(bands[band]).length))}ch`;
  return /** @type {const} */ (["min", "max"]).map((key) => ({
    key,
    title: key === "min" ? "Least (rank)" : "Most (rank)",
    value: (row) => of(row)[key],
    show: (row) => [duration(of(row)[key]), h("span", { class: "holder", "--holder": width },
      of(row).max > 0 && bandLink(of(row)[`${key}Band`]))],
  }));
}

/**
 * Keeps its text in the state's key "find".
 * @param {string} label
 * @param {(matches: ((name: string) => boolean) | null) => void} use Also called at once.
 */
export function searchBox(label, use) {
  const input = h("input", {
    id: "find", type: "search", placeholder: label, "aria-label": label, value: state("find"),
  });
  const apply = () => {
    const wanted = input.value.toLowerCase();
    use(wanted ? (name) => name.toLowerCase().includes(wanted) : null);
  };
  input.addEventListener("input", () => {
    amend({ find: input.value });
    apply();
  });
  apply();
  return input;
}

/** The command for a page of just this part. @param {Scope} scope */
export function commandFor(scope) {
  const { from, to } = timeRange(scope.from, scope.to), { ranks } = scope;
  const asked = ranksIn(state("ranks") ?? "");
  const isPart = ranks.length < page.all_ranks;
  const list = listOfRanks(isPart && asked.length ? asked : ranks.slice(0, 256));
  return `ptsample report ${page.dir.startsWith("-") ? "./" : ""}${page.dir} --format html` +
    (isPart || ranks.length > bands.length ? ` --rank ${list}` : "") +
    (page.region_word ? ` --region ${page.region_word}` : "") +
    (scope.isWholeTime && !page.is_window ? "" : ` --from ${Math.max(from, 0)} --to ${to}`) + " -o part.html";
}

/**
 * Says what detail the file lacks for this scope, if any, and how to get it.
 * @param {Scope} scope
 * @param {string[]} blocks Those that the view reads.
 * @param {...(string | false)} more Its own sentences.
 */
export function detailNotice(scope, blocks, ...more) {
  const held = scope.bands.map((band) => bands[band]);
  const size = Math.max(...held.map((band) => band.count));
  const step = page.bin_s * Math.max(...held.map((band) => (blocks.includes("samples") ? band.sample_bins : 1)));
  const dropped = blocks.reduce((rows, name) => rows + droppedRows(name), 0);
  const isScaled = held.some((band) => band.ranks_read < band.count) &&
    (blocks.includes("activity") || blocks.includes("site_times"));
  const sentences = [
    size > 1 && `Neighbouring ranks are averaged in bands of up to ${size}; those that stand out have their own.`,
    scope.isWidened && `So your choice covers ${counted(scope.ranks.length, "rank")}.`,
    isScaled && "Figures against time are scaled up from some ranks of each band.",
    !scope.isWholeTime && scope.to - scope.from < 20 * step && `Time is kept in steps of ${duration(step)}.`,
    dropped > 0 && `${count(dropped)} rows did not fit the file.`,
    ...more,
  ].filter(Boolean);
  return h("div", { class: "detail" }, sentences.length > 0 && notice(
    `${sentences.join(" ")} For a part in full: `, h("code", {}, commandFor(scope))));
}

/**
 * For figures that the file has only for its whole time. Says so if a stretch is chosen, and what else it lacks.
 * @param {Scope} scope
 * @param {string[]} blocks
 * @param {string} subject In the plural.
 * @param {...(string | false)} more
 */
export function wholeRunNotice(scope, blocks, subject, ...more) {
  const dropped = blocks.reduce((rows, name) => rows + droppedRows(name), 0);
  const sentences = [!scope.isWholeTime && `${subject} are of the whole run, not of the chosen stretch.`,
    dropped > 0 && `${count(dropped)} rows did not fit the file.`, ...more].filter(Boolean);
  return h("div", { class: "whole-run" }, sentences.length > 0 && notice(
    `${sentences.join(" ")} For a part in full: `, h("code", {}, commandFor(scope))));
}

/** Why a view of samples is empty. @param {Scope} scope */
export function noSamples(scope) {
  if (scope.ranks.every((rank) => rank.samples === null)) return notice("No samples: no sampler ran.");
  if (!scope.isWholeTime) return notice("No sample fell in this stretch of time. Choose a longer one.");
  if (scope.ranks.every((rank) => rank.paused_s > 99 * rank.wall_s)) return notice("No samples: recording was paused.");
  return notice(run.complete
    ? "No samples: too little time was spent on the CPU. Profile a longer run, or raise --rate."
    : "No samples: the recording is incomplete, or too little time was spent on the CPU.");
}

/** "Mean of 4 ranks", or "Rank 2". @param {Scope} scope */
export const whose = ({ ranks }) => (
  ranks.length === 1 ? `Rank ${ranks[0].rank}` : `Mean of ${counted(ranks.length, "rank")}`);
