// The page of ptsample scale: runs on several numbers of ranks, against the ideal.
import { droppedRows, records } from "page/data/blocks.js";
import { colour } from "page/ui/colours.js";
import { card, facts, h, legend, notice } from "page/ui/dom.js";
import { count, counted, duration, percent } from "page/ui/figures.js";
import { amountAxis, explore, stackedColumns } from "page/ui/marks.js";
import { Plot, Scale } from "page/ui/plot.js";
import { figureColumn, table } from "page/ui/table.js";
import { twinColumn } from "page/ui/twin.js";

const [[scaling], sizes, losses, runs] = await Promise.all(
  ["scaling", "scaling_sizes", "scaling_losses", "scaling_runs"].map(records));
const first = sizes[0], last = sizes[sizes.length - 1], kind = scaling.is_weak ? "weak" : "strong";
/** Of the largest run. What loses less is left out. */
const LEAST_SHARE = 0.005;

/** @param {number | null} value */
const times = (value) => (value === null ? "n/a" : `${value < 999.5 ? value.toPrecision(3) : count(value)}×`);
/** Also above 100% and below 0. @param {number | null} share */
const fraction = (share) => (share === null ? "n/a" : `${(100 * share).toFixed(1)}%`);

/** @param {any} size */
const describe = (size) => [h("b", {}, counted(size.ranks, "rank")), facts([
  ["Run time", duration(size.seconds)], ["Ideal", duration(size.ideal_s)], ["Speedup", times(size.speedup)],
  ["Efficiency", fraction(size.efficiency)], ["Serial fraction", fraction(size.serial_fraction)]])];

/**
 * @param {CanvasRenderingContext2D} context @param {number[][]} points
 * @param {boolean} isIdeal
 */
function drawLine(context, points, isIdeal) {
  context.strokeStyle = context.fillStyle = colour(isIdeal ? "off" : "compute");
  context.lineWidth = 2;
  context.setLineDash(isIdeal ? [6, 5] : []);
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  context.stroke();
  for (const [x, y] of isIdeal ? [] : points) {
    context.beginPath();
    context.arc(x, y, 4, 0, 2 * Math.PI);
    context.fill();
  }
}

/** Draws an axis whose steps are factors, and gives a value's pixel. @param {Plot} plot @param {number[]} values */
function factorAxis(plot, values) {
  const scale = plot.upwards(Math.log2(Math.min(...values)) - 0.1, Math.log2(Math.max(...values)) + 0.1);
  plot.leftAxis(scale, (power) => `${+(2 ** power).toPrecision(power < 3 ? 2 : 6)}×`);
  return (/** @type {number} */ value) => scale.pixel(Math.log2(value));
}

/**
 * @param {{id: string, title: string, about: string, ideal: (size: any) => number, show: typeof times}} figure
 *   id is its column.
 * @param {AbortSignal} signal
 */
function curve({ id, title, about, ideal, show }, signal) {
  const known = sizes.filter((size) => size[id] > 0);
  const values = [...known.map((size) => size[id]), ...sizes.map(ideal)];
  /** @param {any} size */
  const x = (size) => new Scale(0, Math.log2(last.ranks / first.ranks), plot.area.left + 20, plot.area.right - 20)
    .pixel(Math.log2(size.ranks / first.ranks));
  const isWide = id === "speedup" && last.ranks >= 8 * first.ranks;
  const plot = new Plot({ label: title, height: 260, margin: { bottom: 36 }, signal }, ({ context, area }) => {
    const y = isWide ? factorAxis(plot, values) : amountAxis(plot, Math.max(...values), show);
    let free = -Infinity;
    for (const size of sizes) {
      if (x(size) < free) continue;
      plot.label(count(size.ranks), x(size), area.bottom + 11, "center");
      free = x(size) + 40;
    }
    plot.label("Ranks (logarithmic)", (area.left + area.right) / 2, area.bottom + 28, "center");
    drawLine(context, sizes.map((size) => [x(size), y(ideal(size))]), true);
    drawLine(context, known.map((size) => [x(size), y(size[id])]), false);
  });
  return card(title, h("p", { class: "caption" }, h("span", { class: "muted" }, about),
    legend([{ key: "compute", title: "Measured" }, { key: "off", title: "Ideal" }])),
  explore(plot, { id, marks: sizes, edges: (size) => [x(size) - 12, x(size) + 12], describe }));
}

/** @param {AbortSignal} signal */
function split(signal) {
  const series = [
    { key: "compute", title: "Compute" }, { key: "mpi", title: "Other MPI" },
    { key: "waiting", title: "Waiting" }, { key: "off", title: "Off the CPU" },
  ];
  const stacks = sizes.map((size) => ({
    label: count(size.ranks),
    title: counted(size.ranks, "rank"),
    values: [size.compute_s, Math.max(size.mpi_s - size.waiting_s, 0), size.waiting_s, size.off_cpu_s]
      .map((seconds) => seconds * (scaling.is_weak ? 1 : size.ranks)),
  }));
  return card("Where the time goes", h("p", { class: "caption" }, h("span", { class: "muted" },
    `${scaling.is_weak ? "Of the mean rank" : "Summed over ranks"}: ideally level`), legend(series)),
  stackedColumns({ id: "split", label: "Time by kind", across: "Ranks", series, stacks, show: duration, signal }));
}

const sizeTable = () => card("Sizes", table({
  id: "sizes",
  rows: sizes,
  sort: "ranks",
  columns: [
    figureColumn("ranks", "Ranks", (size) => size.ranks, count),
    figureColumn("seconds", "Time", (size) => size.seconds, duration),
    runs.length > sizes.length && figureColumn("range", "Range", (size) => size.max_s - size.min_s, duration),
    figureColumn("ideal_s", "Ideal", (size) => size.ideal_s, duration),
    figureColumn("speedup", "Speedup", (size) => size.speedup, times),
    figureColumn("efficiency", "Efficiency", (size) => size.efficiency, fraction),
    figureColumn("serial_fraction", "Serial fraction", (size) => size.serial_fraction, fraction),
  ],
}), h("p", { class: "muted small" },
  `The serial fraction is ${scaling.is_weak ? "Gustafson's" : "Karp and Flatt's"}. If it stays level, look for ` +
  "serial work; if it grows, for communication or imbalance. Repeats of a size count by their median."));

function lossTable() {
  const rows = losses.filter((loss) => loss.lost_s > LEAST_SHARE * last.seconds);
  const at = `On ${counted(last.ranks, "rank")}`;
  return card("What does not scale", !rows.length
    ? `No function or MPI site is known to lose ${percent(LEAST_SHARE)} of the run.` : [
      h("p", { class: "caption" }, h("span", { class: "muted" },
        "A function counts on the rank with most of it, an MPI call on the mean rank. A late function and the wait " +
        "for it are both listed. ~ marks a loss within the sampling error."),
      legend([{ key: "compute", title: at }, { key: "off", title: "Ideal" }])),
      table({
        id: "losses",
        rows,
        sort: "-lost_s",
        limit: 15,
        columns: [
          { key: "name", title: "Function or MPI call", isText: true, value: (loss) => loss.name },
          twinColumn(rows, "Time and ideal",
            [{ key: "compute", value: (loss) => loss.seconds }, { key: "off", value: (loss) => loss.ideal_s }]),
          {
            key: "lost_s",
            title: "Lost",
            value: (loss) => loss.lost_s,
            show: (loss) => (loss.within_error ? "~" : "") + duration(loss.lost_s),
          },
          figureColumn("base_s", `On ${counted(first.ranks, "rank")}`, (loss) => loss.base_s, duration),
          figureColumn("ideal_s", "Ideal", (loss) => loss.ideal_s, duration),
          figureColumn("seconds", at, (loss) => loss.seconds, duration),
        ],
      })]);
}

const runTable = () => card("Recordings", table({
  id: "runs",
  rows: runs,
  sort: "ranks",
  columns: [
    { key: "command", title: "Command", isText: true, value: (run) => run.command },
    { key: "name", title: "Folder", isText: true, value: (run) => run.name },
    figureColumn("ranks", "Ranks", (run) => run.ranks, count),
    figureColumn("seconds", "Time", (run) => run.seconds, duration),
  ],
}));

function caveats() {
  const samplers = [...new Set(runs.map((run) => run.sampler))];
  return [
    !scaling.was_told && `Taken as ${kind} scaling because ${+(last.ranks / first.ranks).toPrecision(4)} times the ` +
      `ranks did ${scaling.work_growth?.toFixed(2) ?? "n/a"} times the computation. If the problem ` +
      (scaling.is_weak ? "stayed the same, give --strong." : "grew with them, give --weak."),
    ...runs.flatMap((run) => [
      !run.complete && `${run.name} is incomplete, so its times may cover only a part of the run.`,
      run.exit_status !== 0 && `${run.name} failed with exit status ${run.exit_status}, so it may have done less work.`,
      run.paused_s > 0 && `${run.name} was paused for ${duration(run.paused_s)}, which its times leave out.`,
      run.sample_s === null && `${run.name} has no samples, and so no times by function.`]),
    samplers.length > 1 && `The samplers differ (${samplers.join(", ")}), and so do their costs.`,
    droppedRows("scaling_losses") > 0 && "The smallest losses did not fit the file.",
  ].flatMap((sentence) => (sentence ? [notice(sentence)] : []));
}

/** @type {import("page/views.js").View} */
export const view = {
  how: `${scaling.is_weak ? "Weak scaling: the problem grows with the ranks, so ideally the time stays the same."
    : "Strong scaling: the problem stays the same, so ideally twice the ranks take half the time."} ` +
    `Each size is set against ${counted(first.ranks, "rank")}.`,
  render(root, signal) {
    document.title = "Scaling – ptsample";
    root.append(
      h("p", { class: "lead" }, `On ${count(last.ranks)} ranks the ${scaling.is_weak ? "scaled " : ""}speedup is `,
        h("b", {}, times(last.speedup)), ` of an ideal ${times(last.ranks / first.ranks)}: an efficiency of `,
        h("b", {}, fraction(last.efficiency)), "."),
      ...caveats(),
      h("div", { class: "pair" },
        curve({
          id: "speedup",
          title: "Speedup",
          about: `Work done in a second, against ${counted(first.ranks, "rank")}`,
          ideal: (size) => size.ranks / first.ranks,
          show: times,
        }, signal),
        curve({
          id: "efficiency", title: "Efficiency", about: "Ideal time over measured time", ideal: () => 1, show: fraction,
        }, signal)),
      h("div", { class: "pair" }, sizeTable(), split(signal)), lossTable(), runTable());
  },
};
