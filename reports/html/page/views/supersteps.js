// Supersteps, after the Oxford BSP toolset: their bytes, their cost, and each rank's part.
import { records } from "page/data/blocks.js";
import { currentScope } from "page/data/scope.js";
import { sum } from "page/data/sums.js";
import { href, stateNumber } from "page/state.js";
import { bandStack, choice, ifBanded, isNarrowed, lack, limitsNotice } from "page/ui/balance.js";
import { card, h, legend, link, notice } from "page/ui/dom.js";
import { bytes, count, counted, duration, percent } from "page/ui/figures.js";
import { stackedColumns } from "page/ui/marks.js";
import { callSite } from "page/ui/parts.js";
import { figureColumn, table } from "page/ui/table.js";
import { twinColumn } from "page/ui/twin.js";
import { barsCard } from "page/views/superstep_bars.js";

const BLOCKS = ["supersteps", "superstep_bands", "superstep_fit", "superstep_machine"];
/** The longest step is first. */
const [steps, loads, [fit], [machine]] = await Promise.all(BLOCKS.map(records));
const g = (machine ?? fit)?.g_s_per_byte ?? NaN, l = (machine ?? fit)?.l_s ?? NaN;

for (const step of steps) {
  step.hg_s = step.h_bytes && step.h_bytes * g;
  step.l_s = step.synchronized && step.repeats * l;
  if (machine) step.cost_s = step.w_s + step.hg_s + step.l_s;
}

/** @param {any} step */
const endOf = (step) => (step?.function ? `${step.function} in ${step.site}` : step?.site ?? "");

function sourceOfCosts() {
  const perByte = Number.isNaN(g) ? "n/a" : `${(g * 1e9).toPrecision(3)} ns`;
  const figures = `Here g is ${perByte} and l is ${l === 0 ? "too small to tell" : duration(l)}`;
  if (machine) return `${figures}, from the machine file.`;
  return `${figures}: ${Number.isNaN(g + l) ? "the run has too few unlike supersteps to fit both"
    : "estimates from this run"}. ptsample report DIR supersteps --machine FILE takes them from a calibration.`;
}

/** @param {any[]} rows @param {any} chosen */
const stepTable = (rows, chosen) => card("Cost beside measured time",
  h("p", { class: "caption" },
    h("span", { class: "muted" }, "Supersteps that end at one call share a row. Times are summed over its repeats."),
    legend([{ key: "off", title: "Measured" }, { key: "compute", title: "Cost, w + hg + l" }])),
  table({
    id: "steps",
    rows,
    sort: "-seconds",
    limit: 10,
    columns: [
      {
        key: "step",
        title: "Step",
        value: (row) => row.step,
        show: (row) => h("a", {
          id: `step-${row.step}`, href: href({ step: row.step }), "aria-current": row === chosen && "true",
        }, row.step),
      },
      {
        key: "site",
        title: "Ends with",
        isText: true,
        value: endOf,
        show: (row) => callSite(row),
      },
      figureColumn("repeats", "Repeats", (row) => row.repeats, count),
      twinColumn(rows, "Time and cost",
        [{ key: "off", value: (row) => row.seconds }, { key: "compute", value: (row) => row.cost_s || 0 }]),
      figureColumn("seconds", "Measured", (row) => row.seconds, duration),
      figureColumn("cost", "Cost", (row) => row.cost_s, duration),
      figureColumn("w", "w", (row) => row.w_s, duration),
      figureColumn("hg", "hg", (row) => row.hg_s, duration),
      figureColumn("l", "l", (row) => row.l_s, duration),
      figureColumn("h", "h each", (row) => row.h_each_bytes, bytes),
    ],
  }),
  h("p", { class: "muted small", id: "costs" },
    "w is the longest computation of a rank, h the most bytes that a rank sends or receives, g the time for " +
    `a byte, and l that of a synchronization. ${sourceOfCosts()} A step that takes much more than its cost has `,
    link({ view: "waits" }, "waiting"), " within it."));

/** @param {any} step @param {import("page/data/scope.js").Scope} scope @param {AbortSignal} signal */
function rankCard(step, scope, signal) {
  const own = loads.filter((row) => row.step === step.step), rows = own.filter((row) => scope.hasBand[row.band]);
  const plots = [
    { column: "compute_s", title: "Computation", key: "compute", show: duration },
    { column: "bytes_out", title: "Bytes out", key: "series-2", show: bytes },
    { column: "bytes_in", title: "Bytes in", key: "series-2", show: bytes },
  ];
  return card(`Each rank's part in step ${step.step}`,
    h("p", {}, callSite(step), h("span", { class: "muted" },
      ". Summed over the repeats; pick another step by its number above. ", ifBanded(rows.map((row) => row.band)))),
    rows.length > 0 ? h("div", { class: "thirds" }, plots.map(({ column, title, key, show }) => h("div", {},
      h("b", { class: "small" }, title), stackedColumns({
        id: `step-${column}`,
        label: `${title} by rank`,
        across: "Rank",
        series: [{ key, title }],
        stacks: rows.map((row) => bandStack(row.band, [row[column]])),
        show,
        signal,
        height: 160,
      }))))
      : notice(own.length ? "The ranks that you chose have no part in it."
        : "The file has this only for the longest steps. A page made with --rank has it for more."));
}

/** @param {any[]} rows */
function lead(rows) {
  const [longest] = rows;
  if (!rows.some((row) => row.synchronized)) {
    return h("p", { class: "lead" }, "No global synchronization was traced, so the run is one superstep. ",
      link({ view: "imbalance" }, "Imbalance"), " and ", link({ view: "waits" }, "Waiting"), " need none.");
  }
  return h("p", { class: "lead" }, `${counted(sum(rows, (row) => row.repeats), "superstep")}. `,
    h("b", {}, percent(longest.seconds / sum(rows, (row) => row.seconds))),
    ` of the time is in step ${longest.step}, which ends with `,
    callSite(longest), ".");
}

/** @type {import("page/views.js").View} */
export const view = {
  how: "A superstep lasts from one synchronization of all ranks, such as a barrier or MPI_Allreduce, to the next. " +
    "Each bar is one, as wide as it took and as high as its bytes; bands of unequal height show uneven traffic.",
  render(root, signal) {
    if (!steps.length) return root.append(notice(`Supersteps are n/a: ${lack ?? "these ranks were not traced"}.`));
    const { world: shown } = steps.find((row) => row.world === stateNumber("world", NaN)) ?? steps[0];
    const scope = currentScope(), rows = steps.filter((row) => row.world === shown);
    const marked = rows.find((row) => row.step === stateNumber("step", NaN)), chosen = marked ?? rows[0];
    const worlds = [...new Set(steps.map((row) => row.world))].sort((a, b) => a - b).map((world) => (
      { key: String(world), title: `World ${world}` }));
    root.append(h("div", {}, lead(rows),
      limitsNotice("supersteps", false, [...BLOCKS, "superstep_bars"], rows.some((row) => row.scaled) &&
        "Only a part of the run was examined. The bars are as measured, with gaps; sums are estimates, scaled up."),
      worlds.length > 1 && h("div", { class: "controls" }, choice("world", "World", String(shown), worlds)),
      barsCard(scope, {
        world: chosen.world, marked: marked?.step, endOf: (step) => endOf(steps.find((row) => row.step === step)),
      }, signal),
      marked && h("p", {}, link({ step: null }, `Step ${marked.step} is picked out. Show all alike`)),
      stepTable(rows, chosen), rankCard(chosen, scope, signal),
      limitsNotice("supersteps", isNarrowed() && "The table is of the whole run and all ranks.", [])));
  },
};
