// What lies at a point of the timeline, in words, and the code that it leads to.
import { bandName, bands, binTime, page } from "page/data/run.js";
import {
  calls, firstAbove, messages, nearestSample, path, pathEnds, pauses, places, preemptions, samples,
} from "page/timeline/detail.js";
import { Lane, binAt, hottestSpot } from "page/timeline/lanes.js";
import { pathHeight } from "page/timeline/lines.js";
import { COMPUTE, OFF, UNKNOWN } from "page/timeline/ribbon.js";
import { kindsOf } from "page/timeline/rows.js";
import { LANES, ownerOf, visits } from "page/timeline/visits.js";
import { baseName, bytes, count, duration, instant, percent } from "page/ui/figures.js";

/**
 * @typedef {import("page/timeline/frame.js").Frame} Frame
 * @typedef {import("page/timeline/detail.js").Place} Place
 * @typedef {{label: string, state: import("page/state.js").Changes}} Target
 *
 * @typedef {object} Item
 * @property {string} title
 * @property {([string, string] | false)[]} facts
 * @property {(Target | null)[]} targets A message has two: its send and its receive.
 * @property {{rank: number, from: number, to: number}} [bar]
 * @property {number} [message]
 * @property {number} [end] The target that a click leads to, if not the first.
 */

const UNRESOLVED = 1, CUT = 2;
const NEAR_PIXELS = 4;

/** Code without lines has its callers instead. @param {Partial<Place> | undefined} place @returns {Target | null} */
function targetOf(place) {
  if (!place) return null;
  const { file, line } = place, name = place.caller ?? place.function;
  return file ? { label: `${baseName(file)}:${line}`, state: { view: "source", file, line } }
    : { label: name ?? "", state: { view: "callgraph", function: name } };
}

/** @param {number} from @param {number} to @returns {[string, string]} */
const when = (from, to) => (
  ["Time", `${duration(to - from)}, from ${instant(from, Math.min((to - from) / 10, 1e-6))}`]);

/** @param {Place | undefined} place */
const callName = (place) => (place ? `${place.function} in ${place.site}` : "a call that is not on this page");

/** @param {number} message @returns {Item} */
export function messageItem(message, end = 0) {
  const ends = [places[messages.sendPlace[message]], places[messages.receivePlace[message]]];
  return {
    title: `Message from rank ${messages.src[message]} to rank ${messages.dst[message]}`,
    facts: [["Size", bytes(messages.bytes[message])], when(messages.from[message], messages.to[message]),
      ["Sent by", callName(ends[0])], ["Received by", callName(ends[1])]],
    targets: ends.map(targetOf).map((target, i) => (
      target && { ...target, label: `the ${i ? "receive" : "send"}, at ${target.label}` })),
    message,
    end,
  };
}

/** @param {number} row @returns {Item} */
function callItem(row) {
  const [place, waited, late, doubts] = ["place", "wait_ns", "late_rank", "doubts"]
    .map((column) => calls.rows.numbers(column)[row]);
  const bar = { rank: calls.rank[row], from: calls.from[row], to: calls.to[row] };
  return {
    title: `${places[place]?.function ?? "MPI"} on rank ${bar.rank}`,
    facts: [
      ["Called in", places[place]?.site ?? "n/a"],
      when(bar.from, bar.to),
      waited > 0 && ["Waited", `${duration(waited / 1e9)}${late < 0 ? "" : ` for rank ${late}`} ` +
        `(${calls.text("wait", row)})`],
      (doubts & UNRESOLVED) > 0 && ["Note", "A partner is not known here, so more of it may be waiting"],
      (doubts & CUT) > 0 && ["Note", "It lasted longer than this page shows"],
    ],
    targets: [targetOf(places[place])],
    bar,
  };
}

/** @param {number} rank @param {number} time @param {number} row Of the call after it. @returns {Item} */
function computeItem(rank, time, row) {
  const sample = nearestSample(rank, time), place = places[samples.rows.numbers("place")[sample]];
  const next = places[calls.rows.numbers("place")[row]], bar = { rank, from: calls.lead[row], to: calls.from[row] };
  const isInside = samples.to[sample] >= bar.from && samples.to[sample] <= bar.to;
  return {
    title: `Compute on rank ${rank}`,
    facts: [
      when(bar.from, bar.to),
      !!place && [isInside ? "Sampled in" : "Nearest sample",
        `${place.function}${isInside ? "" : `, ${duration(Math.abs(samples.to[sample] - time))} away`}`],
      !!next && ["Until", callName(next)],
    ],
    targets: [targetOf(place ?? next)],
    bar,
  };
}

/** @param {Frame} frame @param {Lane} lane @param {number} rank @param {number} time @returns {Item} */
function binItem(frame, lane, rank, time) {
  const bin = binAt(time), from = binTime(bin), to = binTime(bin + 1), spot = hottestSpot(lane.band, bin);
  const shares = lane.measure(from + page.bin_s / 4, from + page.bin_s / 2), band = bands[lane.band];
  return {
    title: band.count > 1 ? `Mean of ranks ${bandName(band)}` : `Rank ${rank}`,
    facts: [
      when(from, to),
      ...kindsOf(frame.byFunction).map(({ kind, title }) => (
        shares[kind] > 0.005 && /** @type {[string, string]} */ ([title, percent(shares[kind])]))),
      !!spot && ["Most samples", spot.frame.func.name],
    ],
    targets: [spot && targetOf({ file: spot.file, line: spot.line, function: spot.frame.func.name })],
    bar: { rank, from, to },
  };
}

/** @param {number} rank @param {number} row @returns {Item} */
function preemptionItem(rank, row) {
  const bar = { rank, from: preemptions.from[row], to: preemptions.to[row] };
  return {
    title: `Rank ${rank} was ready, but had no CPU`,
    facts: [["Taken by", preemptions.text("culprit", row) ?? "not known without eBPF"], when(bar.from, bar.to)],
    targets: [],
    bar,
  };
}

/** @param {Frame} frame @param {number} row @param {number} time @param {number} y @returns {Item | null} */
function visitAt(frame, row, time, y) {
  const { rank } = frame.ranks[row], lane = LANES[Math.floor((y - frame.barOf(row).bottom) / frame.laneHeight)];
  const visit = lane ? visits.at(ownerOf(rank, lane), time, frame.pixelSeconds) : -1;
  if (visit < 0) return null;
  const name = visits.text("name", visit) ?? "", bar = { rank, from: visits.from[visit], to: visits.to[visit] };
  return {
    title: `${lane.title} ${name} on rank ${rank}`,
    facts: [when(bar.from, bar.to)],
    targets: [{ label: "its totals", state: { view: "regions", mark: `${lane.kind} ${name}` } }],
    bar,
  };
}

/** The marks of a kind that the rank was in, outermost first. @param {number} rank @param {number} time */
function marksAt(rank, time, /** @type {string} */ kind) {
  return LANES.filter((lane) => lane.kind === kind).map((lane) => visits.at(ownerOf(rank, lane), time))
    .filter((visit) => visit >= 0).map((visit) => visits.text("name", visit)).join(" > ");
}

/** What the rank's main thread was in. @param {Frame} frame @param {number} row @param {number} time @returns {Item} */
function activityAt(frame, row, time) {
  const { rank } = frame.ranks[row], call = calls.next(rank, time), pause = pauses.at(rank, time);
  const kind = new Lane(frame.ranks[row], false, frame.isExact).ribbon?.kindAt(time) ?? UNKNOWN;
  if (kind === UNKNOWN || !(calls.lead[call] <= time)) {
    return binItem(frame, new Lane(frame.ranks[row], frame.byFunction, false), rank, time);
  }
  if (kind === OFF && pause >= 0) {
    const bar = { rank, from: pauses.from[pause], to: pauses.to[pause] }, { targets } = computeItem(rank, time, call);
    return { title: `Rank ${rank} off the CPU`, facts: [when(bar.from, bar.to)], targets, bar };
  }
  return kind === COMPUTE ? computeItem(rank, time, call) : callItem(call);
}

/** The same, with what else holds at that time. @param {Frame} frame @param {number} row @param {number} time */
export function barItem(frame, row, time) {
  const item = activityAt(frame, row, time), { rank } = frame.ranks[row];
  const preemption = preemptions.at(rank, time), stay = path[firstAbove(pathEnds, time)];
  const isUntraced = new Lane(frame.ranks[row], false, frame.isExact).isUntraced(time);
  const [regions, probes] = ["region", "probe"].map((kind) => marksAt(rank, time, kind));
  item.facts.push(
    !!regions && ["In region", regions],
    !!probes && ["In probed", probes],
    preemption >= 0 && ["Preempted by", preemptions.text("culprit", preemption) ?? "another task"],
    stay?.rank === rank && stay.from <= time && stay.stays === 1 && ["Critical path", "Here"],
    isUntraced && ["Not traced", "Samples give these shares; calls and messages are missing"]);
  return item;
}

/** @param {import("page/timeline/detail.js").Stay} stay @returns {Item} */
function stayItem(stay) {
  const place = places.find((known) => known?.function === stay.function && known.site === stay.site);
  return {
    title: `Critical path ${stay.stays > 1 ? "mostly " : ""}on rank ${stay.rank}`,
    facts: [when(stay.from, stay.to), !!stay.function && ["Came here in", `${stay.function} in ${stay.site}`],
      stay.stays > 1 && ["Joined", `${count(stay.stays)} short stays`]],
    targets: [targetOf(place)],
    bar: stay,
  };
}

/** @param {import("page/timeline/lines.js").Arrow[]} arrows @param {number} x @param {number} y */
function arrowAt(arrows, x, y) {
  let best = null, least = NEAR_PIXELS;
  for (const { message, x0, y0, x1, y1 } of arrows) {
    const dx = x1 - x0, dy = y1 - y0;
    const along = Math.min(Math.max(((x - x0) * dx + (y - y0) * dy) / (dx * dx + dy * dy), 0), 1);
    const distance = Math.hypot(x0 + along * dx - x, y0 + along * dy - y);
    if (distance < least) [best, least] = [{ message, end: Math.round(along) }, distance];
  }
  return best && messageItem(best.message, best.end);
}

/**
 * @param {Frame} frame @param {import("page/timeline/lines.js").Arrow[]} arrows Those that are drawn.
 * @param {number} x @param {number} y @returns {Item | null}
 */
export function itemAt(frame, arrows, x, y) {
  const { area, hidden } = frame;
  if (x < area.left || x >= area.right || y < area.top || y >= area.bottom) return null;
  const row = frame.rowAt(y), { rank } = frame.ranks[row], time = frame.scale.value(x);
  const stay = path[firstAbove(pathEnds, time)], preemption = preemptions.at(rank, time, frame.pixelSeconds);
  const arrow = arrowAt(arrows, x, y);
  const visit = visitAt(frame, row, time, y);
  if (visit || arrow) return visit ?? arrow;
  const isOnPath = stay?.from <= time && Math.abs(pathHeight(frame, stay.rank) - y) < 3;
  if (isOnPath && !hidden.has("path")) return stayItem(stay);
  const isOnPreemption = preemption >= 0 && y < frame.barOf(row).top;
  return isOnPreemption && !hidden.has("preemptions") ? preemptionItem(rank, preemption) : barItem(frame, row, time);
}

/** What the keyboard has reached. @param {Frame} frame */
export function chosenItem(frame) {
  const row = frame.rowOf.get(frame.rank);
  if (!Number.isNaN(frame.message)) return messageItem(frame.message);
  return row === undefined || Number.isNaN(frame.at) ? null : barItem(frame, row, frame.at);
}
