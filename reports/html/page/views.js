// The views, in the order of the menu. Each is the module views/ID.js, which exports a View.
import { hasBlock } from "page/data/blocks.js";

/**
 * @typedef {object} View
 * @property {string} how A sentence or two on how to read it.
 * @property {(root: HTMLElement, signal: AbortSignal) => void | Promise<void>} render Fills root,
 *   which is not yet in the document. Runs anew for each URL; signal then ends the earlier one.
 *
 * @typedef {object} Entry
 * @property {string} id
 * @property {string} title
 * @property {string} section Its heading in the menu.
 * @property {string} needs A page without this block does not have the view.
 * @property {string[]} [also] The views of `ptsample report` that it stands for.
 */

/** @type {Entry[]} */
export const VIEWS = [
  { id: "summary", title: "Summary", section: "Run", needs: "findings" },
  { id: "timeline", title: "Timeline", section: "Run", needs: "timeline" },

  { id: "flame", title: "Flame graph", section: "Code", needs: "samples" },
  { id: "flat", title: "Functions", section: "Code", needs: "samples" },
  { id: "callgraph", title: "Callers and callees", section: "Code", needs: "samples" },
  { id: "source", title: "Source", section: "Code", needs: "source" },
  { id: "regions", title: "Regions and probes", section: "Code", needs: "marks", also: ["probes"] },

  { id: "mpi", title: "MPI calls", section: "Communication", needs: "sites" },
  { id: "matrix", title: "Matrix", section: "Communication", needs: "sizes" },
  { id: "sizes", title: "Message sizes", section: "Communication", needs: "sizes" },

  { id: "waits", title: "Waiting", section: "Balance", needs: "waits_by_band" },
  { id: "critical-path", title: "Critical path", section: "Balance", needs: "path_profile" },
  { id: "imbalance", title: "Imbalance", section: "Balance", needs: "call_tree" },
  { id: "supersteps", title: "Supersteps", section: "Balance", needs: "supersteps" },

  { id: "activity", title: "States over time", section: "Ranks and nodes", needs: "activity" },
  { id: "heat", title: "Heat map", section: "Ranks and nodes", needs: "band_points" },
  { id: "scatter", title: "Scatter of ranks", section: "Ranks and nodes", needs: "rank_figures", also: ["ranks"] },
  { id: "nodes", title: "Nodes", section: "Ranks and nodes", needs: "node_points" },

  { id: "scaling", title: "Scaling", section: "Runs", needs: "scaling" },
];

/** The first of these views that the page has. @param {...string} ids */
export function firstView(...ids) {
  return ids.map((id) => VIEWS.find((entry) => entry.id === id && hasBlock(entry.needs)))
    .find(Boolean) ?? VIEWS[0];
}
