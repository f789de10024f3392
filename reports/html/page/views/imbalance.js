// The call tree, drawn, with each function's maximum, mean and minimum over ranks.
import { records } from "page/data/blocks.js";
import { ranks } from "page/data/run.js";
import { currentScope } from "page/data/scope.js";
import { obtain } from "page/data/sums.js";
import { state } from "page/state.js";
import { choice, ifScaled, isNarrowed, lack, limitsNotice, nameLink, rankLink } from "page/ui/balance.js";
import { h, notice } from "page/ui/dom.js";
import { bytes, duration, shortName } from "page/ui/figures.js";
import { noSamples } from "page/ui/parts.js";
import { tooltip } from "page/ui/tooltip.js";

/** @typedef {{first: number, node: number}} Box A node, with callers from first on that do little but call it. */

const BLOCKS = ["call_nodes", "call_outlines", "call_tree"];
const [nodes, outlines, [tree]] = await Promise.all(BLOCKS.map(records));

/** In the order of enum pts_cost. */
const MEASURES = [
  { key: "compute", title: "Computation", colour: "compute", show: duration, meaning: "Time on the CPU outside MPI" },
  { key: "communication", title: "Communication", colour: "mpi", show: duration, meaning: "Time in MPI, less waiting" },
  { key: "wait", title: "Waiting", colour: "series-3", show: duration, meaning: "Time in MPI, held up by others" },
  { key: "h", title: "Bytes (h)", colour: "series-2", show: bytes, meaning: "The larger of a rank's bytes in and out" },
];
/** @typedef {typeof MEASURES[0]} Measure */
const DETAILS = [{ key: "main", title: "Main functions" }, { key: "all", title: "All" }];
const STATISTICS = ["max", "mean", "min"];

/** @param {number} index */
const nameOf = (index) => (index ? nodes[index].function : "[whole program]");

/** The callers that a box stands for too. @param {Box} box */
function foldedIn({ first, node }) {
  const names = [];
  for (let at = node; at > first;) names.unshift(nameOf(at = nodes[at].parent));
  return first ? names : names.slice(1);
}

/** @param {Box} box @param {Measure} measure */
function drawBox(box, { key, show }) {
  const node = nodes[box.node], name = nameOf(box.node), folded = foldedIn(box).map(shortName);
  const isWanted = node.function === state("function"), differs = node[`${key}_max`] > node[`${key}_min`];
  /** @param {string} statistic */
  const figure = (statistic) => h("span", { "data-key": statistic, "data-value": node[`${key}_${statistic}`] },
    show(node[`${key}_${statistic}`]));
  return h("div", { class: `callee${isWanted ? " wanted" : ""}`, "data-node": box.node, "data-first": box.first },
    h("div", { class: "title" }, nameLink(name)),
    folded.length > 0 && h("div", { class: "via" }, `via ${folded.length > 1 ? "… › " : ""}${folded.at(-1)}`),
    h("div", { class: "range" }, STATISTICS.map((statistic) => h("span", {
      class: statistic, "--share": node[`${key}_${statistic}`] / nodes[0][`${key}_max`],
    }))),
    ranks.length === 1 ? figure("max") : [
      h("div", {}, h("span", { class: "muted" }, "max "), h("b", {}, figure("max")),
        differs && [" on ", rankLink(node[`${key}_max_rank`], box.node ? name : null)]),
      h("div", { class: "muted" }, "mean ", figure("mean"), ", min ", figure("min"))]);
}

/** @param {Box[]} boxes @param {Measure} measure @param {boolean} isFull */
function drawTree(boxes, measure, isFull) {
  /** @type {Map<number, Box[]>} */
  const callees = new Map();
  for (const box of boxes) obtain(callees, nodes[box.first].parent, () => []).push(box);
  /** @param {Box} box */
  const weight = ({ node }) => nodes[node][`${measure.key}_max`];
  /** @param {number} parent @returns {HTMLElement | undefined} */
  const under = (parent) => callees.has(parent) ? h("ul", {}, callees.get(parent)
    ?.sort((a, b) => nodes[b.node].worst - nodes[a.node].worst || weight(b) - weight(a))
    .map((box) => h("li", { class: nodes[box.node].worst && "worst" || null }, drawBox(box, measure), under(box.node))),
  ) : undefined;
  const element = h("div", {
    id: "call-tree", class: isFull ? "card full" : "card", "--colour": `var(--${measure.colour})`,
  }, under(-1));
  tooltip(element, (x, y, target) => {
    const box = /** @type {HTMLElement | null} */ (target.closest(".callee"))?.dataset;
    return box && describe({ node: Number(box.node), first: Number(box.first) });
  });
  return element;
}

/** @param {Box} box */
function describe(box) {
  const node = nodes[box.node], folded = foldedIn(box);
  /** @param {Measure} measure @param {string} statistic */
  const cell = ({ key, show }, statistic) => h("td", {}, show(node[`${key}_${statistic}`]),
    statistic !== "mean" && node[`${key}_max`] > node[`${key}_min`] && ` (${node[`${key}_${statistic}_rank`]})`);
  return [h("b", {}, nameOf(box.node)), folded.length > 0 && h("div", { class: "muted" }, `via ${folded.join(" › ")}`),
    h("table", {},
      h("tr", { class: "muted" }, ["", "max (rank)", "mean", "min (rank)"].map((text) => h("td", {}, text))),
      MEASURES.map((measure) => h("tr", {}, h("td", { class: "name muted" }, measure.title),
        STATISTICS.map((statistic) => cell(measure, statistic)))))];
}

function lead() {
  const index = nodes.map((node) => node.worst).lastIndexOf(1), end = nodes[index];
  return h("p", { class: "lead", id: "worst" }, tree.is_imbalanced
    ? ["The worst path leads to ", nameLink(nameOf(index)), ", where ", rankLink(end.compute_max_rank, end.function),
      ` computes for ${duration(end.compute_max)}: `, h("b", {}, duration(end.compute_max - end.compute_mean)),
      " more than the mean."]
    : `${ranks.length > 1 ? "No function's imbalance stands out from the sampling error" : "There is one rank"}, ` +
      "so the marked path follows the most time.");
}

/** @param {Measure} measure */
const key = (measure) => h("span", { class: "legend", "--colour": `var(--${measure.colour})` },
  [["min", "Minimum"], ["mean", "Mean"], ["max", "Maximum"]].map(([name, title]) => (
    h("span", { class: `key ${name}` }, title))),
  h("span", { class: "key path" }, tree.is_imbalanced ? "Worst path" : "Most time"));

/** @param {Measure} measure */
function whyEmpty({ key: name, title }) {
  if (nodes[0][`${name}_max`] === 0) return notice(`${title} is 0 on every rank.`);
  if (name === "compute") return noSamples(currentScope({ wholeTime: true }));
  return notice(`${title} is n/a: ${lack ?? "it was not measured"}.`);
}

/** @type {import("page/views.js").View} */
export const view = {
  how: "Callers are on the left, and each box includes what it calls. The faint end of a bar is what the " +
    "slowest rank has above the mean: balancing that function could gain so much.",
  render(root) {
    if (!nodes.length) return root.append(noSamples(currentScope({ wholeTime: true })));
    const measure = MEASURES.find((each) => each.key === state("measure")) ?? MEASURES[0];
    const isFull = state("detail") === "all", isTime = ["communication", "wait"].includes(measure.key);
    const boxes = outlines.filter((row) => (
      row.cost === MEASURES.indexOf(measure) && Boolean(row.is_full) === isFull && row.node < nodes.length));
    root.append(lead(),
      limitsNotice("imbalance", isNarrowed() && "The tree is of the whole run and all ranks.", BLOCKS,
        isTime && ifScaled("Waiting is"),
        isTime && !lack && tree.unresolved_s > tree.longest_s / 50 &&
          `Of the mean communication, ${duration(tree.unresolved_s)} may be waiting: it was not traced.`),
      h("div", { class: "controls" }, choice("measure", "Measure", measure.key, MEASURES),
        choice("detail", "Detail", isFull ? "all" : "main", DETAILS),
        key(measure)),
      nodes[0][`${measure.key}_max`] > 0 ? drawTree(boxes, measure, isFull) : whyEmpty(measure),
      h("p", { class: "muted small" }, `${measure.meaning}. `,
        isFull ? "Functions with no cost above 0.05% are left out. Scroll sideways for deeper calls. "
          : "Only the functions that matter most are drawn. ",
        measure.key !== "compute" && "Where several paths reach an MPI call, samples share it among them. ",
        measure.key !== "compute" && "The marked path is that of computation. ",
        "Point at a box, or tab to it, for all four measures."));
  },
};
