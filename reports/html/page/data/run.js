// The run, its ranks, and the bands and bins by which all views divide it.
import { records } from "page/data/blocks.js";

/**
 * @typedef {object} Page
 * @property {string} version
 * @property {string} dir Quoted for a shell.
 * @property {number} from_s The axis of time: so many bins of bin_s, the last perhaps shorter.
 * @property {number} to_s
 * @property {number} bin_s
 * @property {number} bins
 * @property {number} is_window It was made with --from or --to.
 * @property {number} all_ranks In the recording, of which the page may have a part.
 * @property {string | null} region Of --region.
 * @property {string | null} region_word The same, quoted for a shell.
 *
 * @typedef {object} Run The table run, and two flags.
 * @property {string | null} command
 * @property {string | null} mpi_library
 * @property {string | null} sampler
 * @property {string | null} trace
 * @property {number | null} exit_status
 * @property {number | null} elapsed_s
 * @property {number} frozen_s
 * @property {number | null} rate_hz
 * @property {number | null} lost_samples
 * @property {number | null} lost_events
 * @property {number | null} traced_fraction
 * @property {number | null} overhead_pct
 * @property {number | null} clock_error_s
 * @property {number | null} job_ranks
 * @property {number} attached
 * @property {number} complete
 * @property {number} is_mpi
 * @property {number} knows_waits
 *
 * @typedef {object} Rank
 * @property {number} rank
 * @property {number} band
 * @property {string} host
 * @property {number} wall_s
 * @property {number | null} compute_s
 * @property {number | null} mpi_s
 * @property {number | null} off_cpu_s
 * @property {number} waiting_s A part of mpi_s, if the run knows_waits.
 * @property {number} unknown_s A part of mpi_s that may be waiting or transfer.
 * @property {number | null} samples
 * @property {number | null} complete_stacks
 * @property {string | null} last_call
 * @property {number} paused_s Besides wall_s.
 * @property {number | null} pause_factor Scales its times to those of the rank that was paused least.
 *
 * @typedef {object} Band One rank, or neighbours whose figures are summed.
 * @property {number} first
 * @property {number} last
 * @property {number} count
 * @property {number} is_outlier
 * @property {number} ranks_read Its activity and sites' times are scaled up from so many.
 * @property {number} is_estimated Samples gave some of its activity.
 * @property {number} sample_bins How many bins a row of its samples covers.
 */

const tables = await Promise.all(["page", "run", "ranks", "bands"].map(records));

/** @type {Page} */
export const page = tables[0][0];
/** @type {Run} */
export const run = tables[1][0];
/** @type {Rank[]} */
export const ranks = tables[2];
/** @type {Band[]} */
export const bands = tables[3];

/** "3", or "40–59". @param {Band} band */
export const bandName = (band) => (band.count > 1 ? `${band.first}–${band.last}` : `${band.first}`);

/** The band as a value of the state's key "ranks". @param {Band} band */
export const bandRanks = (band) => bandName(band).replace("–", "-");

/** When a bin starts. @param {number} bin */
export const binTime = (bin) => Math.min(page.from_s + bin * page.bin_s, page.to_s);
