// Times pages in headless Chromium, and prints milliseconds. Quick figures are medians.
//   explorer.js open PAGE                   until the first frame with the graph in it
//   explorer.js redraw PAGE                 zoom, search and scrub, from the event to the graph's
//                                           frame; and for the first two, to the table's
//   explorer.js speedscope DIRECTORY FILE   the same as open, for that speedscope package
//   explorer.js serve DIRECTORY             from starting the server to its heatmap, then to a range
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { launch, program, scratch } from "../../browser/support.js";

const browser = await launch();
const median = (times) => times.sort((a, b) => a - b)[times.length >> 1].toFixed(0);

// In the page: the time at which the first frame in which `ready` holds has been rendered.
function defineTimer() {
  window.renderedOnce = async (ready) => {
    do await new Promise(requestAnimationFrame);
    while (!ready());
    await new Promise((done) => setTimeout(done));
    return performance.now();
  };
  window.idle = () => document.body?.ariaBusy === "false";
}

async function visit(url, ready) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(`(${defineTimer})(); window.opened = renderedOnce(${ready});`);
  await page.goto(url, { timeout: 0 });
  return { page, time: await page.evaluate(() => window.opened) };
}

async function timeOpening(url, ready, runs) {
  const times = [];
  while (times.length < runs) {
    const { page, time } = await visit(url, ready);
    times.push(time);
    await page.close();
  }
  return median(times);
}

async function timeRedraw(page, type, act) {
  await page.evaluate((name) => {
    window.taken = new Promise((done) => {
      const measure = async () => {
        const start = performance.now();
        await window.renderedOnce(() => true);
        done({
          graph: performance.now() - start,
          all: (await window.renderedOnce(window.idle)) - start,
        });
      };
      addEventListener(name, measure, { capture: true, once: true });
    });
  }, type);
  await act();
  return page.evaluate(() => window.taken);
}

async function pressOnHeatmap(page, share) {
  const { x, y, width } = await page.locator("#heatmap").boundingBox();
  const move = (to) => page.mouse.move(x + 60 + to * (width - 72), y + 40);
  await move(share);
  await page.mouse.down();
  return move;
}

async function redraw(path) {
  const { page } = await visit(`file://${resolve(path)}`, "idle");
  const times = { zoom: [], search: [], scrub: [] };
  const graph = await page.locator("#boxes").boundingBox();
  for (let i = 0; i < 9; i++) {
    const click = () =>
      page.mouse.click(graph.x + graph.width * 0.3, graph.y + graph.height - 50 - 19 * i);
    times.zoom.push(await timeRedraw(page, "click", click));
    if (!page.url().includes("zoom=")) throw new Error("the click missed the graph");
    await page.keyboard.press("Escape");
    await page.evaluate(() => window.renderedOnce(window.idle));
  }
  await page.focus("#search");
  for (const letter of "checkExpr") {
    times.search.push(await timeRedraw(page, "input", () => page.keyboard.press(letter)));
  }
  await page.fill("#search", "");
  const move = await pressOnHeatmap(page, 0.02);
  for (let share = 0.1; share < 1; share += 0.08) {
    times.scrub.push(await timeRedraw(page, "pointermove", () => move(share)));
  }
  const withTable = median([...times.zoom, ...times.search].map(({ all }) => all));
  return [
    ...Object.values(times).map((some) => median(some.map(({ graph }) => graph))),
    withTable,
  ].join(" ");
}

// As its own command line does. It sets the title once the profile is shown.
function speedscope(directory, path) {
  const script = join(scratch(), "profile.js");
  writeFileSync(
    script,
    `speedscope.loadFileFromBase64("p.speedscope.json", "${readFileSync(path, "base64")}")`,
  );
  const url = `file://${resolve(directory)}/dist/release/index.html#localProfilePath=${script}`;
  return timeOpening(url, `() => document.title.endsWith(" - speedscope")`, 1);
}

async function serve(directory) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(defineTimer);
  const start = performance.now();
  const server = spawn(program, ["serve", "--listen", "0", directory]);
  try {
    const heatmap = page.waitForResponse(/api\/heatmap/);
    await page.goto(String((await once(server.stdout, "data"))[0]).trim());
    await (await heatmap).finished();
    await page.evaluate(() => window.renderedOnce(window.idle));
    const shown = performance.now() - start;
    await page.waitForSelector("#notice", { state: "hidden", timeout: 0 });
    const exact = performance.now() - start;
    const move = await pressOnHeatmap(page, 0.5);
    await move(0.5 + 1 / 24);
    const range = await timeRedraw(page, "pointerup", () => page.mouse.up());
    return [shown, exact, range.all].map((time) => time.toFixed(0)).join(" ");
  } finally {
    server.kill();
  }
}

const open = (path) =>
  timeOpening(`file://${resolve(path)}`, `() => performance.getEntriesByName("drawn").length`, 5);
const [command, ...args] = process.argv.slice(2);
try {
  console.log(await { open, redraw, speedscope, serve }[command](...args));
} finally {
  await browser.close();
}
