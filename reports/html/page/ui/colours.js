// Colours for a canvas. The style sheet has them for light and dark, after Okabe and Ito's palette.

const CATEGORIES = 8;

/** @type {Map<string, string>} */
const known = new Map();

/**
 * By name: compute, mpi, waiting, off; text, muted, line, surface, accent; series-0 to series-7.
 * @param {string} name
 */
export function colour(name) {
  const key = `${document.documentElement.dataset.theme} ${name}`;
  const value = known.get(key) ??
    getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  known.set(key, value);
  return value;
}

/** The colour for one of several things; they repeat after eight. @param {number} index */
export const seriesColour = (index) => colour(`series-${index % CATEGORIES}`);

/** A number from 0 to 1 that a name always has. @param {string} name */
export function hashOf(name) {
  let hash = 2166136261;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 16777619);
  return (hash >>> 0) % 1009 / 1009;
}

/** Red, green and blue for an amount from 0 to 1. More stands out more. @param {number} amount */
export function heatRgb(amount) {
  const stops = document.documentElement.dataset.theme === "dark"
    ? [[28, 35, 48], [44, 82, 140], [40, 150, 150], [130, 205, 100], [253, 231, 90]]
    : [[244, 247, 240], [190, 226, 186], [70, 178, 192], [36, 100, 170], [14, 32, 96]];
  const place = Math.min(Math.max(amount || 0, 0), 1) * (stops.length - 1);
  const low = Math.min(Math.floor(place), stops.length - 2);
  return stops[low].map((from, i) => Math.round(from + (stops[low + 1][i] - from) * (place - low)));
}

/** @param {number} amount */
export const heat = (amount) => `rgb(${heatRgb(amount).join(" ")})`;
