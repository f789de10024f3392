// Source lines with the CPU time that was spent on each.
import { records } from "page/data/blocks.js";
import { timeBySpot } from "page/data/samples.js";
import { currentScope } from "page/data/scope.js";
import { greatest, obtain, sum } from "page/data/sums.js";
import { state, stateNumber } from "page/state.js";
import { card, h, link, meter, notice } from "page/ui/dom.js";
import { baseName, duration, percent } from "page/ui/figures.js";
import { detailNotice, functionLink, noSamples, sourceLink, whose } from "page/ui/parts.js";
import { table } from "page/ui/table.js";

/** @typedef {{file: string, line: number, seconds: number, mpi: number, names: Set<string>}} Line */

/** @type {{file: string, line: number, text: string}[]} */
const excerpts = await records("source");

/** @param {Map<import("page/data/samples.js").Spot, number>} times */
function byFileAndLine(times) {
  /** @type {Map<string, Map<number, Line>>} */
  const files = new Map();
  for (const [{ file, line, frame }, seconds] of times) {
    if (!file) continue;
    const row = obtain(obtain(files, file, () => new Map()), line, () => (
      { file, line, seconds: 0, mpi: 0, names: new Set() }));
    row.seconds += seconds;
    row.mpi += frame.func.is_mpi ? seconds : 0;
    row.names.add(frame.func.name);
  }
  return files;
}

/** @param {Line} line @param {number} all @param {number} most */
const shareOf = (line, all, most) => (
  meter(line.seconds / most, line.mpi > line.seconds / 2 ? "mpi" : "compute", percent(line.seconds / all)));

/** @param {string} file @param {Map<number, Line>} lines @param {number} all @param {number} most */
function listing(file, lines, all, most) {
  const texts = new Map(excerpts.filter((row) => row.file === file).map((row) => [row.line, row.text]));
  const numbers = [...new Set([...texts.keys(), ...lines.keys()])].sort((a, b) => a - b);
  const chosen = stateNumber("line", NaN);
  const rows = numbers.map((number, i) => {
    const line = lines.get(number);
    return h("tr", {
      class: i > 0 && number > numbers[i - 1] + 1 && "after-gap",
      "aria-current": number === chosen && "true",
      "data-reveal": number === chosen,
      "data-line": number,
      "data-value": line?.seconds,
    }, h("td", {}, line && shareOf(line, all, most)), h("td", {}, line && duration(line.seconds)),
    h("td", { class: "muted" }, number),
    h("td", { class: "code" },
      texts.get(number) ?? [...line?.names ?? []].flatMap((name) => [functionLink(name), " "])));
  });
  return [
    !texts.size && notice(
      "This file was not at hand when the recording was merged, so functions stand in for its text. " +
      "Run ptsample merge where it is."),
    h("div", { class: "table" }, h("table", { id: "listing" }, h("tbody", {}, rows))),
  ];
}

/** @type {import("page/views.js").View} */
export const view = {
  how: "CPU time on each line, with time in MPI on the line that made the call. The recording keeps the text " +
    "around hot lines and MPI calls; a dashed rule marks lines left out.",
  render(root) {
    const scope = currentScope(), times = timeBySpot(scope), files = byFileAndLine(times);
    const lines = [...files.values()].flatMap((file) => [...file.values()]);
    const hottest = greatest(lines, (line) => line.seconds);
    const all = sum(times.values(), (seconds) => seconds), most = hottest?.seconds ?? 1;
    const withText = new Set(excerpts.map((row) => row.file));
    const readable = greatest(lines.filter((line) => withText.has(line.file)), (line) => line.seconds);
    const file = state("file") ?? (readable ?? hottest)?.file;
    const unplaced = 1 - sum(lines, (line) => line.seconds) / all;
    if (!times.size) root.append(noSamples(scope));
    if (unplaced > 0.05) {
      root.append(notice(`${percent(unplaced)} of the CPU time is in code without line numbers. Build it with -g, or ` +
        "install its debug symbols and run ptsample merge. ", link({ view: "flat" }, "See it by function")));
    }
    if (!file) return;
    root.append(h("div", { class: "beside" },
      card("Hottest lines", h("p", { class: "muted" }, whose(scope)), table({
        id: "lines",
        rows: lines,
        sort: "-share",
        limit: 20,
        columns: [
          {
            key: "line",
            title: "Line",
            isText: true,
            value: (row) => `${row.file}:${row.line}`,
            show: (row) => sourceLink(row.file, row.line),
          },
          { key: "share", title: "Share", value: (row) => row.seconds / all, show: (row) => shareOf(row, all, most) },
        ],
      })),
      card(baseName(file), h("p", { class: "muted" }, file), listing(file, files.get(file) ?? new Map(), all, most))),
    detailNotice(scope, ["samples", "spots", "source"]));
  },
};
