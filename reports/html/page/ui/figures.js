// Numbers as people read them. What was not measured reads n/a.

/** @typedef {number | null | undefined} Figure */

/** @param {(value: number) => string} show @returns {(value: Figure) => string} */
const ifKnown = (show) => (value) => (
  typeof value === "number" && Number.isFinite(value) ? show(value) : "n/a");

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @param {number} value */
const threeDigits = (value) => (Math.abs(value) >= 99.95 ? grouped.format(value) : value.toPrecision(3));

export const count = ifKnown((value) => grouped.format(value));

export const duration = ifKnown((seconds) => {
  if (Math.abs(seconds) < 1e-10) return "0 s";
  const step = Math.min(Math.max(Math.ceil(-Math.log10(Math.abs(seconds) / 0.9995) / 3), 0), 3);
  return `${threeDigits(seconds * 1000 ** step)} ${["s", "ms", "µs", "ns"][step]}`;
});

export const bytes = ifKnown((size) => {
  const step = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), 5);
  const unit = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"][step];
  return `${step ? threeDigits(size / 1024 ** step) : count(size)} ${unit}`;
});

/** Takes a share from 0 to 1. Only all and nothing read as 100% and 0%. */
export const percent = ifKnown((share) => {
  if (share > 1e-9 && share < 0.001) return "<0.1%";
  if (share > 0.999 && share < 1 - 1e-9) return ">99.9%";
  const isFine = (share > 1e-9 && share < 0.0995) || (share > 0.99 && share <= 0.999);
  return `${(100 * share).toFixed(isFine ? 1 : 0)}%`;
});

/**
 * Seconds since the job started, with the digits to tell steps apart.
 * @param {number} seconds
 * @param {number} step
 */
export const instant = (seconds, step) => (
  `${seconds.toFixed(Math.min(Math.max(Math.ceil(-Math.log10(step) - 1e-9) || 0, 0), 9))} s`);

/** @param {number} from @param {number} to */
export const stretch = (from, to) => (
  `${instant(from, (to - from) / 50)} to ${instant(to, (to - from) / 50)}`);

/** "1 rank", "1,000 ranks". @param {number} amount @param {string} noun */
export const counted = (amount, noun) => `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** @param {string} path */
export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

/**
 * Solver::step for app::detail::Solver::step: where names are cut, their ends tell them apart.
 * @param {string} name
 */
export const shortName = (name) => name.replace(/^(?:\w+::)+(?=\w+(?:<.*>)?::[^:]+$)/, "");

/** Any amount, to three digits: 0.0123, 12.3, 12.3 M. */
export const amount = ifKnown((value) => {
  const step = Math.min(Math.floor(Math.log10(Math.max(Math.abs(value), 1) / 0.9995) / 3), 5);
  const digits = Number((value / 1000 ** step).toPrecision(3));
  return `${digits}${["", " k", " M", " G", " T", " P"][step]}`;
});

/** @param {(value: Figure) => string} show */
export const perSecond = (show) => ifKnown((value) => `${show(value)}/s`);
