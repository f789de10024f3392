// The single supersteps on the time axis: bytes out and bytes in, each bar banded by rank.
import { records } from "page/data/blocks.js";
import { timeRange } from "page/data/scope.js";
import { greatest, obtain, sum } from "page/data/sums.js";
import { go } from "page/state.js";
import { colour, heat } from "page/ui/colours.js";
import { card, facts, h, legend, notice } from "page/ui/dom.js";
import { bytes, count, duration, stretch } from "page/ui/figures.js";
import { amountAxis, explore } from "page/ui/marks.js";
import { Plot } from "page/ui/plot.js";

/**
 * @typedef {object} Row Of superstep_bars.
 * @property {number} bar
 * @property {number} world
 * @property {number} first_rank
 * @property {number} last_rank
 * @property {number} bytes_in
 * @property {number} bytes_out
 * @property {number | null} step
 * @property {number} supersteps
 * @property {number} from_s
 * @property {number} to_s
 * @property {number} w_s
 * @property {number} h_bytes
 *
 * @typedef {Row & {bands: Row[]}} Bar
 * @typedef {"bytes_in" | "bytes_out"} Direction
 * @typedef {{bars: Bar[], bands: Row[], from: number, to: number, marked: number | undefined}} Scene
 */

/** @type {Map<number, Bar>} */
const allBars = new Map();
for (const row of await records("superstep_bars")) {
  obtain(allBars, row.bar, () => ({ ...row, bands: [] })).bands.push(row);
}

const PANEL = 130, TITLE = 24, STRIP = 20, LEFT = 62;
/** On each side of a bar, in its own widths. */
const ZOOM_MARGIN = 8;

/** @param {Row} band */
const ranksOf = ({ first_rank: first, last_rank: last }) => (first < last ? `${first}–${last}` : `${first}`);

/** @param {Row} band @param {Row[]} bands */
const shadeOf = (band, bands) => heat(
  0.35 + 0.6 * bands.findIndex((each) => each.first_rank === band.first_rank) / Math.max(bands.length - 1, 1));

/** @param {Bar} bar @param {Direction} direction */
const totalOf = (bar, direction) => sum(bar.bands, (band) => band[direction]);

/** @param {Plot} plot @param {Scene} scene @param {Bar} bar */
function edgesOf(plot, { from, to }, bar) {
  const x = plot.across(from, to), left = x.pixel(Math.max(bar.from_s, from)), right = x.pixel(Math.min(bar.to_s, to));
  return [left, right - left > 4 ? right - 1 : Math.max(right, left + 0.7)];
}

/**
 * Visits each bar with its pixels, faded unless it is of the marked step.
 * @param {Plot} plot @param {Scene} scene @param {(bar: Bar, left: number, width: number) => void} draw
 */
function eachBar(plot, scene, draw) {
  for (const bar of scene.bars) {
    const [left, right] = edgesOf(plot, scene, bar);
    plot.context.globalAlpha = scene.marked === undefined || bar.step === scene.marked ? 1 : 0.25;
    draw(bar, left, right - left);
  }
  plot.context.globalAlpha = 1;
}

/** @param {Plot} plot @param {Scene} scene @param {Direction} direction @param {number} most */
function drawBytes(plot, scene, direction, most) {
  const y = amountAxis(plot, most, bytes);
  const shades = new Map(scene.bands.map((band) => [band.first_rank, shadeOf(band, scene.bands)]));
  eachBar(plot, scene, (bar, left, width) => {
    let below = 0;
    for (const band of bar.bands) {
      const bottom = y(below), height = bottom - y(below += band[direction] / bar.supersteps);
      plot.context.fillStyle = shades.get(band.first_rank) ?? "";
      plot.context.fillRect(left, bottom - height, width, height > 4 && band !== bar.bands[0] ? height - 0.7 : height);
    }
  });
}

/** @param {Plot} plot @param {Scene} scene */
function drawSteps(plot, scene) {
  const { context, area } = plot, x = plot.across(scene.from, scene.to);
  eachBar(plot, scene, (bar, left, width) => {
    context.fillStyle = colour("mpi");
    context.fillRect(left, area.top, width, STRIP);
    context.fillStyle = colour("flame");
    context.fillRect(left, area.top, Math.min(Math.max(x.pixel(bar.from_s + bar.w_s) - left, 0), width), STRIP);
    context.fillStyle = colour("text");
    context.textAlign = "left";
    if (bar.step !== null && width > 7 * String(bar.step).length + 2) {
      context.fillText(String(bar.step), left + 2, area.top + STRIP / 2 + 1);
    }
  });
  plot.bottomAxis(x);
}

/** @param {Plot} plot @param {Scene} scene */
function draw(plot, scene) {
  const whole = plot.area;
  const most = Math.max(...scene.bars.map((bar) => (
    Math.max(totalOf(bar, "bytes_out"), totalOf(bar, "bytes_in")) / bar.supersteps)));
  ["Bytes out", "Bytes in", "Step"].forEach((title, panel) => {
    const top = TITLE + panel * (PANEL + TITLE);
    plot.area = { ...whole, top, bottom: top + (panel < 2 ? PANEL : STRIP) };
    if (panel < 2) drawBytes(plot, scene, panel ? "bytes_in" : "bytes_out", most);
    else drawSteps(plot, scene);
    plot.context.fillStyle = colour("text");
    plot.context.textAlign = "left";
    plot.context.fillText(title, LEFT, top - 8);
  });
  plot.area = whole;
}

/** @param {Bar} bar @param {Direction} direction */
function describeBytes(bar, direction) {
  const most = greatest(bar.bands, (band) => band[direction]);
  return bytes(totalOf(bar, direction)) + (most?.[direction] && bar.bands.length > 1
    ? `; most, ${bytes(most[direction])}, by rank${most.first_rank < most.last_rank ? "s" : ""} ${ranksOf(most)}` : "");
}

/** @param {Bar} bar @param {(step: number) => string} endOf */
const describe = (bar, endOf) => [
  h("b", {}, bar.step === null ? "Several steps" : `Step ${bar.step}: ${endOf(bar.step)}`),
  facts([
    bar.supersteps > 1 && ["Sum of", `${count(bar.supersteps)} supersteps`],
    ["Time", `${duration(bar.to_s - bar.from_s)}, from ${stretch(bar.from_s, bar.to_s)}`],
    ["w", duration(bar.w_s)], ["h", bytes(bar.h_bytes)],
    ["Out", describeBytes(bar, "bytes_out")], ["In", describeBytes(bar, "bytes_in")],
  ])];

/** Zooms to a narrow bar, and picks the step of a wide one. @param {Bar} bar @param {Scene} scene */
function open(bar, { from, to }) {
  const margin = ZOOM_MARGIN * Math.max(bar.to_s - bar.from_s, 1e-7);
  go(3 * margin < to - from ? timeRange(bar.from_s - margin, bar.to_s + margin) : { step: bar.step });
}

/**
 * @param {import("page/data/scope.js").Scope} scope
 * @param {{world: number, marked: number | undefined, endOf: (step: number) => string}} choice
 * @param {AbortSignal} signal
 */
export function barsCard({ from, to, ranks }, { world, marked, endOf }, signal) {
  const inTime = [...allBars.values()].filter((bar) => bar.world === world && bar.to_s > from && bar.from_s < to);
  const bands = (inTime[0]?.bands ?? []).filter((band) => (
    ranks.some(({ rank }) => rank >= band.first_rank && rank <= band.last_rank)));
  if (!bands.length) return notice("No superstep of these ranks was traced in this stretch of time.");
  const shown = new Set(bands.map((band) => band.first_rank));
  const bars = inTime.map((bar) => ({ ...bar, bands: bar.bands.filter((band) => shown.has(band.first_rank)) }));
  const scene = { bars, bands, from, to, marked }, joined = Math.max(...bars.map((bar) => bar.supersteps));
  const height = 3 * TITLE + 2 * PANEL + STRIP + 24;
  const plot = new Plot({ label: "Bytes out and in, by superstep", height, margin: { left: LEFT, top: TITLE }, signal },
    () => draw(plot, scene));
  return card("Bytes of each superstep",
    h("p", { class: "caption" },
      h("span", { class: "muted" }, "Click a bar to pick its step, or a narrow one to zoom in."),
      h("span", { class: "legend", id: "bar-ranks" }, h("span", { class: "muted" }, "Ranks"), bands.map((band) => (
        h("span", { class: "key", "--colour": shadeOf(band, bands) }, ranksOf(band)))))),
    explore(plot, {
      id: "bars",
      marks: bars,
      edges: (bar) => edgesOf(plot, scene, bar),
      describe: (bar) => describe(bar, endOf),
      open: (bar) => open(bar, scene),
    }),
    h("p", { class: "caption" }, h("span", { class: "muted small" }, joined > 1 &&
      `Neighbours are joined, up to ${count(joined)} in a bar of their mean height. ` +
      "A page made with --from and --to keeps them apart."),
    legend([{ key: "flame", title: "w, the longest computation" }, { key: "mpi", title: "The rest of the step" }])));
}
