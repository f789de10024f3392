// The flat profile.
import { probedCalls } from "page/data/probed.js";
import { timeByFunction } from "page/data/samples.js";
import { currentScope } from "page/data/scope.js";
import { sum } from "page/data/sums.js";
import { h } from "page/ui/dom.js";
import { baseName, count, duration } from "page/ui/figures.js";
import { detailNotice, functionColumn, noSamples, searchBox, sourceLink, spreadColumns, whose } from "page/ui/parts.js";
import { figureColumn, shareColumn, table } from "page/ui/table.js";

/**
 * @typedef {import("page/data/samples.js").FunctionTime} Row
 * @param {import("page/data/scope.js").Scope} scope @param {number} all Seconds.
 * @returns {import("page/ui/table.js").Column<Row>[]}
 */
export const functionColumns = (scope, all) => [
  functionColumn((row) => row.func.name),
  shareColumn((row) => row.self.mean / all, (row) => (row.func.is_mpi ? "mpi" : "compute"), "Of all CPU time"),
  figureColumn("self", "Own time", (row) => row.self.mean, duration),
  ...spreadColumns(scope, (/** @type {Row} */ row) => row.self),
];

/**
 * None unless a function was probed.
 * @param {import("page/data/scope.js").Scope} scope
 * @returns {import("page/ui/table.js").Column<Row>[]}
 */
function callColumns(scope) {
  const probed = probedCalls(scope);
  if (!probed.size) return [];
  /** @param {Row} row */
  const of = (row) => (scope.isWholeTime ? probed.get(row.func.name) : undefined);
  /** @param {Row} row */
  function perCall(row) {
    const found = of(row);
    return found?.calls && !found.isPartial ? row.self.mean * scope.ranks.length / found.calls : null;
  }
  return [{
    key: "calls",
    title: "Calls",
    help: "Of probed functions, in all these ranks and the whole time. + marks a probe that covered only a part.",
    value: (row) => of(row)?.calls ?? null,
    show: (row) => `${of(row)?.isEstimated ? "~" : ""}${count(of(row)?.calls ?? null)}${of(row)?.isPartial ? "+" : ""}`,
  }, figureColumn("per-call", "Own time a call", perCall, duration)];
}

/** @type {import("page/views.js").View} */
export const view = {
  how: "CPU time by function. Own time is spent in the function itself; a wide gap between the ranks " +
    "with the least and the most of it is imbalance. Click a name for its callers, or a heading to sort.",
  render(root) {
    const scope = currentScope(), rows = timeByFunction(scope), holder = h("div", { class: "card" });
    if (!rows.length) return root.append(noSamples(scope));
    const all = sum(rows, (row) => row.self.mean);
    const search = searchBox("Find a function", (matches) => holder.replaceChildren(table({
      id: "functions",
      rows: rows.filter((row) => matches?.(row.func.name) ?? true),
      sort: "-self",
      columns: [
        ...functionColumns(scope, all),
        figureColumn("total", "With callees", (row) => row.total, duration),
        ...callColumns(scope),
        {
          key: "where",
          title: "Where",
          isText: true,
          value: (row) => row.hottest?.file ?? row.func.object,
          show: (row) => sourceLink(row.hottest?.file, row.hottest?.line) ??
            h("span", { class: "muted" }, baseName(row.func.object)),
        },
      ],
    })));
    root.append(h("div", { class: "controls" }, search,
      h("span", { class: "muted" }, `${whose(scope)}: ${duration(all)} of CPU time in all threads`)),
    holder, detailNotice(scope, ["samples", "spots", "frames", "functions"]));
  },
};
