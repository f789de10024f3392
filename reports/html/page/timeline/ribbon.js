// Time divided into kinds. The share of each kind in a stretch costs the same however long that is.
import { firstAbove } from "page/timeline/detail.js";

/** In the order in which they are stacked. UNKNOWN is where only the bins can tell. */
export const UNKNOWN = 0, COMPUTE = 1, FIRST_FUNCTION = 2, OTHER_FUNCTION = 9, MPI = 10, WAITING = 11, OFF = 12;
export const ABSENT = 13, KINDS = 14;

/** Running totals are kept after so many pieces. */
const STRIDE = 32;

export class Ribbon {
  /** A piece lasts until the next starts. */
  starts = [-Infinity];
  kinds = [UNKNOWN];
  /** @type {Float64Array | undefined} */
  #totals;

  /** From this time on, but not before the latest change. @param {number} time @param {number} kind */
  change(time, kind) {
    const last = this.starts.length - 1;
    if (time <= this.starts[last]) {
      this.kinds[last] = kind;
    } else if (kind !== this.kinds[last]) {
      this.starts.push(time);
      this.kinds.push(kind);
    }
    return this;
  }

  /** @param {number} time */
  kindAt(time) {
    return this.kinds[firstAbove(this.starts, time) - 1];
  }

  /** @param {Ribbon} other @param {(own: number, others: number) => number} join */
  with(other, join) {
    const joined = new Ribbon();
    for (let own = 0, others = 0, time = -Infinity; time < Infinity;) {
      joined.change(time, join(this.kinds[own], other.kinds[others]));
      time = Math.min(this.starts[own + 1] ?? Infinity, other.starts[others + 1] ?? Infinity);
      if (this.starts[own + 1] === time) own++;
      if (other.starts[others + 1] === time) others++;
    }
    return joined;
  }

  #sum() {
    const { starts, kinds } = this, running = new Float64Array(KINDS);
    const totals = new Float64Array(Math.ceil(starts.length / STRIDE) * KINDS);
    for (let piece = 1; piece < starts.length; piece++) {
      if (piece % STRIDE === 0) totals.set(running, piece / STRIDE * KINDS);
      running[kinds[piece]] += (starts[piece + 1] ?? starts[piece]) - starts[piece];
    }
    return totals;
  }

  /** Adds each kind's share of the stretch. @param {number} from @param {number} to @param {Float64Array} shares */
  addShares(from, to, shares) {
    const { starts, kinds } = this, length = to - from;
    for (let piece = firstAbove(starts, from) - 1; starts[piece] < to; piece++) {
      if (piece % STRIDE === 0 && starts[piece] >= from && starts[piece + 2 * STRIDE] < to) {
        const totals = this.#totals ??= this.#sum();
        const first = piece / STRIDE, last = Math.floor((firstAbove(starts, to) - 1) / STRIDE);
        for (let kind = 0; kind < KINDS; kind++) {
          shares[kind] += (totals[last * KINDS + kind] - totals[first * KINDS + kind]) / length;
        }
        piece = last * STRIDE;
      }
      shares[kinds[piece]] += (Math.min(starts[piece + 1] ?? to, to) - Math.max(starts[piece], from)) / length;
    }
  }
}
