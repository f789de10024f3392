// What the timeline says in words: the moment that a finding points to, and what the page lacks.
import { records } from "page/data/blocks.js";
import { bands, page, run } from "page/data/run.js";
import { currentScope, timeRange } from "page/data/scope.js";
import { sum } from "page/data/sums.js";
import { stateNumber } from "page/state.js";
import { hasHoles, kept, keptPreemptions, lives, path } from "page/timeline/detail.js";
import { shortestKept } from "page/timeline/visits.js";
import { h, link, notice } from "page/ui/dom.js";
import { count, counted, duration, percent, stretch } from "page/ui/figures.js";
import { commandFor } from "page/ui/parts.js";

/** @typedef {import("page/timeline/frame.js").Frame} Frame */

const [moments, [basis]] = await Promise.all(["moments", "waits_basis"].map(records));
const pathShare = sum(path, (stay) => stay.to - stay.from) / (page.to_s - page.from_s);

/** @returns {{rank: number, waiter: number, from_s: number, to_s: number} | undefined} */
export const currentMoment = () => moments[stateNumber("moment", -1)];

export function momentNote() {
  const moment = currentMoment();
  return moment && h("p", { id: "moment", class: "notice" },
    `The longest wait behind this finding is framed: rank ${moment.waiter} waited ` +
    `${duration(moment.to_s - moment.from_s)} because of rank ${moment.rank}, which is highlighted.`);
}

/** @param {import("page/timeline/detail.js").Span[]} spans @param {Frame} frame */
function covers(spans, { from, to }) {
  const slack = (to - from) / 1000;
  return spans.some((span) => span.from <= from + slack && span.to >= to - slack);
}

/** Of what is in view. @param {Frame} frame */
export function detailNote(frame) {
  const ranks = frame.visibleRanks, detailed = frame.ranks.filter(({ rank }) => lives.has(rank));
  const lacksRanks = ranks.some(({ rank }) => !lives.has(rank)), lacksTime = !covers(kept, frame);
  const size = ranks.reduce((most, { band }) => Math.max(most, bands[band].count), 1);
  const isJoined = !frame.hidden.has("path") &&
    path.some((stay) => stay.stays > 1 && stay.to > frame.from && stay.from < frame.to);
  const first = detailed[0]?.rank;
  const rows = lacksRanks && { rank: lives.has(frame.rank) ? frame.rank : first, rows: null, top: null };
  const sentences = [
    (lacksRanks || lacksTime) && [
      "Detail was dropped to keep the file small. Single calls and messages are kept",
      lacksRanks && ` for ${count(detailed.length)} of ${counted(frame.ranks.length, "rank")}`,
      ...first === undefined ? [] : kept.flatMap(({ from, to }, i) => (
        [i ? " and from " : " from ", link({ ...timeRange(from, to), ...rows }, stretch(from, to))])),
      `. The rest is in steps of ${duration(page.bin_s)}${size > 1 ? `, as means of up to ${size} ranks` : ""}. `],
    !lacksTime && !covers(keptPreemptions, frame) && ["Not all preemptions are kept here. "],
    lives.size < page.all_ranks && frame.isExact &&
      [`Only ${counted(lives.size, "rank")} were read: a single call's wait for another may show as transfer. `],
    hasHoles && ["Some calls or messages did not fit the file. "],
    shortestKept > 0 && [`Visits of regions and probes are drawn from ${duration(shortestKept)} up. `],
    isJoined && ["Where the critical path is dashed, its short stays are joined. "],
  ].flatMap((sentence) => sentence || []);
  const scope = { ...currentScope(), from: frame.from, to: frame.to, isWholeTime: frame.isWholeTime, ranks };
  const partPath = !frame.hidden.has("path") && path.length > 0 && basis.is_scaled > 0 && pathShare < 0.9 &&
    `The critical path is drawn only where calls were examined: ${percent(pathShare)} of the time. `;
  if (!sentences.length) return partPath ? notice(partPath) : "";
  return notice(partPath, sentences, "For a part in full, zoom in to it and run: ", h("code", {}, commandFor(scope)));
}

export const traceNote = () => run.is_mpi && run.trace === "off" && notice(
  `${run.attached ? "ptsample attached to this run" : "This run was recorded with --trace off"}. ` +
  "Samples give the colours; it has no single calls, messages or waits.");
