// Who sent how much to whom.
import { block, hasBlock } from "page/data/blocks.js";
import { bandName, bands, ranks, run } from "page/data/run.js";
import { currentScope, ranksIn } from "page/data/scope.js";
import { rankList } from "page/data/statistics.js";
import { sum } from "page/data/sums.js";
import { go, state } from "page/state.js";
import { Cells, withAxes } from "page/ui/cells.js";
import { chosen, heatLegend, menu, peakOf } from "page/ui/charts.js";
import { card, facts, h, link, notice } from "page/ui/dom.js";
import { bytes, count, counted, percent } from "page/ui/figures.js";
import { wholeRunNotice } from "page/ui/parts.js";
import { figureColumn, table } from "page/ui/table.js";

/**
 * @typedef {{first: number, last: number}} Group Ranks that share a row and a column.
 * @typedef {{src: number, dst: number, messages: number, bytes: number}} Pair Of ranks, or of bands.
 * @typedef {{groups: Group[], groupOf: Map<number, number>, messages: Float64Array, bytes: Float64Array}} Matrix
 */

const MOST_GROUPS = 200;
/** The colour of the least traffic, which must differ from none. */
const FAINTEST = 0.15;
/** @type {{key: "bytes" | "messages", title: string, show: typeof bytes}[]} */
const METRICS = [{ key: "bytes", title: "Bytes", show: bytes }, { key: "messages", title: "Messages", show: count }];
const SCALES = [{ key: "linear", title: "Linear" }, { key: "log", title: "Logarithmic" }];

const source = ["band_pairs", "first_pairs"].find(hasBlock) ?? "pairs", isBanded = source !== "pairs";
/** @type {Pair[]} */
const pairs = (await block(source)).records().map((pair) => {
  const scale = source === "first_pairs" ? bands[pair.src].count : 1;
  return { ...pair, messages: pair.messages * scale, bytes: pair.bytes * scale };
});
const hostOf = new Map(ranks.map(({ rank, host }) => [rank, host]));

/** @param {number} end Of a pair. @returns {Group} */
const ranksAt = (end) => (isBanded ? bands[end] : { first: end, last: end });
/** @param {Group} group */
const nameOf = ({ first, last }) => (first < last ? `${first}–${last}` : `${first}`);

/** @param {number[]} ends @returns {Matrix} */
function gather(ends) {
  const size = Math.ceil(ends.length / MOST_GROUPS), length = Math.ceil(ends.length / size);
  const groupOf = new Map(ends.map((end, place) => [end, Math.floor(place / size)]));
  const groups = Array.from({ length }, (_, i) => (
    { first: ranksAt(ends[i * size]).first, last: ranksAt(ends[Math.min((i + 1) * size, ends.length) - 1]).last }));
  const matrix = { groups, groupOf, messages: new Float64Array(length ** 2), bytes: new Float64Array(length ** 2) };
  for (const pair of pairs) {
    const row = groupOf.get(pair.src), column = groupOf.get(pair.dst);
    if (row === undefined || column === undefined) continue;
    matrix.messages[row * length + column] += pair.messages;
    matrix.bytes[row * length + column] += pair.bytes;
  }
  return matrix;
}

/** @param {Matrix} matrix @param {AbortSignal} signal */
function matrixCard(matrix, signal) {
  const { groups } = matrix, { length } = groups, metric = chosen("metric", METRICS), scale = chosen("scale", SCALES);
  const values = matrix[metric.key], top = peakOf(values), warp = scale.key === "log" ? Math.log1p : Number;
  const side = Math.min(length * 110, 600);
  const plot = new Cells({
    id: "matrix", label: `${metric.title} from each rank to each`, signal, columns: length, rows: length,
    height: side + 32, margin: { left: 56 },
    describe(column, row) {
      const messages = matrix.messages[row * length + column], size = matrix.bytes[row * length + column];
      return [h("b", {}, `From ${nameOf(groups[row])} to ${nameOf(groups[column])}`), facts([
        ["Messages", count(messages)], ["Bytes", bytes(size)], messages > 0 && ["Mean size", bytes(size / messages)]])];
    },
    choose: ({ left, right, top: first, bottom }) => go(
      { ranks: rankList([...groups.slice(first, bottom + 1), ...groups.slice(left, right + 1)]) }),
  }, (cells) => {
    const amounts = values.map((value, at) => (
      matrix.messages[at] ? FAINTEST + (1 - FAINTEST) * (warp(value) / warp(top) || 0) : NaN));
    cells.paint((column, row) => amounts[row * length + column], (column, row) => (
      matrix.messages[row * length + column] ? metric.show(values[row * length + column]) : ""));
    cells.nameRows((row) => `${groups[row].first}`);
    cells.nameColumns((column) => `${groups[column].first}`);
  });
  return h("section", { class: "card square", "--side": `${side}px` },
    h("div", { class: "controls" }, menu("metric", "Show", METRICS, metric), menu("scale", "Scale", SCALES, scale),
      heatLegend(metric.show(0), metric.show(top), FAINTEST)),
    withAxes("Sender", "Receiver", plot.element),
    h("p", { class: "muted small" }, "A blank cell had no message.", groups.some(({ first, last }) => first < last) &&
      " A cell is the sum over several senders and receivers: zoom in to tell them apart."));
}

/** @param {Pair[]} touching @param {Matrix} matrix */
function pairsCard(touching, { groupOf }) {
  const all = sum(touching, (pair) => pair.bytes), messages = sum(touching, (pair) => pair.messages);
  const outside = touching.filter(({ src, dst }) => !groupOf.has(src) || !groupOf.has(dst));
  const between = sum(touching, (pair) => (hostOf.get(pair.src) === hostOf.get(pair.dst) ? 0 : pair.bytes));
  const isPlaced = !isBanded && touching.every(({ src, dst }) => hostOf.has(src) && hostOf.has(dst));
  /** @param {"src" | "dst"} key @param {string} title @returns {import("page/ui/table.js").Column<Pair>} */
  const end = (key, title) => ({
    key, title, value: (pair) => ranksAt(pair[key]).first,
    show: (pair) => (isBanded ? bandName(bands[pair[key]]) : pair[key]),
  });
  return card("Pairs",
    facts([
      ["In all", h("span", { id: "traffic", "data-value": all }, `${bytes(all)} in ${counted(messages, "message")}`)],
      isPlaced && ["Between nodes", h("span", { id: "between" }, `${percent(between / all)} of the bytes`)],
      outside.length > 0 && ["With ranks not chosen",
        `${bytes(sum(outside, (pair) => pair.bytes))}: in this table, but not in the matrix`],
    ]),
    table({
      id: "pairs", rows: touching, sort: `-${chosen("metric", METRICS).key}`, limit: 15,
      columns: [end("src", "From"), end("dst", "To"),
        figureColumn("messages", "Messages", (pair) => pair.messages, count),
        figureColumn("bytes", "Bytes", (pair) => pair.bytes, bytes),
        figureColumn("size", "Mean size", (pair) => pair.bytes / pair.messages, bytes)],
    }),
    h("p", { class: "links" }, link({ view: "sizes" }, "Message sizes"),
      link({ view: "activity" }, "Traffic over time")));
}

/** @type {import("page/views.js").View} */
export const view = {
  how: "Point-to-point traffic from each rank (a row) to each rank (a column). Collectives are not in it. " +
    "Drag across cells to zoom in on their ranks.",
  render(root, signal) {
    if (!run.is_mpi) return root.append(notice("This job made no MPI call."));
    if (run.attached) return root.append(notice("Messages are n/a: ptsample attached, and saw only stacks."));
    const scope = currentScope(), listed = ranksIn(state("ranks") ?? "");
    const matrix = gather(isBanded ? scope.bands : (listed.length ? listed : ranks).map(({ rank }) => rank));
    const touching = pairs.filter(({ src, dst }) => matrix.groupOf.has(src) || matrix.groupOf.has(dst));
    if (!touching.length) return root.append(notice("These ranks sent and received no point-to-point message."));
    root.append(wholeRunNotice(scope, [source], "Pairs",
      isBanded && "There are too many pairs for the file, so neighbouring ranks are summed in bands.",
      source === "first_pairs" && "What a band sent is scaled up from its first rank."),
    h("div", { class: "pair" }, matrixCard(matrix, signal), pairsCard(touching, matrix)));
  },
};
