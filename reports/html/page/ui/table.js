// A table that sorts by any column. Its order is part of the URL.
import { amend, state } from "page/state.js";
import { button, h, meter } from "page/ui/dom.js";
import { count, percent } from "page/ui/figures.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {(row: Row) => string | number | null} value What it sorts by.
 * @property {(row: Row) => import("page/ui/dom.js").Child} [show] Else the value.
 * @property {boolean} [isText] Set to the left, and cut to fit.
 * @property {string} [help]
 */

/**
 * @template Row
 * @param {string} key @param {string} title @param {(row: Row) => number | null} value
 * @param {(value: number | null) => string} show Such as duration.
 * @returns {Column<Row>}
 */
export const figureColumn = (key, title, value, show) => ({ key, title, value, show: (row) => show(value(row)) });

/**
 * A percentage with a bar.
 * @template Row
 * @param {(row: Row) => number} value @param {(row: Row) => string} colour @param {string} [help]
 * @returns {Column<Row>}
 */
export const shareColumn = (value, colour, help) => (
  { key: "share", title: "Share", help, value, show: (row) => meter(value(row), colour(row), percent(value(row))) });

/** @param {string | number | null} value */
const isUnknown = (value) => value === null || Number.isNaN(value);

/**
 * What is unknown comes last either way.
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>} column
 * @param {boolean} descends
 */
function sorted(rows, column, descends) {
  return rows.map((row) => ({ row, value: column.value(row) })).sort((a, b) => {
    const left = a.value ?? 0, right = b.value ?? 0;
    const order = Number(left > right) - Number(left < right);
    return Number(isUnknown(a.value)) - Number(isUnknown(b.value)) || (descends ? -order : order);
  }).map(({ row }) => row);
}

/** @template Row @param {Row} row @param {Column<Row>} column */
function cellOf(row, column) {
  const value = column.value(row);
  return h("td", {
    class: column.isText && "text",
    title: column.isText && value,
    "data-key": column.key,
    "data-value": !column.isText && !isUnknown(value) && value,
  }, column.show ? column.show(row) : value);
}

/**
 * @template Row
 * @param {object} options
 * @param {string} options.id
 * @param {Row[]} options.rows
 * @param {(Column<NoInfer<Row>> | false)[]} options.columns
 * @param {string} options.sort A column's key, after a "-" for the greatest first.
 * @param {number} [options.limit] Rows at first.
 */
export function table({ id, rows, columns: wanted, sort, limit = 100 }) {
  const columns = wanted.filter((column) => column !== false);
  const element = h("div", { id, class: "table" });
  /** @param {string | null} order */
  const columnOf = (order) => columns.find(({ key }) => order === key || order === `-${key}`);

  /** @param {Column<Row>} column @param {string} order */
  function heading(column, order) {
    const [first, second] = column.isText ? ["", "-"] : ["-", ""];
    const control = button(`${id}-${column.key}`, column.title, () => {
      amend({ [`sort-${id}`]: (order === first + column.key ? second : first) + column.key });
      draw();
      document.getElementById(control.id)?.focus();
    });
    return h("th", {
      scope: "col",
      class: column.isText && "text",
      title: column.help,
      "aria-sort": column === columnOf(order) && (order[0] === "-" ? "descending" : "ascending"),
    }, control);
  }

  function draw() {
    const asked = state(`sort-${id}`), order = asked && columnOf(asked) ? asked : sort;
    const shown = sorted(rows, columnOf(order) ?? columns[0], order[0] === "-").slice(0, limit);
    element.replaceChildren(h("table", {},
      h("thead", {}, h("tr", {}, columns.map((column) => heading(column, order)))),
      h("tbody", {}, shown.map((row) => h("tr", {}, columns.map((column) => cellOf(row, column)))))));
    if (rows.length <= limit) return;
    element.append(button(`${id}-more`, `Show more (${count(limit)} of ${count(rows.length)})`, () => {
      limit *= 4;
      draw();
      document.getElementById(`${id}-more`)?.focus({ preventScroll: true });
    }));
  }

  draw();
  return element;
}
