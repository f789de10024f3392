// Statistics of figures, of which each may stand for several ranks.

/** @typedef {{min: number, median: number, mean: number, max: number, deviation: number}} Statistics */

/**
 * Of those that were measured. The median of an even number is the lower.
 * @param {number[]} values @param {number[]} [weights] @returns {Statistics}
 */
export function statistics(values, weights) {
  const known = values.map((value, i) => ({ value, weight: weights?.[i] ?? 1 }))
    .filter(({ value }) => Number.isFinite(value)).sort((a, b) => a.value - b.value);
  /** @param {(value: number) => number} of */
  const weigh = (of) => known.reduce((sum, { value, weight }) => sum + weight * of(value), 0);
  const all = weigh(() => 1), mean = weigh((value) => value) / all;
  let passed = 0;
  return {
    min: known[0]?.value ?? NaN,
    median: known.find(({ weight }) => (passed += weight) >= all / 2)?.value ?? NaN,
    mean,
    max: known.at(-1)?.value ?? NaN,
    deviation: Math.sqrt(weigh((value) => (value - mean) ** 2) / all),
  };
}

/**
 * The places of the values in each of so many equal classes.
 * @param {number[]} values @param {{min: number, max: number}} range @param {number} length
 */
export function classify(values, { min, max }, length) {
  /** @type {number[][]} */
  const classes = Array.from({ length }, () => []);
  values.forEach((value, place) => {
    if (!Number.isFinite(value)) return;
    classes[Math.min(Math.floor(length * (value - min) / (max - min) || 0), length - 1)]?.push(place);
  });
  return classes;
}

/** A value of the state's key "ranks", like 0,2-5. @param {{first: number, last: number}[]} ranges */
export function rankList(ranges) {
  /** @type {number[][]} */
  const runs = [];
  for (const { first, last } of [...ranges].sort((a, b) => a.first - b.first)) {
    const run = runs.at(-1);
    if (run && first <= run[1] + 1) run[1] = Math.max(run[1], last);
    else runs.push([first, last]);
  }
  return runs.map(([first, last]) => (first < last ? `${first}-${last}` : first)).join();
}

/** The same, of single ranks. @param {{rank: number}[]} ranks */
export const listOfRanks = (ranks) => rankList(ranks.map(({ rank }) => ({ first: rank, last: rank })));
