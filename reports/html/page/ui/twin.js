// Two bars on one scale, for a table's cell.
import { h } from "page/ui/dom.js";

/**
 * @template Row
 * @param {Row[]} rows
 * @param {string} title
 * @param {{key: string, value: (row: Row) => number | null}[]} bars Each key is a colour's name.
 * @returns {import("page/ui/table.js").Column<Row>}
 */
export function twinColumn(rows, title, bars) {
  const most = rows.reduce((top, row) => Math.max(top, ...bars.map((bar) => bar.value(row) ?? 0)), 0);
  return {
    key: "bars",
    title,
    value: bars[0].value,
    show: (row) => h("span", { class: "twin" }, bars.map(({ key, value }) => (
      h("span", { "--share": (value(row) ?? 0) / most || 0, "--colour": `var(--${key})` })))),
  };
}
