// Paints the visits of regions and probes under the ranks' rows.
import { drawnRows, eachWide, write } from "page/timeline/rows.js";
import { LANES, ownerOf, visits } from "page/timeline/visits.js";
import { colour, seriesColour } from "page/ui/colours.js";
import { shortName } from "page/ui/figures.js";

/** @typedef {import("page/timeline/frame.js").Frame} Frame */

/** The palette's first colours are those of the states above, so names take theirs from its end. */
const places = new Map([...new Set(visits.rows.texts("name"))].map((name, i) => [name, 7 - i % 8]));
const LOWEST_WITH_NAMES = 12;

/**
 * Visits narrower than a pixel share one.
 * @param {CanvasRenderingContext2D} context @param {Frame} frame @param {number} owner @param {number} y
 */
function paintLane(context, frame, owner, y) {
  const { scale, area } = frame, height = frame.laneHeight - (frame.laneHeight > 4 ? 1 : 0);
  context.globalAlpha = 0.55;
  for (let x = area.left, row; x < area.right && (row = visits.next(owner, scale.value(x))) >= 0;) {
    const left = Math.max(Math.floor(scale.pixel(visits.from[row])), x);
    x = Math.max(Math.ceil(Math.min(scale.pixel(visits.to[row]), area.right)), left + 1);
    context.fillStyle = seriesColour(places.get(visits.text("name", row)) ?? 0);
    context.fillRect(left, y, x - left - (x - left > 6 ? 1 : 0), height);
  }
  context.globalAlpha = 1;
  context.fillStyle = colour("text");
  if (height < LOWEST_WITH_NAMES) return;
  eachWide(frame, visits, owner, 20, (row, left, right) => {
    const name = visits.text("name", row) ?? "";
    write(context, [name, shortName(name)], left, right, y + height / 2 + 0.5);
  });
}

/** @param {import("page/ui/plot.js").Plot} plot @param {Frame} frame */
export function paintVisits({ context }, frame) {
  for (const { rank: { rank }, bottom } of frame.laneHeight ? drawnRows(frame) : []) {
    LANES.forEach((lane, i) => paintLane(context, frame, ownerOf(rank, lane), bottom + 1 + i * frame.laneHeight));
  }
}
