// Small arithmetic on lists.

/**
 * What was not measured adds nothing.
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T) => number | null} of
 */
export function sum(items, of) {
  let total = 0;
  for (const item of items) total += of(item) || 0;
  return total;
}

/**
 * The item with the most, the first of equals.
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T) => number} of
 */
export function greatest(items, of) {
  let best, most = -Infinity;
  for (const item of items) {
    const value = of(item);
    if (value > most) [best, most] = [item, value];
  }
  return best;
}

/**
 * The map's value, which is made if it has none.
 * @template K, V
 * @param {Map<K, V>} map
 * @param {K} key
 * @param {() => NoInfer<V>} make
 */
export function obtain(map, key, make) {
  let value = map.get(key);
  if (value === undefined) map.set(key, value = make());
  return value;
}

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
