// The sandwich view, and the Source and Hosts panels.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { boxesOf, directory, lines, number, open, pageOf, random, recording, save, weight } from "./explorer.js";
import { annotated, costlyLines } from "./panels.js";
import { flamefold, skip } from "./support.js";

// The card of the box this many rows under the top, at a share of the width.
const cardOf = (page, row, share) => page.hover(row, share, true);

describe("the explorer's sandwich", { skip }, () => {
  test("has the boxes of the picture, and follows filters, clicks and Back", async (t) => {
    const file = recording();
    const page = await open(t, `${pageOf("render", file)}#selected=walk`);
    await page.click("#to-sandwich");
    for (const flags of [[], ["-X", "parse"]]) {
      if (flags.length) await page.filter("exclude", flags[1]);
      const svg = flamefold(["render", file, "--view", "sandwich", "--focus", "^walk$", ...flags]);
      const [, callees, callers] = svg.split(/(?=<g class="panel")/).map((part, at) => at && boxesOf(part));
      const middle = Math.max(...callers.map(({ depth }) => depth)) + 1;
      const rows = [
        ...callers.map((box) => [middle - 1 - box.depth, box]),
        ...callees.map((box) => [middle + 1 + box.depth, box]),
      ];
      assert.ok(rows.length > 8);
      for (const [row, { start, width, title }] of rows) {
        const card = await cardOf(page, row, start + width / 2);
        assert.ok(title.startsWith(`${card.name} (${card.Total.join(", ")})`), `${title} ${card.Total}`);
        assert.equal("Self" in card, row >= middle - 1);
      }
    }
    await page.page.mouse.click(...(await page.place(1, 0.5, true)));
    assert.equal(await page.text("#chosen"), "main");
    await page.travel(-1);
    assert.equal(await page.text("#chosen"), "walk");
    await page.press("m");
    assert.equal(await page.text("#title"), "Flame Graph");
  });

  test("opens on the hottest function, and shows a diff", async (t) => {
    const before = save("before.folded", "a;f;x 1000\nb;f;y 1000\nc 10\n");
    const after = save("after.folded", "a;f;x 1000\nb;f;y 3000\nc 10\n");
    const page = await open(t, pageOf("diff", before, after));
    await page.press("m");
    assert.equal(await page.text("#chosen"), "y");
    await page.page.mouse.click(...(await page.place(1, 0.5, true)));
    const card = await cardOf(page, 0, 0.9);
    assert.deepEqual([card.name, card.Before[0], card.After[0]], ["b", "1,000", "3,000"]);
  });
});

describe("the explorer's source", { skip }, () => {
  test("is in a page written with --source, as text, and only from source files", async (t) => {
    const page = await open(t, pageOf("render", annotated(), "--source", "--source-dir", directory));
    await page.click("#show-source");
    assert.deepEqual(await costlyLines(page), ["20: 30", "21: 50"]);
    assert.match(await page.text("#listing"), /<b>text 21<\/b>/);
    assert.equal(await page.text("#source-note"), "");
    await page.filter("exclude", "^other$");
    assert.match(await page.text("#source-note"), /whole profile/);
    await page.click('#lines .line:has-text("main")');
    await page.click('#listing [data-callee="leak"]');
    assert.match(await page.text("#listing"), /does not look like a source file/);
    assert.doesNotMatch(await page.text("#listing"), /text 3/);
  });

  test("is in no other page", async (t) => {
    const page = await open(t, pageOf("render", annotated(), "--source-dir", directory));
    assert.equal(await page.page.isVisible("#show-source"), false);
    await page.press("a");
    assert.match(await page.text("#toast"), /--source/);
  });
});

describe("the explorer's hosts", { skip }, () => {
  test("are ranked as by outliers, and a click compares one with the rest", async (t) => {
    const next = random(3);
    const hosts = Array.from({ length: 8 }, (_, at) => {
      const costs = { parse: 3000, draw: 4000, "log;regex": at === 4 ? 3000 : 200 };
      const text = Object.entries(costs)
        .map(([stack, cost]) => `main;${stack} ${Math.round(cost * (0.97 + 0.06 * next()))}\n`)
        .join("");
      const path = save(`web${at}.pb.gz`, "");
      flamefold(["convert", "--set-label", `host=web${at}`, "-o", path], text);
      return path;
    });
    const page = await open(t, pageOf("merge", ...hosts));
    await page.click("#show-hosts");
    assert.equal(await page.text("#hosts-name"), "1 of 8 hosts stands out");
    const [value, , share, rest, name] = await page.page.locator("#ranking .line:first-child > *").allTextContents();
    const report = lines(flamefold(["outliers", "--by", "host", ...hosts]));
    assert.ok(report.some((line) => [value, share, rest.slice(5), name].every((part) => line.includes(part))));
    assert.equal(value, "web4");

    await page.click("#ranking .line");
    assert.match(await page.text("#summary"), /^host=web4 .* against the 7 others/);
    const sides = [];
    for (const side of [0, 1]) sides.push(flamefold(["fold", ...hosts, ...(await page.flags(side))]));
    const card = await page.hover(2, 0.55);
    const cost = (side) => weight(lines(side).filter((line) => line.includes("regex")).join("\n"));
    assert.equal(card.name, "log");
    assert.equal(number(card.After[0]), cost(sides[1]));
    const usual = (cost(sides[0]) / weight(sides[0])) * weight(sides[1]);
    assert.ok(Math.abs(number(card.Before[0]) - usual) < 3, `${card.Before} ${usual}`);
    assert.equal(card.Confidence[0], ">99.9%");

    await page.click('#ranking [data-label="host=web1"]');
    assert.equal((await page.hover(2, 0.1)).Confidence[0], "within noise");
    await page.press("u", "u");
    assert.equal(await page.text("#title"), "Flame Graph");
  });
});
