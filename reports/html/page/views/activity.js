// How many ranks compute, communicate and wait at each moment, and what they send.
import { STATES, activity, activityBlock, sumWithin } from "page/data/activity.js";
import { bands, page, run } from "page/data/run.js";
import { currentScope } from "page/data/scope.js";
import { sum } from "page/data/sums.js";
import { alongTime, stackChart, timeColumns } from "page/ui/charts.js";
import { facts, h, legend, notice } from "page/ui/dom.js";
import { amount, bytes, perSecond, percent, stretch } from "page/ui/figures.js";
import { detailNotice } from "page/ui/parts.js";

/**
 * @typedef {import("page/data/scope.js").Scope} Scope
 * @typedef {import("page/ui/charts.js").Stretch} Stretch
 */

const TRAFFIC = [
  { key: "sent_messages", title: "Messages sent", show: perSecond(amount) },
  { key: "sent_bytes", title: "Bytes sent", show: perSecond(bytes) },
];
const margin = { left: 84 };

/** Per second, of all chosen ranks. @param {Float64Array} cells @param {Scope} scope @param {Stretch} part */
const rateOf = (cells, scope, part) => sum(scope.bands, (band) => sumWithin(cells, band, part)) / (part.to - part.from);

/** @param {Scope} scope @param {Stretch[]} columns @param {AbortSignal} signal */
function statesCard(scope, columns, signal) {
  const top = scope.ranks.length;
  /** @param {Stretch} part */
  const ranksIn = (part) => STATES.map(({ key }) => rateOf(activity[key], scope, part));
  const stacks = columns.map(ranksIn), means = ranksIn(scope);
  return h("section", { class: "card" },
    h("div", { class: "controls" }, h("b", {}, "Ranks in each state"), legend(STATES)),
    stackChart({
      ...alongTime(columns), id: "states", label: "Ranks in each state", height: 300, margin, signal, top, show: amount,
      describe: (i) => [h("b", {}, stretch(columns[i].from, columns[i].to)), facts(STATES.map(({ title }, state) => (
        [title, `${amount(stacks[i][state])} ranks (${percent(stacks[i][state] / top)})`])))],
    }, STATES.map(({ key }) => key), stacks).element,
    h("p", { id: "means", class: "links" }, h("span", { class: "muted" }, `On average, of ${amount(top)}:`),
      STATES.map(({ key, title }, state) => h("span", { "data-value": means[state], "data-key": key },
        `${title} `, h("b", {}, amount(means[state]))))));
}

/** @param {typeof TRAFFIC[0]} figure @param {Scope} scope @param {Stretch[]} columns @param {AbortSignal} signal */
function trafficCard({ key, title, show }, scope, columns, signal) {
  const cells = activityBlock.numbers(key), rates = columns.map((part) => [rateOf(cells, scope, part)]);
  const mean = rateOf(cells, scope, scope);
  return h("section", { class: "card" },
    h("div", { class: "controls" }, h("b", {}, title),
      h("span", { id: `mean-${key}`, class: "muted", "data-value": mean }, `point to point; ${show(mean)} on average`)),
    stackChart({
      ...alongTime(columns), id: key, label: title, height: 130, margin, signal, show,
      describe: (i) => facts([[stretch(columns[i].from, columns[i].to), show(rates[i][0])]]),
    }, ["series-2"], rates).element);
}

/** @type {import("page/views.js").View} */
export const view = {
  how: "How many ranks were in each state at each moment. The more of the chart is compute, the better the job " +
    "uses its CPUs. Drag across a chart to zoom in.",
  render(root, signal) {
    if (!page.bins) return root.append(notice("This page covers no time of any rank."));
    const scope = currentScope(), columns = timeColumns(scope, page.bin_s, 256);
    const lacks = activityBlock.numbers("lacks_events");
    root.append(statesCard(scope, columns, signal),
      ...TRAFFIC.filter(() => run.is_mpi).map((figure) => trafficCard(figure, scope, columns, signal)),
      h("p", { class: "muted" }, [
        "States are those of each rank's main thread.",
        run.knows_waits && "At each moment, a call site's time counts as waiting by its share over the whole run.",
        scope.bands.some((band) => bands[band].is_estimated || sumWithin(lacks, band, scope) > 0) &&
          "Where calls were not traced, states and traffic are estimates.",
      ].filter(Boolean).join(" ")),
      detailNotice(scope, ["activity"]));
  },
};
