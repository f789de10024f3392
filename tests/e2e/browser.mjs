// Drives one page of Chromium for browser.py: a line of JSON in, [action, ...arguments], and one out.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

/** @type {typeof import("playwright-core")} */
const { chromium } = createRequire(new URL("../../reports/html/", import.meta.url))("playwright-core");

const browser = await chromium.launch({
  executablePath: process.argv[2],
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
});
const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
/** @type {string[]} */
const problems = [];

page.setDefaultTimeout(90_000);
page.on("console", (message) => ["error", "warning"].includes(message.type()) && problems.push(message.text()));
page.on("pageerror", (error) => problems.push(String(error.stack)));
page.on("dialog", (dialog) => {
  problems.push(`dialog: ${dialog.message()}`);
  return dialog.dismiss();
});
page.on("request", (request) => {
  const isOwn = request.url().startsWith(request.isNavigationRequest() ? "file:" : "data:");
  if (!isOwn) problems.push(`request: ${request.url()}`);
});

// Gives the page settled(), which waits until the view that the URL names has been drawn.
await page.addInitScript(() => {
  // A new fragment reaches the page in a later event, unless the page itself amended it.
  let heard = location.hash;
  const replaceState = history.replaceState.bind(history);
  history.replaceState = (...values) => {
    replaceState(...values);
    heard = location.hash;
  };
  addEventListener("hashchange", () => heard = location.hash);
  Reflect.set(window, "settled", async () => {
    const deadline = performance.now() + 90_000;
    do {
      if (performance.now() > deadline) throw new Error("the view is never done");
      await new Promise(requestAnimationFrame);
    } while (heard !== location.hash || !document.querySelector('main[aria-busy="false"]'));
    await new Promise((resolve) => setTimeout(resolve)); // Plots draw at the end of that frame.
  });
});

/** Follows each link of the menu from within the page, which takes a fraction of the time of real clicks. */
const tour = () => page.evaluate(async () => {
  const seen = [];
  for (const { id } of document.querySelectorAll("nav a")) {
    document.getElementById(id)?.click();
    await Reflect.get(window, "settled")();
    const [text, how, markup] = ["body > .content", "main .how", "img, .content script"]
      .map((selector) => document.querySelector(selector)?.textContent ?? null);
    seen.push({ id, view: document.querySelector("main")?.dataset.view, text, how, markup });
  }
  return seen;
});

/**
 * Points are shares of the element's width and height.
 * @param {string} selector
 * @param {number[]} point
 */
async function moveTo(selector, [x, y]) {
  const box = await page.locator(selector).first().boundingBox();
  if (!box) throw new Error(`${selector} is not shown`);
  await page.mouse.move(box.x + x * box.width, box.y + y * box.height);
}

/** @type {Record<string, (...values: any[]) => Promise<unknown>>} These may change the page. */
const actions = {
  goto: (url) => page.goto(url),
  reload: () => page.reload(),
  back: () => page.goBack(),
  forward: () => page.goForward(),
  click: (selector) => page.locator(selector).first().click(),
  fill: (selector, text) => page.fill(selector, text),
  press: (selector, key) => page.locator(selector).first().press(key),
  select: (selector, value) => page.selectOption(selector, value),
  hover: moveTo,
  async drag(selector, from, to) {
    await moveTo(selector, from);
    await page.mouse.down();
    await moveTo(selector, to);
    await page.mouse.up();
  },
  async wheel(selector, point, amount) {
    await moveTo(selector, point);
    await page.mouse.wheel(0, amount);
  },
  /** An open page hears of it some frames later. */
  async scheme(colorScheme) {
    await page.emulateMedia({ colorScheme });
    await page.evaluate(async (wanted) => {
      const { dataset } = document.documentElement, deadline = performance.now() + 10_000;
      while ((dataset.theme ?? wanted) !== wanted && performance.now() < deadline) {
        await new Promise(requestAnimationFrame);
      }
    }, colorScheme);
  },
  screenshot: (path) => page.screenshot({ path, fullPage: true }),
};

/** @type {Record<string, (...values: any[]) => Promise<unknown>>} */
const questions = {
  tour,
  evaluate: (expression) => page.evaluate(expression),
  texts: (selector) => page.locator(selector).allTextContents(),
  attributes: (selector, name) => page.locator(selector).evaluateAll(
    (elements, key) => elements.map((element) => element.getAttribute(key)), name),
  table: (id) => page.locator(`#${id} tbody tr`).evaluateAll((rows) => rows.map((row) => (
    Object.fromEntries([...row.querySelectorAll("td")].map(({ dataset, textContent }) => (
      [dataset.key, dataset.value === undefined || Number.isNaN(+dataset.value) ? textContent : +dataset.value])))))),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...values] = JSON.parse(line);
  let answer = null;
  try {
    if (name in questions) answer = await questions[name](...values);
    else await actions[name](...values).then(() => page.evaluate("settled()"));
  } catch (error) {
    problems.push(String(error));
  }
  console.log(JSON.stringify({ answer, problems: problems.splice(0) }));
}
await browser.close();
