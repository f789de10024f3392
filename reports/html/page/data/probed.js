// The calls that probes counted.
import { records } from "page/data/blocks.js";

/**
 * @type {{band: number, function: string, calls: number, ranks: number, partial: number, estimated: number}[]}
 */
const rows = await records("probed_calls");

/**
 * By function, for the scope's ranks and the page's whole time.
 * @param {import("page/data/scope.js").Scope} scope
 */
export function probedCalls(scope) {
  /** @type {Map<string, {calls: number, ranks: number, isPartial: boolean, isEstimated: boolean}>} */
  const found = new Map();
  for (const row of rows.filter(({ band }) => scope.hasBand[band])) {
    const sums = found.get(row.function) ?? { calls: 0, ranks: 0, isPartial: false, isEstimated: false };
    sums.calls += row.calls;
    sums.ranks += row.ranks;
    sums.isPartial ||= Boolean(row.partial);
    sums.isEstimated ||= Boolean(row.estimated);
    found.set(row.function, sums);
  }
  for (const sums of found.values()) sums.isPartial ||= sums.ranks < scope.ranks.length;
  return found;
}
