// A grid of the nodes, coloured by a resource, that plays the run back.
import { droppedRows, records } from "page/data/blocks.js";
import { RESOURCES, nodesOf, rankStride } from "page/data/nodes.js";
import { page } from "page/data/run.js";
import { currentScope } from "page/data/scope.js";
import { listOfRanks, statistics } from "page/data/statistics.js";
import { greatest } from "page/data/sums.js";
import { meanOver } from "page/data/tracks.js";
import { go, href, state } from "page/state.js";
import { inkOn } from "page/ui/cells.js";
import { RANGE_LEGEND, heatLegend, menu, peakOf, rangeChart, timeColumns } from "page/ui/charts.js";
import { heat } from "page/ui/colours.js";
import { facts, h, legend, link, notice } from "page/ui/dom.js";
import { count, counted, duration, percent, stretch } from "page/ui/figures.js";
import { commandFor } from "page/ui/parts.js";
import { tooltip } from "page/ui/tooltip.js";
import { nodeCards, oddities } from "page/views/nodes_inside.js";
import { Player } from "page/views/nodes_player.js";

/**
 * @typedef {import("page/data/nodes.js").Host} Host
 * @typedef {import("page/data/nodes.js").Resource} Resource
 * @typedef {{shown: Host[], opened: Host, resource: Resource, player: Player, top: number}} Scene
 */

/** Classes of the grid, and how many tiles each is for. @type {[string, number][]} */
const SIZES = [["large", 24], ["named", 78], ["square", 250], ["dense", 1200], ["tiny", Infinity]];
const MOST_LISTED = 5;
const BLOCKS = ["nodes", "node_figures", "node_tracks", "node_points", "core_tracks", "core_points", "cpu_times"];

/** @type {{host: string, subject: string, reason: string}[]} */
const unmeasured = await records("unmeasured");

/** The grid is one stop for Tab, and the arrow keys move within it. @param {HTMLElement[]} tiles */
const moveAmong = (tiles) => (/** @type {KeyboardEvent} */ event) => {
  const across = tiles.filter((tile) => tile.offsetTop === tiles[0].offsetTop).length;
  const step = new Map([["ArrowLeft", -1], ["ArrowRight", 1], ["ArrowUp", -across], ["ArrowDown", across]])
    .get(event.key);
  if (!step) return;
  event.preventDefault();
  tiles[tiles.findIndex((tile) => tile === event.target) + step]?.focus();
};

/** @param {Scene} scene */
function grid({ shown, opened, resource, player, top }) {
  const size = SIZES.find(([, most]) => shown.length <= most)?.[0], isNamed = size === "large" || size === "named";
  const tiles = shown.map((node, i) => h("button", {
    id: `node-${i}`,
    class: oddities(node).length ? "tile odd" : "tile",
    tabindex: node === opened ? 0 : -1,
    "aria-label": node.host,
    "aria-current": node === opened,
  }, isNamed && [h("span", {}, node.host), h("b")]));
  const element = h("div", { id: "grid", class: `grid ${size}` }, tiles);
  /** @param {EventTarget | null} target */
  const nodeAt = (target) => shown[tiles.findIndex((tile) => target instanceof Node && tile.contains(target))];
  player.follow((now) => shown.forEach((node, i) => {
    const value = meanOver(resource.of(node), now), tile = tiles[i];
    tile.dataset.value = Number.isNaN(value) ? "" : String(value);
    tile.style.backgroundColor = Number.isNaN(value) ? "transparent" : heat(value / top);
    tile.style.color = inkOn(value / top);
    tile.lastChild?.replaceWith(h("b", {}, resource.show(value)));
  }));
  element.addEventListener("keydown", moveAmong(tiles));
  element.addEventListener("click", ({ target }) => nodeAt(target) && go({ node: nodeAt(target).host }));
  tooltip(element, (_x, _y, target) => {
    const node = nodeAt(target);
    return node && [h("b", {}, node.host), facts([
      [resource.title, resource.show(meanOver(resource.of(node), player.now))],
      ["Ranks", count(node.ranks.length)],
      oddities(node).length > 0 && ["Stands out in", oddities(node).map(({ text }) => text).join("; ")],
    ])];
  });
  return element;
}

/** @param {Host[]} shown */
function standouts(shown) {
  const odd = shown.filter((node) => oddities(node).length);
  if (!odd.length) return shown.length > 1 && h("p", { class: "muted" }, "No node stands out over the whole run.");
  return h("ul", { id: "standouts" }, odd.slice(0, MOST_LISTED).map((node) => h("li", {},
    h("a", { href: href({ node: node.host, resource: oddities(node)[0].resource }) }, node.host),
    ` stands out: ${oddities(node).map(({ text }) => text).join("; ")}`)),
  odd.length > MOST_LISTED && h("li", {}, `and ${counted(odd.length - MOST_LISTED, "more node")}`));
}

/** @param {Scene} scene @param {import("page/data/statistics.js").Statistics[]} ranges @param {AbortSignal} signal */
function history({ shown, opened, resource, player, top }, ranges, signal) {
  const { show } = resource, own = player.columns.map((column) => meanOver(resource.of(opened), column));
  const isSeveral = shown.length > 1;
  const chart = rangeChart({
    ...player.chartOptions(), id: "history", label: `${resource.title} over time`, height: 130, signal, show, top,
    describe: (i) => [h("b", {}, stretch(player.columns[i].from, player.columns[i].to)), facts([
      [opened.host, show(own[i])], isSeveral && ["Least", show(ranges[i].min)],
      isSeveral && ["Mean", show(ranges[i].mean)], isSeveral && ["Most", show(ranges[i].max)]])],
  }, ranges.map((range, i) => ({ ...range, own: isSeveral ? own[i] : NaN })));
  return [
    h("div", { class: "controls" }, ...player.controls,
      isSeveral && legend([...RANGE_LEGEND, { key: "waiting", title: opened.host }])),
    player.marking(chart), player.slider,
  ];
}

/** @param {import("page/data/scope.js").Scope} scope @param {number} step @param {Host} opened */
function remarks(scope, step, opened) {
  const dropped = BLOCKS.reduce((rows, name) => rows + droppedRows(name), 0);
  const lost = [
    rankStride > 1 && `Compute, MPI, other processes and counters are estimated from one rank in ${rankStride}.`,
    step > 0.2 && scope.to - scope.from < 40 * step && "The steps are long for this stretch.",
    dropped > 0 && `${count(dropped)} rows did not fit the file.`,
  ].filter(Boolean);
  return [
    h("p", { class: "muted" }, `Steps are ${duration(step)} long. Memory, disks, TCP and the ranks' own figures ` +
      "are read only every second or two, and spread evenly between readings."),
    ...unmeasured.filter(({ host }) => host === opened.host).map(({ subject, reason }) => (
      h("p", { class: "muted" }, `Not measured on ${opened.host}: ${subject}: ${reason}`))),
    h("div", { class: "detail" }, lost.length > 0 && notice(`${lost.join(" ")} For a part in full: `,
      h("code", {}, commandFor(scope)))),
  ];
}

/** @type {import("page/views.js").View} */
export const view = {
  how: "Each tile is a node, coloured by how much of a resource it uses. Press Play or move the slider to follow " +
    "the run, and choose a node to see its CPUs below.",
  render(root, signal) {
    const scope = currentScope(), shown = nodesOf(scope.ranks);
    const resources = RESOURCES.filter(({ of }) => shown.some(of));
    if (!resources.length || !page.bins) {
      return root.append(notice("No node's resources were measured: the run was too short, or --node-rate was 0."));
    }
    const asked = [...state("resource")?.split(",") ?? [], shown.flatMap(oddities)[0]?.resource, "compute"];
    const resource = asked.flatMap((key) => resources.filter((each) => each.key === key))[0] ?? resources[0];
    const opened = shown.find(({ host }) => host === state("node")) ?? shown.find((node) => oddities(node).length) ??
      greatest(shown, (node) => meanOver(resource.of(node), scope)) ?? shown[0];
    const step = shown.map(resource.of).find(Boolean)?.step_s ?? page.bin_s, columns = timeColumns(scope, step, 240);
    const player = new Player(columns, resource.of(opened), signal);
    const ranges = columns.map((column) => statistics(shown.map((node) => meanOver(resource.of(node), column))));
    const peak = peakOf(ranges.map(({ max }) => max)), capacity = peakOf(shown.map((n) => resource.capacity(n) ?? 0));
    const top = (resource.show === percent || peak > capacity / 4 ? Math.max(capacity, peak) : peak) || 1;
    const scene = { shown, opened, resource, player, top };
    // What leads to another URL must find the moment in this one.
    for (const type of ["click", "change"]) {
      root.addEventListener(type, ({ target }) => player.timer && target !== player.play && player.pause(), true);
    }
    root.append(
      h("section", { class: "card" },
        h("div", { class: "controls" }, menu("resource", "Colour by", resources, resource),
          h("span", { class: "muted" }, counted(shown.length, "node"),
            capacity > 0 && resource.show !== percent && `; capacity ${resource.show(capacity)}`),
          heatLegend(resource.show(0), resource.show(top))),
        grid(scene), !shown.every(resource.of) && h("p", { class: "muted" }, resource.key === "link"
          ? "A blank node has no link whose speed is known." : "A blank node did not measure this."),
        standouts(shown), ...history(scene, ranges, signal)),
      ...nodeCards(opened, player, signal),
      h("p", {}, opened.ranks.length > 0 && shown.length > 1 && link(
        { view: "flat", ranks: listOfRanks(opened.ranks) }, `What the ranks of ${opened.host} did`)),
      ...remarks(scope, step, opened));
  },
};
