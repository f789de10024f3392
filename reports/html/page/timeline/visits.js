// The visits of regions and probes, as visits.c wrote them: a lane for each kind and depth.
import { block, records } from "page/data/blocks.js";
import { Spans } from "page/timeline/detail.js";

/** @typedef {{index: number, kind: string, title: string}} VisitLane */

const KINDS = ["region", "region", "region", "probe", "probe"];

export const visits = new Spans(await block("timeline_visits"), "owner");
/** @type {number} Shorter ones were dropped. */
export const shortestKept = (await records("timeline_visits_limit"))[0]?.shortest_s ?? 0;

const used = new Set(visits.rank.map((owner) => owner % KINDS.length));

/** @type {VisitLane[]} Those that any rank has, from the top. */
export const LANES = KINDS.map((kind, index) => ({ index, kind, title: kind === "region" ? "Region" : "Call of" }))
  .filter(({ index }) => used.has(index));

/** What visits takes in place of a rank. @param {number} rank @param {VisitLane} lane */
export const ownerOf = (rank, lane) => rank * KINDS.length + lane.index;
