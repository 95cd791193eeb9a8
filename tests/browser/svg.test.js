// The SVG as a person uses it in Chromium.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { flamefold, inFirefox, launch, scratch, skip } from "./support.js";

const APP = "main;parse;lex 30\nmain;parse;parse;Lex 10\nmain;eval;sys_read_[k] 15\nmain;zip 45\n";
const LONG_NAMES = [
  "java/util/TimSort.mergeAt_[j]",
  "std::vector<std::pair<int, int> >::push_back(int const&)",
  "JS:*checkExpression /src/lib/tsc.js:12:3",
  "JS:* /src/lib/tsc.js:12:3",
  "net/http.(*conn).serve.func1",
  "<a::Vec<T> as b::Drop>::drop::h0123456789abcdef",
  "WWWWMMMM_WWWW@@@@%%%%.isra.0",
  "std::ostream::operator<<(int)",
];
const LABELS = [2, 3, 5, 8, 13, 21]
  .map((weight) => `w${weight};${LONG_NAMES.join(";")} ${weight}\n`)
  .join("");

describe("the SVG in a browser", { skip }, () => {
  const directory = scratch();
  let browser;
  let page;
  const errors = [];
  const pages = new Map();
  let files = 0;

  before(async () => (browser = await launch()));
  after(() => browser.close());
  afterEach(() => assert.deepEqual(errors.splice(0), []));

  function draw(input, args = []) {
    const path = join(directory, `${files++}.svg`);
    flamefold(["render", ...args, "-o", path], input);
    return pathToFileURL(path).href;
  }

  // Opening a page costs more than most tests do, so they share one.
  async function open(url, { javaScriptEnabled = true } = {}) {
    if (!pages.has(javaScriptEnabled)) {
      const fresh = await browser.newPage({ javaScriptEnabled });
      fresh.on("pageerror", (error) => errors.push(error.message));
      pages.set(javaScriptEnabled, fresh);
    }
    page = pages.get(javaScriptEnabled);
    await page.setViewportSize({ width: 1032, height: 600 });
    // Playwright cannot turn Firefox's scripts off.
    if (inFirefox && !javaScriptEnabled) {
      const path = join(directory, `${files++}.svg`);
      writeFileSync(path, readFileSync(new URL(url), "utf8").replace(/<script[^]*<\/script>/, ""));
      url = pathToFileURL(path).href;
    }
    await page.goto(url);
  }

  const box = (name) =>
    page.locator("[data-d]").filter({ has: page.locator(`text="${name}"`) }).first();
  const widthOf = async (name) => (await box(name).locator("rect").first().boundingBox()).width;
  const labels = () => page.locator(".panel text:visible").allTextContents();
  const matched = () => page.locator("output").textContent();
  const tip = async () => (await page.locator(".tip > b, .tip dt, .tip dd").allTextContents()).join("|");
  const near = (actual, expected) =>
    assert.ok(Math.abs(actual - expected) <= 2.5, `${actual} is not about ${expected}`);

  const frames = (prefix, count) => Array.from({ length: count }, (_, i) => prefix + i).join(";");
  const pageHeight = () => page.evaluate(() => Number(document.documentElement.getAttribute("height")));

  test("a search finds what was cut, and a zoom brings it back", async () => {
    await open(draw(`main;work 990\nmain;${frames("deep", 60)} 10\n`));
    const height = await pageHeight();
    await page.locator("input").fill("deep59");
    assert.equal(await matched(), "Matched 1.00%");
    assert.match(await page.locator(".cuts.matched").getAttribute("d"), /^M/);
    assert.ok(!(await labels()).includes("deep59"));
    await page.locator('[data-d="2"] rect').first().click();
    assert.ok((await labels()).includes("deep59"));
    const top = await box("deep59").evaluate((element) => element.getBoundingClientRect().top + scrollY);
    assert.ok(top > 60 && (await pageHeight()) > 62 * 18, `the top frame is at ${top}`);
    await page.keyboard.press("Escape");
    assert.equal(await pageHeight(), height);
    assert.ok(!(await labels()).includes("deep59"));
  });

  test("a click opens a band, and a search colours one that hides a match", async () => {
    await open(draw(`app;${frames("boot", 100)};run;a 1\napp;${frames("boot", 100)};run;b 1\n`));
    assert.ok(!(await labels()).includes("boot5"));
    await page.locator("input").fill("boot5$");
    assert.equal(await page.locator(".band.match").count(), 1);
    const band = await page.$eval(".band", (element) => element.getBoundingClientRect().toJSON());
    await page.mouse.click(band.x + band.width / 2, band.y + band.height / 2);
    assert.equal((await labels()).filter((label) => label.startsWith("boot")).length, 100);
    assert.equal(await page.locator(".band:visible").count(), 0);
  });

  test("a click on a brief thread opens its stacks", async () => {
    const sample = (_, i) =>
      `cc ${i + 1} ${(5 + i / 100).toFixed(3)}: 10000000 cpu-clock:\n\t1 lex${i}+0x1 (/bin/cc)\n\n`;
    await open(draw(Array.from({ length: 40 }, sample).join(""), ["--flamechart"]));
    assert.deepEqual(await labels(), []);
    await page.locator('.panel:has(title:text-matches("^lex11 ")) rect').first().click();
    assert.deepEqual(await labels(), ["lex11"]);
    assert.deepEqual(await page.locator(".extras text:visible").allTextContents(), ["cc 12 \u00b7 10 ms"]);
  });

  test("fills the window, also after a resize, unless --width fixes it", async () => {
    await open(draw(APP));
    near(await widthOf("main"), 1000);
    await page.setViewportSize({ width: 1532, height: 600 });
    await page.waitForFunction(() => document.querySelector(".panel rect").getBBox().width > 1400);
    near(await widthOf("zip"), 675);
    await page.goto(draw(APP, ["--width", "432"]));
    near(await widthOf("main"), 400);
  });

  test("keeps the header's texts apart in a narrow window", async () => {
    await open(draw(APP, ["--countname", "samples of a kind that takes long to name"]));
    await page.setViewportSize({ width: 400, height: 600 });
    await page.reload();
    const total = await page.locator(".header > .left").last().boundingBox();
    const legend = await page.locator(".header > .right").first().boundingBox();
    assert.ok(total.x + total.width < legend.x);
  });

  test("keeps a diff's header legible behind long paths, in a narrow window", async () => {
    const deep = join(directory, "pipeline-123456789/artifacts/linux-x86_64-release-with-debug-info".repeat(3));
    mkdirSync(deep, { recursive: true });
    const sides = [100, 200].map((count) => {
      writeFileSync(join(deep, `${count}.folded`), `main ${count}\n`);
      return join(deep, `${count}.folded`);
    });
    flamefold(["diff", ...sides, "-o", join(directory, "long.svg")]);
    await open(pathToFileURL(join(directory, "long.svg")).href);
    await page.setViewportSize({ width: 420, height: 800 });
    await page.reload();
    const lines = await page.$$eval(".header > text.left[x='0']", (all) =>
      all.map((line) => [line.firstChild?.data, line.getCTM().a, line.getBoundingClientRect().right]),
    );
    for (const [text, scale, right] of lines) assert.ok(scale * 12 > 9.9 && right <= 420, text);
    assert.match(lines.join(), /Before: 100\.folded.*Overall: \+100/);
  });

  test("a search takes (?i), and does not call frames absent that are too narrow to draw", async () => {
    await open(draw(`main;Work 9000\n${Array.from({ length: 2000 }, (_, i) => `main;tiny${i} 0.5\n`).join("")}`));
    await page.locator("input").fill("tiny");
    assert.equal(await matched(), "Matched none drawn; 10.00% is too narrow to search");
    await page.getByRole("button", { name: "Aa" }).click();
    await page.locator("input").fill("(?i)wORK");
    assert.equal(await matched(), "Matched at least 90.00%");
    await page.locator("input").fill("main");
    assert.equal(await matched(), "Matched 100%");
  });

  test("zooms on a click, gives shares of the zoom, and resets", async () => {
    await open(draw(APP, ["--nametype", "Function:"]));
    await box("lex").hover();
    assert.equal(await tip(), "Function: lex|Total|30 samples, 30.00%|Self|30 samples, 30.00%");
    await box("parse").click();
    assert.deepEqual(await labels(), ["all", "main", "parse", "lex", "parse", "Lex"]);
    near(await widthOf("parse"), 1000);
    near(await widthOf("lex"), 750);
    await box("lex").hover();
    assert.match(await tip(), /Of zoom\|75\.00%, self 75\.00%/);
    await page.getByRole("button", { name: "Reset" }).click();
    near(await widthOf("zip"), 450);
  });

  test("searches by regex, and counts nested matches once", async () => {
    await open(draw(APP));
    await page.keyboard.press("/");
    await page.keyboard.type("^(parse|lex|sys_read)$");
    assert.equal(await matched(), "Matched 55.00%");
    assert.equal(await page.locator(".match").count(), 5);
    const fill = (name) => box(name).locator("rect").evaluate((rect) => getComputedStyle(rect).fill);
    assert.equal(await fill("lex"), await fill("sys_read"));
    assert.notEqual(await fill("lex"), await fill("zip"));
    await page.locator("input").fill("lex");
    assert.equal(await matched(), "Matched 40.00%");
    await page.getByTitle("Match case").click();
    assert.equal(await matched(), "Matched 30.00%");
    await box("parse").click();
    assert.equal(await matched(), "Matched 75.00% of zoom");
    await page.locator("input").fill("(");
    assert.equal(await matched(), "Not a valid regex");
    await page.keyboard.press("Escape");
    assert.equal(await page.locator(".match").count(), 0);
    near(await widthOf("zip"), 450);
  });

  test("keeps the view in the URL, and Back undoes a zoom", async () => {
    await open(draw(APP));
    await page.locator("input").fill("^l.x&?");
    await box("parse").click();
    const url = page.url();
    await page.goBack();
    await box("zip").waitFor();
    await page.goto("about:blank");
    await page.goto(url);
    near(await widthOf("parse"), 1000);
    assert.equal(await page.locator("input").evaluate((input) => input.value), "^l.x&?");
    assert.equal(await matched(), "Matched 100% of zoom");
  });

  test("shows markup in a name as text", async () => {
    const name = '<img src=x onerror="throw 1"/>]]></script>';
    await open(draw(`main;${name} 1\n`));
    await page.locator('[data-d="2"]').hover();
    assert.equal(await page.locator(".tip b").textContent(), name);
    assert.equal(await page.locator("img").count(), 0);
  });

  test("keeps labels inside their boxes, with and without scripts", async () => {
    const overflowing = () =>
      [...document.querySelectorAll(".panel text")]
        .map((text) => [text.textContent, text.getBBox(), text.previousSibling.getBBox()])
        .filter(([, text, rect]) => text.x + text.width > rect.x + rect.width)
        .map(([label]) => label);
    for (const javaScriptEnabled of [false, true]) {
      for (const args of [[], ["--fonttype", "DejaVu Sans"], ["--fonttype", "monospace"]]) {
        await open(draw(LABELS, args), { javaScriptEnabled });
        assert.ok((await labels()).length > 40);
        assert.deepEqual(await page.evaluate(overflowing), []);
      }
      assert.equal(await page.locator("input").count(), Number(javaScriptEnabled));
    }
  });

  test("shortens labels as the picture without scripts does", async () => {
    const url = draw(LABELS, ["--width", "900", "--fontwidth", "1.03", "--fontsize", "7"]);
    await open(url, { javaScriptEnabled: false });
    const drawn = await labels();
    assert.ok(drawn.includes("TimSort.mergeAt"));
    await open(url);
    assert.deepEqual(await labels(), drawn);
  });

  test("opens a tall graph at its root, under a header that stays", async () => {
    await open(draw(`${Array.from({ length: 100 }, (_, i) => `f${i}`).join(";")} 1\n`));
    await page.waitForFunction(() => scrollY && document.querySelector("input").getBoundingClientRect().y > 0);
    const { y } = await box("all").boundingBox();
    assert.ok(y > 500 && y < 600, `the root is at ${y}`);
    assert.ok((await page.locator("input").boundingBox()).y < 40);
  });

  test("zooms all threads of a flame chart along the time axis", async () => {
    const sample = (tid, time, leaf) => `app ${tid} ${time}: 100000000 cpu-clock:\n\t1 ${leaf} (/app)\n\n`;
    const samples = [[1, "1.0", "one"], [2, "1.05", "two"], [1, "1.9", "late"]];
    await open(draw(samples.map((parts) => sample(...parts)).join(""), ["--flamechart"]));
    near(await widthOf("two"), 100);
    await box("one").click();
    near(await widthOf("one"), 1000);
    near(await widthOf("two"), 500);
    assert.ok(!(await labels()).includes("late"));
    const ticks = await page.locator(".time text").allTextContents();
    assert.deepEqual(ticks.slice(0, 3), ["0 ms", "10 ms", "20 ms"]);
  });

  test("zooms the panels of a diff together", async () => {
    const diff = "main;parse;lex 20 40\nmain;zip 80 60\n";
    await open(draw(diff, ["--layout", "side-by-side"]));
    await box("parse").click();
    const rects = page.locator('[data-d="3"] > rect:first-of-type');
    const [earlier, later] = await rects.evaluateAll((all) => all.map((rect) => rect.getBBox().width));
    assert.ok(later > 450);
    near(earlier, later / 2);
    assert.ok(!(await labels()).includes("zip"));
  });

  test("works as an image and as an object in a page", async () => {
    const url = draw(APP);
    const path = join(directory, "page.html");
    writeFileSync(path, `<img src="${url}"><object data="${url}" width="832"></object>`);
    await open(pathToFileURL(path).href);
    assert.equal(await page.locator("img").evaluate((image) => image.naturalWidth), 1200);
    near((await page.frames()[1].locator(".panel rect").first().boundingBox()).width, 800);
  });
});
