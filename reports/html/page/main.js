// The shell: the list of views, the bar that narrows them, and the view that the URL names.
import { hasBlock } from "page/data/blocks.js";
import { onChange, state, href } from "page/state.js";
import { button, h, notice } from "page/ui/dom.js";
import { VIEWS } from "page/views.js";

/** @typedef {import("page/views.js").Entry} Entry */

const views = VIEWS.filter((entry) => hasBlock(entry.needs));
const nav = h("nav", { "aria-label": "Views" });
const top = h("div", { class: "top" });
const main = h("main", { tabindex: -1, "aria-busy": "true" });
let showing = new AbortController();

/** @param {Entry} current */
function drawNav(current) {
  const focused = document.activeElement ?? document.body;
  nav.replaceChildren(...[...new Set(views.map((entry) => entry.section))].flatMap((section) => [
    h("p", {}, section),
    ...views.filter((entry) => entry.section === section).map((entry) => h("a", {
      id: `view-${entry.id}`,
      href: href({ view: entry.id }),
      "aria-current": entry === current && "page",
    }, entry.title)),
  ]));
  if (!focused.isConnected) document.getElementById(focused.id)?.focus();
}

function currentView() {
  const name = state("view") ?? document.body.dataset.view ?? "";
  return views.find((entry) => entry.id === name || entry.also?.includes(name)) ?? views[0];
}

async function show() {
  showing.abort();
  const { signal } = showing = new AbortController();
  const entry = currentView();
  const root = h("div", { class: `view view-${entry.id}` });
  main.setAttribute("aria-busy", "true");
  try {
    const { view } = await import(`page/views/${entry.id}.js`);
    root.append(h("h1", {}, entry.title), h("p", { class: "how" }, view.how));
    await view.render(root, signal);
  } catch (error) {
    root.append(notice(`This view could not be drawn: ${String(error)}`));
    console.error(error);
  }
  if (signal.aborted) return;
  const focused = document.activeElement ?? document.body;
  if (main.dataset.view !== entry.id) scrollTo(0, 0);
  main.replaceChildren(root);
  main.dataset.view = entry.id;
  if (!focused.isConnected) (document.getElementById(focused.id) ?? main).focus({ preventScroll: true });
  root.querySelector("[data-reveal]")?.scrollIntoView({ block: "center" });
  main.setAttribute("aria-busy", "false");
}

function themeButton() {
  const html = document.documentElement;
  const dark = matchMedia("(prefers-color-scheme: dark)");
  const control = h("button", { id: "theme", class: "quiet" });
  /** @param {boolean} isDark */
  const use = (isDark) => {
    html.dataset.theme = isDark ? "dark" : "light";
    control.textContent = isDark ? "Light colours" : "Dark colours";
  };
  /** @param {boolean} isDark */
  const change = (isDark) => {
    use(isDark);
    dispatchEvent(new HashChangeEvent("hashchange"));
  };
  use(dark.matches);
  dark.addEventListener("change", () => change(dark.matches));
  control.addEventListener("click", () => change(html.dataset.theme !== "dark"));
  return control;
}

document.body.prepend(
  button("skip", "Skip the menu", () => main.focus()),
  h("aside", {}, h("div", { class: "brand" }, "ptsample"), nav, themeButton()),
  h("div", { class: "content" }, top, main),
);
if (hasBlock("run")) {
  const { masthead, scopeBar } = await import("page/ui/scope_bar.js");
  top.before(masthead());
  top.append(scopeBar());
}
addEventListener("hashchange", show);
onChange(() => drawNav(currentView()));
drawNav(currentView());
await show();
