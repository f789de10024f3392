// trace_readers.mjs CHROMIUM FILE...: prints, as JSON, what other people's readers make of exports.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename } from "node:path";

const tools = new URL("../../reports/html/node_modules/", import.meta.url);
/** @type {typeof import("playwright-core")} */
const { chromium } = createRequire(tools)("playwright-core");
const [executablePath, ...files] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath,
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
});

/**
 * Opens the file in speedscope's page, and takes what its Export button saves.
 * @param {string} file
 */
async function speedscope(file) {
  const page = await browser.newPage({ offline: true });
  /** @type {string[]} */
  const warnings = [];

  page.setDefaultTimeout(90_000);
  page.on("console", (message) => {
    if (/Tried to|still open|Failed to/.test(message.text())) warnings.push(message.text());
  });
  await page.goto(new URL("speedscope/dist/release/index.html", tools).href);
  await page.locator("input[type=file]").setInputFiles(file);
  await page.waitForFunction((name) => document.title.startsWith(name), basename(file));
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText(/Export$/).click()]);
  const saved = JSON.parse(readFileSync(await download.path(), "utf8"));
  await page.close();
  return { ...saved, warnings };
}

/**
 * The pairs of events that the trace engine of Chrome's DevTools joins by arrows.
 * @param {string} file
 */
async function flows(file) {
  const handler = await import(new URL("@paulirish/trace_engine/models/trace/handlers/FlowsHandler.js", tools).href);

  handler.reset();
  for (const event of JSON.parse(readFileSync(file, "utf8")).traceEvents) handler.handleEvent(event);
  await handler.finalize();
  return handler.data().flows;
}

const results = [];
for (const file of files) {
  results.push({ ...await speedscope(file), flows: file.endsWith(".json") ? await flows(file) : [] });
}
console.log(JSON.stringify(results));
await browser.close();
