// Undo, search, the table, the keyboard and small windows.
import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { directory, open, pageOf, recording, save } from "./explorer.js";
import { skip } from "./support.js";

const url = pageOf("render", recording());
const focused = (page) => page.page.evaluate(() => document.activeElement.id);

const LONG_PATH = "builds/pipeline-123456789/artifacts/linux-x86_64-release-with-debug-info/nightly-benchmarks";
const sides = Object.entries({
  base: "main;hot 1000\nmain;gone 400\nmain;flicker 7\n",
  head: "main;hot 2000\nmain;flicker 1\nmain;stray 2\n",
}).map(([side, text]) => {
  mkdirSync(join(directory, LONG_PATH, side), { recursive: true });
  return save(join(LONG_PATH, side, "cpu.folded"), text);
});
const diff = pageOf("diff", ...sides);

describe("undo", { skip }, () => {
  test("after Back takes a filter away, and never brings one back", async (t) => {
    const page = await open(t, url);
    for (const pattern of ["lex", "log", "paint"]) await page.filter("exclude", pattern);
    await page.travel(-1);
    await page.travel(-1);
    await page.press("u");
    assert.deepEqual(await page.flags(), []);
    assert.ok(await page.page.isHidden("#undo"));
  });

  test("works by the key that an empty graph offers", async (t) => {
    const page = await open(t, url);
    await page.page.fill("#pattern", "nothing");
    await page.press("Enter");
    assert.match(await page.text("#empty"), /press u/);
    await page.press("u");
    assert.deepEqual([await page.flags(), await page.page.inputValue("#pattern")], [[], ""]);
  });
});

describe("the table and the search", { skip }, () => {
  test("a table that was scrolled down shows what a search or a filter leaves", async (t) => {
    const many = Array.from({ length: 500 }, (_, i) => `f${i} ${i + 1}\n`).join("");
    const page = await open(t, pageOf("render", save("many.folded", many)));
    // The next frame would mend an empty table, so every state of it is looked at.
    await page.page.$eval("#lines", (lines) => {
      new MutationObserver(() => (window.wasEmpty ||= !lines.children.length)).observe(lines, { childList: true });
    });
    for (const narrow of [() => page.search("^f7$"), () => page.filter("include", "^f7$")]) {
      await page.search("");
      await page.page.$eval("#functions", (list) => (list.scrollTop = 9000));
      await page.page.waitForSelector('#lines [title="f150"]');
      await narrow();
      assert.deepEqual((await page.table("#lines")).map(([name]) => name), ["f7"]);
      assert.equal((await page.bounds("#lines .line")).y, (await page.bounds("#functions")).y);
    }
    assert.equal(await page.page.evaluate(() => window.wasEmpty), false);
  });

  test("a search in a diff reaches a removed function", async (t) => {
    const page = await open(t, diff);
    await page.search("gone");
    await page.press("Enter", "Escape");
    assert.equal(await page.text("#matched"), "1 of 1 · 28.43% → 0%");
    assert.deepEqual(await page.folded(), ["main;gone 400 0"]);
  });

  test("a diff's table calls noise noise, and lists it last", async (t) => {
    const page = await open(t, `${diff}#order=total`);
    const notes = await page.page.$$eval("#lines .line", (all) =>
      all.map((line) => `${line.firstChild.title} ${line.lastChild.lastChild.textContent}`),
    );
    assert.deepEqual(notes, ["hot +100%", "main +42.36%", "gone removed", "flicker noise", "stray noise"]);
  });

  test("a saved picture names its zoom, filters and search", async (t) => {
    const page = await open(t, `${pageOf("render", save("zoom.folded", "a;x 30\nb 10\nc 60\n"), "-X", "c")}#hide=y&search=x`);
    await page.zoom(1, 0.3);
    await page.page.evaluate(() => {
      const { prototype } = CanvasRenderingContext2D;
      const { fillText } = prototype;
      window.written = [];
      prototype.fillText = function (text, ...rest) {
        if (!this.canvas.isConnected) window.written.push(text);
        fillText.call(this, text, ...rest);
      };
    });
    await page.press("p");
    const written = (await page.page.evaluate(() => window.written)).join("\n");
    assert.match(written, /^Zoomed to a: 30 samples, 75\.00%\nWithout the zoom: .*40 samples/m);
    assert.match(written, /^Filters: -X c --hide y\nMatching “x”: 75\.00%/m);
  });
});

describe("a phone's window", { skip }, () => {
  const phone = { viewport: { width: 420, height: 800 } };

  test("keeps callers and callees off the footer", async (t) => {
    const wide = Array.from({ length: 30 }, (_, i) => `caller${i};hub;callee${i} 1\n`).join("");
    const page = await open(t, `${pageOf("render", save("hub.folded", wide))}#table=1&selected=hub&hide=x`, phone);
    const footer = await page.bounds("footer");
    assert.ok((await page.bounds("#neighbours")).bottom <= footer.top + 1);
    await page.click('#callees [title="callee9"]');
    assert.equal(await page.text("#chosen"), "callee9");
  });

  test("keeps the table while the keyboard moves through it", async (t) => {
    const page = await open(t, pageOf("render", save("three.folded", "a 3\nb 2\nc 1\n")), phone);
    await page.press("g", "ArrowDown", "ArrowDown");
    assert.equal(await page.text("#chosen"), "b");
    assert.ok(await page.page.isVisible("#functions"));
  });

  test("a diff's heading starts with its result, and shortens paths", async (t) => {
    const page = await open(t, diff, phone);
    assert.match(await page.text("#summary"), /^\+42\.36%: 1,407 samples → 2,003 samples.* base\/cpu\.folded → head\/cpu\.folded$/);
  });
});

describe("the keyboard", { skip }, () => {
  test("reaches the table in two tabs, or by one key", async (t) => {
    const page = await open(t, url, {});
    await page.press("Tab", "Tab", "Enter");
    assert.equal(await focused(page), "functions");
    await page.press("g");
    assert.equal(await focused(page), "flame");
    await page.press("t", "g", "ArrowDown");
    assert.equal(await page.page.locator("#lines [aria-selected=true]").count(), 1);
  });

  test("shows the graph's focus, and takes its card along when it leaves", async (t) => {
    const page = await open(t, url, {});
    await page.press("Tab", "Enter", "ArrowUp");
    assert.equal(await page.page.$eval("#flame", (flame) => getComputedStyle(flame).outlineStyle), "solid");
    assert.equal((await page.card()).name, "all");
    await page.press("g", "ArrowDown");
    assert.equal(await page.card(), null);
  });
});
