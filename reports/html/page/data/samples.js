// The samples, and the profiles that they give for any ranks and time.
import { block, records } from "page/data/blocks.js";
import { eachInScope, spreadOf } from "page/data/scope.js";
import { obtain } from "page/data/sums.js";

/**
 * @typedef {import("page/data/scope.js").Scope} Scope
 * @typedef {{name: string, object: string, is_mpi: number}} Func
 * @typedef {{func: Func, caller: Frame | null}} Frame A function with its callers.
 * @typedef {{frame: Frame, file: string | null, line: number}} Spot Where samples fell.
 */

const [functionRows, frameRows, spotRows] = await Promise.all(
  ["functions", "frames", "spots"].map(records));

/** The columns band, bin, bins, key and ns. spotOf() takes the key. */
export const samples = await block("samples");

/** @type {Frame} Stands for whatever the file had no room for. */
const rest = { func: { name: "[rare stacks]", object: "", is_mpi: 0 }, caller: null };
/** @type {Frame[]} */
const frames = [];
for (const row of frameRows) {
  frames.push({ func: functionRows[row.function] ?? rest.func, caller: frames[row.caller] ?? null });
}
/** @type {Spot[]} */
const spots = spotRows.map((row) => ({ ...row, frame: frames[row.frame] ?? rest }));
const restSpot = { frame: rest, file: null, line: 0 };

/** @param {number} key @returns {Spot} */
export const spotOf = (key) => spots[key] ?? restSpot;

/** The functions of a stack, from the innermost out. @param {Frame | null} frame */
export function stackOf(frame) {
  const stack = [];
  for (; frame; frame = frame.caller) stack.push(frame.func);
  return stack;
}

/** @param {Scope} scope @param {(spot: Spot, band: number, seconds: number) => void} visit */
export function eachSample(scope, visit) {
  const keys = samples.numbers("key");
  eachInScope(samples, scope, (row, band, seconds) => visit(spotOf(keys[row]), band, seconds));
}

/** Seconds at each spot, as a mean over the ranks. @param {Scope} scope */
export function timeBySpot(scope) {
  /** @type {Map<Spot, number>} */
  const times = new Map();
  eachSample(scope, (spot, _, seconds) => {
    times.set(spot, (times.get(spot) ?? 0) + seconds / scope.ranks.length);
  });
  return times;
}

/**
 * @typedef {object} FunctionTime
 * @property {Func} func
 * @property {import("page/data/scope.js").Spread} self
 * @property {Map<number, number>} selfByBand Summed over each band's ranks.
 * @property {number} total With its callees, as a mean over the ranks.
 * @property {Spot | null} hottest Of its spots that have a line.
 */

/** The flat profile. @param {Scope} scope @returns {FunctionTime[]} */
export function timeByFunction(scope) {
  /** @type {Map<Func, Omit<FunctionTime, "self"> & {most: number}>} */
  const rows = new Map();
  /** @param {Func} func */
  const rowOf = (func) => obtain(rows, func, () => (
    { func, selfByBand: new Map(), total: 0, hottest: null, most: 0 }));
  eachSample(scope, (spot, band, seconds) => {
    const { selfByBand } = rowOf(spot.frame.func);
    selfByBand.set(band, (selfByBand.get(band) ?? 0) + seconds);
  });
  for (const [spot, seconds] of timeBySpot(scope)) {
    for (const func of new Set(stackOf(spot.frame))) rowOf(func).total += seconds;
    const row = rowOf(spot.frame.func);
    if (spot.file && seconds > row.most) [row.hottest, row.most] = [spot, seconds];
  }
  return [...rows.values()].map((row) => ({ ...row, self: spreadOf(row.selfByBand, scope) }));
}
