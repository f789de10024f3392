// The nodes' resources, under the ranks and on their axis.
import { CPU_PARTS, RESOURCES, cpuSplitOver, nodesOf, seriesOver } from "page/data/nodes.js";
import { meanOver, valueAt } from "page/data/tracks.js";
import { amend, state } from "page/state.js";
import { MARGIN } from "page/timeline/frame.js";
import { colour } from "page/ui/colours.js";
import { facts, h, legend } from "page/ui/dom.js";
import { counted, instant, percent } from "page/ui/figures.js";
import { Plot } from "page/ui/plot.js";
import { tooltip } from "page/ui/tooltip.js";

/**
 * @typedef {import("page/timeline/frame.js").Frame} Frame
 * @typedef {import("page/data/nodes.js").Resource} Resource
 * @typedef {{title: string, colour: string, series: import("page/data/tracks.js").Series | null}} Layer
 */

const USUAL = ["cpu", "sent", "memory", RESOURCES.find(({ group }) => group === "Counters")?.key];
const COLOURS = new Map([["CPU", "series-0"], ["Network", "series-2"], ["Memory", "series-7"], ["Disk", "series-1"]]);

/** @param {Resource} resource @param {import("page/data/nodes.js").Host[]} nodes @returns {Layer[]} */
function layersOf(resource, nodes) {
  if (resource.key === "cpu") return cpuSplitOver(nodes).map((series, part) => ({ ...CPU_PARTS[part], series }));
  const { title, group } = resource;
  return [{ title, colour: COLOURS.get(group) ?? "series-3", series: seriesOver(resource, nodes) }];
}

/** @param {Frame} frame @param {Resource} resource @param {Layer[]} layers @param {AbortSignal} signal */
function track(frame, resource, layers, signal) {
  const points = layers[0].series?.points ?? [];
  const highest = resource.show === percent ? 1 : [...points].reduce((most, value) => Math.max(most, value || 0), 0);
  const plot = new Plot({ label: resource.title, height: 40, margin: { ...MARGIN, bottom: 4 }, signal }, () => {
    const { context, area } = plot, scale = plot.across(frame.from, frame.to), height = area.bottom - area.top;
    context.fillStyle = colour("hover");
    context.fillRect(area.left, area.top, area.right - area.left, height);
    for (let x = area.left; x < area.right; x += 2) {
      let y = area.bottom;
      for (const layer of layers) {
        const part = meanOver(layer.series, { from: scale.value(x), to: scale.value(x + 2) }) / highest * height || 0;
        context.fillStyle = colour(layer.colour);
        context.fillRect(x, y -= part, 2, part);
      }
    }
    plot.label(layers[0].series ? resource.show(highest) : "n/a", area.left - 10, area.top + 4, "right");
    plot.label("0", area.left - 10, area.bottom - 3, "right");
  });
  tooltip(plot.canvas, (x) => x >= MARGIN.left && [
    h("b", {}, instant(frame.scale.value(x), frame.pixelSeconds)),
    facts(layers.map(({ title, series }) => [title, resource.show(valueAt(series, frame.scale.value(x)))]))]);
  return plot;
}

/** Of the highlighted rank's node, or else the mean of the rows' nodes. */
export class Resources {
  element = h("div", { id: "resources" });
  /** @type {Plot[]} */
  #plots = [];
  #shown = "";
  #keys = state("tracks")?.split(",") ?? USUAL;

  /** @param {Frame} frame @param {AbortSignal} signal @param {(canvas: HTMLElement) => void} adopt */
  constructor(frame, signal, adopt) {
    this.frame = frame;
    this.signal = signal;
    this.adopt = adopt;
  }

  /** @param {Resource[]} shown */
  #chooser(shown) {
    const select = h("select", { id: "tracks", "aria-label": "Add or remove a track" },
      h("option", { value: "" }, "Add or remove a track"),
      RESOURCES.map((entry) => h("option", { value: entry.key }, shown.includes(entry) && "✓ ", entry.title)));
    select.addEventListener("change", () => {
      const keys = shown.map(({ key }) => key), { value } = select;
      this.#keys = keys.includes(value) ? keys.filter((key) => key !== value) : [...keys, value];
      amend({ tracks: this.#keys.join() || "none" });
      this.update();
      document.getElementById("tracks")?.focus();
    });
    return select;
  }

  update() {
    const { frame } = this, own = frame.ranks[frame.rowOf.get(frame.rank) ?? -1];
    const wanted = `${own?.host} ${this.#keys}`;
    if (wanted === this.#shown || !RESOURCES.length) return this.#plots.forEach((plot) => plot.redraw());
    this.#shown = wanted;
    const nodes = nodesOf(own ? [own] : frame.ranks), shown = RESOURCES.filter(({ key }) => this.#keys.includes(key));
    this.#plots = shown.map((resource) => track(frame, resource, layersOf(resource, nodes), this.signal));
    this.#plots.forEach(({ canvas }) => this.adopt(canvas));
    this.element.replaceChildren(
      h("div", { class: "controls" },
        h("b", {}, nodes.length === 1 ? `Node ${nodes[0].host}` : `Mean of ${counted(nodes.length, "node")}`),
        nodes.length > 1 && h("span", { class: "muted small" }, "Click a rank's name for its own node"),
        this.#chooser(shown)),
      ...shown.flatMap(({ key, title }, i) => [
        h("div", { class: "track-title small" }, title,
          key === "cpu" && legend(CPU_PARTS.map((part) => ({ key: part.colour, title: part.title })))),
        this.#plots[i].canvas]));
  }
}
