// Figures against time, as tracks.c wrote them. All start at page.from_s.
import { block } from "page/data/blocks.js";
import { page } from "page/data/run.js";
import { clamp, obtain } from "page/data/sums.js";

/**
 * @typedef {object} Series
 * @property {Float64Array} points For each step, a rate per second or a level's mean. NaN if not measured.
 * @property {number} step_s The last step may be shorter.
 *
 * @typedef {Series & {metric: string, instance: string, unit: string, capacity: number | null}} Track
 */

/** By owner. @param {string} prefix @returns {Promise<Map<string | number, Track[]>>} */
export async function readTracks(prefix) {
  const [rows, points] = await Promise.all([block(`${prefix}_tracks`), block(`${prefix}_points`)]);
  const values = points.numbers("value"), byOwner = new Map();
  for (const row of rows.records()) {
    if (row.first !== null && row.first + row.steps > values.length) continue;
    row.points = row.first === null ? new Float64Array(row.steps) : values.subarray(row.first, row.first + row.steps);
    obtain(byOwner, row.owner, () => []).push(row);
  }
  return byOwner;
}

/** @param {Series | null | undefined} series @param {number} time */
export const valueAt = (series, time) => (
  series?.points[clamp(Math.floor((time - page.from_s) / series.step_s), 0, series.points.length - 1)] ?? NaN);

/**
 * Over the measured part of a stretch.
 * @param {Series | null | undefined} series @param {{from: number, to: number}} stretch
 */
export function meanOver(series, { from, to }) {
  if (!series) return NaN;
  const { points, step_s } = series;
  let total = 0, seconds = 0;
  for (let step = Math.max(Math.floor((from - page.from_s) / step_s), 0); step < points.length; step++) {
    const start = page.from_s + step * step_s, part = Math.min(start + step_s, to) - Math.max(start, from);
    if (start >= to) break;
    if (Number.isNaN(points[step])) continue;
    total += points[step] * part;
    seconds += part;
  }
  return total / seconds;
}

/**
 * Joins series of equal steps, point by point. null if there are none.
 * @param {(Series | null | undefined)[]} list
 * @param {(values: number[]) => number} join Gets those that were measured, if any were.
 * @returns {Series | null}
 */
export function combine(list, join) {
  const known = list.filter((series) => series !== null && series !== undefined);
  if (!known.length) return null;
  return {
    step_s: known[0].step_s,
    points: known[0].points.map((_, step) => {
      const values = known.map(({ points }) => points[step]).filter((value) => !Number.isNaN(value));
      return values.length ? join(values) : NaN;
    }),
  };
}

/** @param {Series | null | undefined} series @param {(value: number, step: number) => number} change */
export const mapSeries = (series, change) => (
  series ? { step_s: series.step_s, points: series.points.map(change) } : null);

/** @param {number[]} values */
export const total = (values) => values.reduce((a, b) => a + b, 0);
/** @param {number[]} values */
export const mean = (values) => total(values) / values.length;
/** @param {number[]} values */
export const most = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
