// What the views of waiting, the critical path, imbalance and supersteps share.
import { droppedRows, records } from "page/data/blocks.js";
import { bandName, bandRanks, bands } from "page/data/run.js";
import { currentScope } from "page/data/scope.js";
import { go, href } from "page/state.js";
import { h, link, notice } from "page/ui/dom.js";
import { count, percent } from "page/ui/figures.js";
import { commandFor, functionLink } from "page/ui/parts.js";

/** @type {{lack: string | null, examined: number, is_scaled: number}[]} */
const [basis] = await records("waits_basis");

/** Why no waiting was measured, or null. */
export const lack = basis.lack;

/** A sentence if the figures rest on a part of the run. @param {string} subject */
export const ifScaled = (subject) => Boolean(basis.is_scaled) && !lack &&
  `${subject} an estimate, scaled up from ${percent(basis.examined)} of the time in MPI.`;

/**
 * Says what the figures are not: narrowed as the user chose, or complete.
 * @param {string} view
 * @param {string | false} unnarrowed What ignores the user's choice, if one was made.
 * @param {string[]} blocks
 * @param {...(string | false)} more
 */
export function limitsNotice(view, unnarrowed, blocks, ...more) {
  const dropped = blocks.reduce((rows, name) => rows + droppedRows(name), 0);
  const sentences = [...more, dropped > 0 && `${count(dropped)} rows did not fit the file.`].filter(Boolean);
  return h("div", { class: "detail" }, sentences.length > 0 && notice(sentences.join(" ")),
    unnarrowed && notice(`${unnarrowed} For just what you chose: `,
      h("code", {}, `${commandFor(currentScope())} ${view}`)));
}

/** Whether the user has chosen some ranks or some time. */
export function isNarrowed() {
  const scope = currentScope();
  return !scope.isWholeTime || scope.bands.length < bands.length;
}

/** Leads to what the rank did. @param {number | null} rank @param {string | null} [find] */
export const rankLink = (rank, find) => (
  rank !== null &&
  link({ view: "flame", ranks: rank, find: find?.startsWith("[") ? null : find }, `rank ${rank}`));

/** A link, unless it is a name in brackets. @param {string} name */
export const nameLink = (name) => (name.startsWith("[") ? name : functionLink(name));

/** What a late rank was doing. key is its colour. */
export const CAUSES = [
  { kind: "compute", key: "compute", title: "Computing" },
  { kind: "transfer", key: "mpi", title: "Transferring" },
  { kind: "preempted", key: "off", title: "Without a CPU" },
  { kind: "asleep", key: "series-7", title: "Asleep" },
  { kind: "page-faults", key: "series-3", title: "In page faults" },
  { kind: "reclaim", key: "series-5", title: "Reclaiming memory" },
  { kind: "disk", key: "series-2", title: "In file I/O" },
  { kind: "retransmits", key: "series-4", title: "Resending packets" },
];

/** "without a CPU", for the middle of a sentence. @param {string} kind */
export const doing = (kind) => CAUSES.find((cause) => cause.kind === kind)?.title
  .replace(/^./, (letter) => letter.toLowerCase());

/**
 * A column of a plot for a band, which leads to what its ranks did.
 * @param {number} place @param {number[]} values Of one rank.
 * @returns {import("page/ui/marks.js").Stack}
 */
export function bandStack(place, values) {
  const band = bands[place];
  return {
    label: String(band.first),
    title: `${band.count > 1 ? "Mean of ranks" : "Rank"} ${bandName(band)}`,
    values,
    open: () => go({ view: "flame", ranks: bandRanks(band) }),
  };
}

/** A sentence if columns stand for several ranks. @param {number[]} places */
export function ifBanded(places) {
  const size = Math.max(...places.map((place) => bands[place].count));
  return size > 1 && `A column is the mean of up to ${size} neighbouring ranks; those that stand out have their own.`;
}

/**
 * Links that set one key of the state.
 * @param {string} key @param {string} label @param {string} chosen @param {{key: string, title: string}[]} items
 */
export const choice = (key, label, chosen, items) => h("span", { class: "choice", role: "group", "aria-label": label },
  items.map((item) => h("a", {
    id: `${key}-${item.key}`, href: href({ [key]: item.key }), "aria-current": item.key === chosen && "true",
  }, item.title)));
