// The critical path: its way across the ranks, and its profile beside the ordinary one.
import { records } from "page/data/blocks.js";
import { currentScope, timeRange } from "page/data/scope.js";
import { greatest, sum } from "page/data/sums.js";
import { go } from "page/state.js";
import { doing, ifScaled, isNarrowed, lack, limitsNotice, nameLink, rankLink } from "page/ui/balance.js";
import { colour } from "page/ui/colours.js";
import { card, facts, h, legend, notice } from "page/ui/dom.js";
import { count, duration, percent, stretch } from "page/ui/figures.js";
import { explore } from "page/ui/marks.js";
import { Plot } from "page/ui/plot.js";
import { figureColumn, table } from "page/ui/table.js";
import { twinColumn } from "page/ui/twin.js";
import { firstView } from "page/views.js";

/**
 * @typedef {object} Stay A row of critical_segments.
 * @property {number} rank
 * @property {number} from_s
 * @property {number} to_s
 * @property {string | null} function
 * @property {string | null} site
 * @property {number} stays
 * @property {number} rank_s
 */

const BLOCKS = ["path_profile", "path_stays"];
const [profile, allStays] = await Promise.all(BLOCKS.map(records));
const MOST_LANES = 12, LANE = 22;
const PATH = "series-7";

/** The ranks with most of these stays, in order of rank, then one lane for the rest. @param {Stay[]} stays */
function lanesOf(stays) {
  /** @type {Map<number, number>} */
  const times = new Map();
  for (const stay of stays) times.set(stay.rank, (times.get(stay.rank) ?? 0) + stay.to_s - stay.from_s);
  const all = sum(times.values(), (time) => time), ordered = [...times].sort((a, b) => b[1] - a[1]);
  const rest = ordered.splice(times.size > MOST_LANES + 1 ? MOST_LANES : times.size);
  const lanes = ordered.sort((a, b) => a[0] - b[0]).map(([rank, time]) => (
    { rank, name: `Rank ${rank}`, share: time / all }));
  if (rest.length) {
    lanes.push({ rank: NaN, name: `${count(rest.length)} others`, share: sum(rest, ([, time]) => time) / all });
  }
  return lanes;
}

/** @param {Stay} stay */
const describe = (stay) => [h("b", {}, `On rank ${stay.rank} for ${duration(stay.rank_s)}`), facts([
  ["From", stretch(stay.from_s, stay.to_s)],
  stay.function !== null && ["After waiting in", `${stay.function} in ${stay.site}`],
  stay.stays > 1 && ["Joined", `${count(stay.stays)} short stays, some on other ranks`],
])];

/** @param {AbortSignal} signal */
function picture(signal) {
  const { from, to } = currentScope();
  /** @type {Stay[]} */
  const stays = allStays.filter((stay) => stay.to_s > from && stay.from_s < to);
  if (!stays.length) return notice("No part of the path was examined in this stretch of time.");
  const lanes = lanesOf(stays);
  /** @param {Stay} stay */
  const edges = (stay) => [Math.max(stay.from_s, from), Math.min(stay.to_s, to)].map((time) => (
    plot.across(from, to).pixel(time)));
  const options = { label: "The path across ranks", height: LANE * lanes.length + 32, margin: { left: 80, right: 44 } };
  const plot = new Plot({ ...options, signal }, ({ context, area }) => {
    /** @param {number} lane */
    const middle = (lane) => area.top + (lane + 0.5) * LANE;
    /** @param {Stay} stay */
    const yOf = (stay) => middle((lanes.findIndex(({ rank }) => rank === stay.rank) + lanes.length) % lanes.length);
    lanes.forEach(({ name, share }, lane) => {
      plot.label(name, area.left - 8, middle(lane), "right");
      plot.label(percent(share), area.right + 40, middle(lane), "right");
      context.fillStyle = colour("line");
      context.fillRect(area.left, middle(lane), area.right - area.left, 1);
    });
    stays.forEach((stay, i) => {
      const [left, right] = edges(stay), y = yOf(stay);
      context.fillStyle = colour("muted");
      if (i > 0 && stays.length < 200) context.fillRect(left, y, 0.6, yOf(stays[i - 1]) - y);
      context.fillStyle = colour(PATH);
      context.fillRect(left, y - 6, Math.max(right - left, 0.3), 13);
    });
    plot.bottomAxis(plot.across(from, to));
  });
  /** @param {Stay} stay */
  const open = ({ from_s: start, to_s: end }) => go(
    { view: firstView("timeline", "flame").id, ...timeRange(start - (end - start) / 4, end + (end - start) / 4) });
  return card("Its way across the ranks",
    h("p", { class: "muted" }, "A bar is a stay on one rank; click it to see that moment. " +
      "On the right is each rank's share of the stays shown."),
    explore(plot, { id: "path", marks: stays, edges, describe, open }));
}

/** @param {any} row */
const remarkOf = (row) => (row.culprit ? ` most by ${row.culprit}` : "") +
  (row.cause === "unknown" && row.rank !== null ? " (partner unknown)" : "");

/** @param {any} row */
const excessOf = (row) => (row.mean === null ? null : row.seconds - row.mean);

/** @param {number} length */
const profileTable = (length) => card("Its profile, beside the ordinary one",
  h("p", { class: "caption" },
    h("span", { class: "muted" }, "Balancing a function could gain up to its excess. An MPI function has only " +
      "its transfer on the path, but its waiting too in the mean."),
    legend([{ key: PATH, title: "On the path" }, { key: "off", title: "On the mean rank" }])),
  table({
    id: "path-profile",
    rows: profile,
    sort: "-seconds",
    limit: 15,
    columns: [
      {
        key: "function",
        title: "Function",
        isText: true,
        value: (row) => row.function + remarkOf(row),
        show: (row) => [nameLink(row.function), h("span", { class: "muted" }, remarkOf(row))],
      },
      twinColumn(profile, "Path and mean",
        [{ key: PATH, value: (row) => row.seconds }, { key: "off", value: (row) => row.mean }]),
      figureColumn("share", "Of the path", (row) => row.seconds / length, percent),
      figureColumn("seconds", "On the path", (row) => row.seconds, duration),
      figureColumn("mean", "Mean rank", (row) => row.mean, duration),
      figureColumn("excess", "Excess", excessOf, duration),
      { key: "rank", title: "Most on", value: (row) => row.rank, show: (row) => rankLink(row.rank, row.function) },
    ],
  }));

/** @param {number} length */
function lead(length) {
  const [first] = profile, worst = greatest(profile, (row) => excessOf(row) ?? -Infinity);
  return h("p", { class: "lead", id: "path-length", "data-value": length },
    h("b", {}, percent(first.seconds / length)), ` of the path's ${duration(length)} is spent `,
    (first.function.startsWith("[") && doing(first.function.slice(1, -1))) || ["in ", nameLink(first.function)],
    ". ", (excessOf(worst ?? first) ?? 0) > length / 50 && [
      "Balancing ", worst === first ? "it" : nameLink(worst.function),
      " could gain up to ", h("b", {}, duration(excessOf(worst))), "."]);
}

/** @type {import("page/views.js").View} */
export const view = {
  how: "The chain of work that set the run's length: at each wait it moves to the rank that was late. " +
    "Only what is on the path can shorten the run.",
  render(root, signal) {
    if (!profile.length) return root.append(notice(`The critical path is n/a: ${lack ?? "it is on other ranks"}.`));
    const length = sum(profile, (row) => row.seconds);
    root.append(lead(length),
      limitsNotice("critical-path", isNarrowed() && "The profile is of the whole run and all ranks.", BLOCKS,
        ifScaled("The profile is")),
      picture(signal), profileTable(length), h("p", { class: "muted small" },
        "A name like [preempted] is time for which the kernel held the rank up; [untraced] was not examined. ",
        allStays.some((stay) => stay.stays > 1) && "Short stays are joined in the picture, under the rank that " +
          "had most of them. A page made with --from and --to keeps them apart."));
  },
};
