// For the explorer's tests: a made-up recording, and a page that is driven as a user would.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before } from "node:test";
import { flamefold, inFirefox, launch, scratch, skip } from "./support.js";

export const directory = scratch();
export const ROW = 19;
const MARGIN = 12;

export function random(seed) {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

export function save(name, text) {
  writeFileSync(join(directory, name), text);
  return join(directory, name);
}

// Eight seconds of perf script text. Thread 11 parses for four seconds and then renders, thread 12
// compresses throughout, and thread 11 also has page faults.
export function recording() {
  const next = random(7);
  const pick = (...choices) => choices[Math.floor(next() ** 1.5 * choices.length)];
  let text = "";
  const sample = (thread, tick, period, event, stack) => {
    text += `${thread} ${(100 + tick / 200).toFixed(6)}: ${period} ${event}:\n`;
    for (const name of stack.split(";").reverse()) {
      text += name.startsWith("sys_")
        ? `\tffffffff81000010 ${name} ([kernel.kallsyms])\n`
        : `\t401000 ${name} (/usr/bin/app)\n`;
    }
    text += "\n";
  };
  for (let tick = 0; tick < 1600; tick++) {
    const walk = "walk;".repeat(1 + Math.floor(next() * 3));
    const work =
      tick < 800
        ? pick("parse;lex", `parse;${walk}alloc`, "parse;read;sys_read", "log;format")
        : pick("render;paint", "log;format", `render;${walk}visit;walk;alloc`, "render");
    sample("app 10/11", tick, 5000000, "cpu-clock", `main;${work}`);
    if (tick % 2)
      sample("worker 10/12", tick, 5000000, "cpu-clock", pick("run;deflate", "run;alloc"));
    if (tick % 40 === 0) sample("app 10/11", tick, 1, "page-faults", "main;parse;alloc");
  }
  return save("app.txt", text);
}

export const lines = (text) => text.split("\n").filter(Boolean).sort();
export const weight = (folded) =>
  lines(folded).reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
export const number = (text) => Number(text.replace(/[^\d.]/g, ""));

let browser;
before(async () => (browser = skip ? null : await launch()));
after(() => browser?.close());

let pages = 0;

// Writes a page with these arguments, and returns its URL.
export function pageOf(...args) {
  const path = join(directory, `page-${pages++}.html`);
  flamefold([...args, "-o", path]);
  return `file://${path}`;
}

const WINDOW = { width: 1300, height: 900 };
let sharedTab;

async function newTab(options) {
  const tab = await browser.newPage({
    viewport: WINDOW,
    permissions: ["clipboard-read", "clipboard-write"],
    ...options,
  });
  // Reading a saved file from the page is far quicker than waiting for its download.
  await tab.addInitScript(() => {
    const makeUrl = URL.createObjectURL;
    URL.createObjectURL = (blob) => makeUrl((window.lastSaved = blob));
    const { click } = HTMLAnchorElement.prototype;
    HTMLAnchorElement.prototype.click = function () {
      if (window.reallySave) click.call(this);
    };
  });
  return tab;
}

// Tests without options of their own share a tab. A script error or policy violation fails the test.
export async function open(test, url, options) {
  const page = options ? await newTab(options) : (sharedTab ??= await newTab());
  const driver = new Driver(page);
  await page.mouse.move(0, 0);
  page.removeAllListeners("pageerror").on("pageerror", (error) => driver.errors.push(error.stack));
  page
    .removeAllListeners("request")
    .on("request", (request) => driver.requests.push(request.url()));
  page.removeAllListeners("console").on("console", (message) => {
    if (message.type() === "error") driver.errors.push(message.text());
  });
  test.after(async () => {
    await (options ? page.close() : page.goto("about:blank"));
    assert.deepEqual(driver.errors, []);
  });
  await page.goto(url);
  await driver.idle();
  return driver;
}

class Driver {
  errors = [];
  requests = [];

  constructor(page) {
    this.page = page;
  }

  idle() {
    return this.page.evaluate(async () => {
      while (document.body.ariaBusy !== "false") await new Promise(requestAnimationFrame);
    });
  }

  async text(selector) {
    await this.idle();
    return this.page.textContent(selector);
  }

  async press(...keys) {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await this.idle();
    }
  }

  async click(selector) {
    await this.page.click(selector);
    await this.idle();
  }

  async filter(kind, pattern) {
    await this.page.selectOption("#filter", kind);
    await this.page.fill("#pattern", pattern);
    await this.press("Enter");
    await this.page.focus("#flame");
  }

  // Back or forward within the page.
  async travel(steps) {
    await this.page.evaluate(
      (delta) =>
        new Promise((resolve) => {
          addEventListener("popstate", () => resolve(), { once: true });
          history.go(delta);
        }),
      steps,
    );
    await this.idle();
  }

  async search(pattern) {
    await this.page.fill("#search", pattern);
    await this.idle();
  }

  bounds(selector) {
    return this.page.evaluate(
      (one) => document.querySelector(one).getBoundingClientRect().toJSON(),
      selector,
    );
  }

  // Where the frame at this depth and share of the width is, in a graph that is not scrolled.
  async place(depth, share, inverted = false) {
    await this.idle();
    const { x, y, width, height } = await this.bounds("#boxes");
    const distance = MARGIN / 2 + (depth + 0.5) * ROW;
    return [
      x + MARGIN + share * (width - 2 * MARGIN),
      y + (inverted ? distance : height - distance),
    ];
  }

  async hover(depth, share, inverted) {
    return this.cardAt(await this.place(depth, share, inverted));
  }

  // Chromium holds a real mouse move back until the next frame, which adds up over many boxes.
  async cardAt(point) {
    await this.page.evaluate(([clientX, clientY]) => {
      document
        .elementFromPoint(clientX, clientY)
        .dispatchEvent(new MouseEvent("mousemove", { clientX, clientY }));
    }, point);
    return this.card();
  }

  async zoom(depth, share) {
    await this.page.mouse.click(...(await this.place(depth, share)));
    await this.idle();
  }

  card() {
    return this.page.evaluate(() => {
      const card = document.getElementById("card");
      if (card.hidden) return null;
      const rows = [...card.querySelectorAll("tr")].map((row) =>
        [...row.cells].map((cell) => cell.textContent),
      );
      const facts = Object.fromEntries(rows.map(([label, ...values]) => [label, values]));
      return { name: card.querySelector("strong").textContent, ...facts };
    });
  }

  // The colours of a run of pixels that starts at a point of the window.
  colors(canvas, [x, y], count = 1) {
    return this.page.evaluate(
      ([selector, x, y, count]) => {
        const element = document.querySelector(selector);
        const { left, top } = element.getBoundingClientRect();
        const [column, row] = [x - left, y - top].map((at) => Math.floor(at * devicePixelRatio));
        const { data } = element.getContext("2d").getImageData(column, row, count, 1);
        const hex = (byte) => byte.toString(16).padStart(2, "0");
        return Array.from(
          { length: count },
          (_, i) => `#${[...data.subarray(4 * i, 4 * i + 3)].map(hex).join("")}`,
        );
      },
      [canvas, x, y, count],
    );
  }

  // A point in the heatmap's cells, or on the axis under them.
  async timePoint(share, onAxis) {
    const { x, y, width } = await this.bounds("#heatmap");
    return [x + 60 + share * (width - 72), y + (onAxis ? 95 : 40)];
  }

  async drag(from, to, release = true) {
    await this.page.mouse.move(...(await this.timePoint(from, true)));
    await this.page.mouse.down();
    await this.page.mouse.move(...(await this.timePoint(to, true)));
    if (release) await this.page.mouse.up();
    await this.idle();
  }

  // The flags on show, split into words as a shell would.
  // By default, without those that the page was written with.
  async flags(index, selector = ".flag:not(.given) code") {
    await this.idle();
    const chips = await this.page.locator(selector).allTextContents();
    const words =
      (index === undefined ? chips.join(" ") : chips[index]).match(/'[^']*'|\S+/g) ?? [];
    return words.map((word) => word.replace(/^'|'$/g, ""));
  }

  allFlags() {
    return this.flags(undefined, ".flag code");
  }

  // The lines of a list in the table: a name, then each cell's title.
  async table(selector) {
    await this.idle();
    return this.page.$$eval(`${selector} .line`, (all) =>
      all.map((line) => [...line.children].map((cell) => cell.title)),
    );
  }

  async download(key) {
    // Playwright is not told of Firefox's downloads from a blob.
    if (inFirefox) {
      await this.page.evaluate(() => (window.lastSaved = null));
      await this.press(key);
      const text = await this.page.evaluate(async () => {
        while (!window.lastSaved) await new Promise(requestAnimationFrame);
        return (await window.lastSaved.bytes()).toBase64();
      });
      return Buffer.from(text, "base64");
    }
    await this.page.evaluate(() => (window.reallySave = true));
    const [file] = await Promise.all([this.page.waitForEvent("download"), this.press(key)]);
    return readFileSync(await file.path());
  }

  async folded() {
    await this.idle();
    await this.page.keyboard.press("e");
    return lines(await this.page.evaluate(() => window.lastSaved.text()));
  }

  async clipboard() {
    await this.page.waitForSelector("#toast");
    return this.page.evaluate(() => navigator.clipboard.readText());
  }
}

// The boxes of a picture's first panel.
export function boxesOf(svg) {
  const panel = svg.split('<g class="panel"')[1];
  const span = Number(/data-span="([^"]+)"/.exec(panel)[1]);
  const pattern =
    /<g data-d="(\d+)" data-x="([^"]+)" data-w="([^"]+)"[^>]*><title>([^]*?)<\/title><rect[^>]* fill="(#\w+)"/g;
  return [...panel.matchAll(pattern)].map(([, depth, x, width, title, fill]) => ({
    depth: Number(depth),
    start: x / span,
    width: width / span,
    title: title.replaceAll("&gt;", ">"),
    fill,
  }));
}
