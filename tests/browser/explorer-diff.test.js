// The page judges changes with its own copy of the statistics. These tests hold it to the picture.
import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import {
  ROW,
  boxesOf,
  directory,
  lines,
  open,
  pageOf,
  random,
  recording,
  save,
} from "./explorer.js";
import { flamefold, skip } from "./support.js";

const next = random(11);
let files = 0;

// Forty functions whose growth runs through every step of the scale and the edge of significance.
function run(grown, { scale = 1, noise = 0 } = {}) {
  const stacks = Array.from({ length: 40 }, (_, i) => {
    const count = 200 * (grown ? 1.045 ** (i - 20) : 1) * (1 + noise * (next() - 0.5));
    return `main;group${i % 3};f${i} ${Math.round(count) * scale}\n`;
  });
  return save(
    `run${files++}`,
    `${stacks.join("")}main;${grown ? "added" : "dropped;inner"} ${150 * scale}\n`,
  );
}

// Each box's confidence and colour in the page and in the picture. Returns the confidences.
async function assertSameAsPicture(page, args) {
  const boxes = boxesOf(flamefold(["diff", ...args, "--to", "svg"])).filter(
    ({ width }) => width > 0.009,
  );
  const [left, rootY] = await page.place(0, 0);
  const across = (await page.place(0, 1))[0] - left;
  const root = await page.colors("#boxes", [left, rootY - 7], across + 4);
  const kept = (root.indexOf("#000000", 5) + 1) / across;
  const confidences = new Set();
  for (const box of boxes) {
    const [x, y] = [left + (box.start + box.width / 2) * kept * across, rootY - box.depth * ROW];
    const card = await page.cardAt([x, y]);
    const [, name, confidence = ""] =
      /^(\S+) \(.*?(?:, (?:confidence )?(within noise|>?[\d.]+%))?\)\n/.exec(box.title);
    assert.deepEqual([card.name, card.Confidence[0].replace("unknown", "")], [name, confidence]);
    const colors = await page.colors("#boxes", [x - 2, y - 6], 4);
    assert.ok(colors.includes(box.fill), `${name}: ${colors} lacks ${box.fill}`);
    confidences.add(confidence);
  }
  assert.ok(boxes.length > 8);
  return confidences;
}

describe("a diff", { skip }, () => {
  const pair = [run(false), run(true)];
  const runs = (options) =>
    ["--before", "--after"].flatMap((side) =>
      [1, 2, 3].flatMap(() => [side, run(side === "--after", options)]),
    );
  const cases = {
    "one run a side": [...pair, "--confidence", "60"],
    "normalised, by self cost, negated": [...pair, "-n", "--delta", "self", "--negate"],
    "several runs with a period": [...runs({ noise: 0.4, scale: 250000 }), "--confidence", "60"],
    "several runs of unknown counts": [
      ...runs({ noise: 0.2 }),
      "--counts",
      "weights",
      "--confidence",
      "60",
    ],
  };
  for (const [name, args] of Object.entries(cases)) {
    test(`has the picture's verdicts and colours: ${name}`, async (t) => {
      const confidences = await assertSameAsPicture(
        await open(t, `${pageOf("diff", ...args)}#table=0`),
        args,
      );
      assert.ok(confidences.has("within noise") && confidences.has(">99.9%"));
      if (args.includes("60"))
        assert.ok(confidences.size > 3, "no confidence near the limit was compared");
    });
  }

  test("claims nothing where counts are unknown", async (t) => {
    const args = [...pair, "--counts", "weights"];
    const page = await open(t, `${pageOf("diff", ...args)}#table=0`);
    assert.deepEqual([...(await assertSameAsPicture(page, args))], [""]);
    assert.match(await page.text("#summary"), /may be noise/);
  });

  test("draws removed code, has a legend, and takes filters", async (t) => {
    const page = await open(t, pageOf("diff", ...pair));
    const gone = await page.hover(3, 0.995);
    assert.deepEqual([gone.name, gone.Change[0]], ["inner", "−150 (removed)"]);
    assert.match(await page.text("#legend"), /Total cost.*within noise.*new.*removed/);
    await page.filter("exclude", "group1");
    assert.deepEqual(await page.folded(), lines(flamefold(["diff", ...pair, "-X", "group1"])));
    assert.deepEqual(
      (await page.table("#lines")).find(([name]) => name === "added"),
      ["added", "0 → 150", "0 → 150"],
    );
  });

  test("of two time ranges is the diff of what their flags select", async (t) => {
    const input = recording();
    const page = await open(t, pageOf("render", input));
    await page.drag(0.01, 0.55);
    await page.click("#compare");
    await page.drag(0.65, 0.98);
    const sides = [];
    for (const side of [0, 1]) {
      sides.push(join(directory, `side${side}.pb.gz`));
      flamefold(["convert", input, ...(await page.flags(side)), "-o", sides[side]]);
    }
    await page.click("#normalize");
    assert.ok((await assertSameAsPicture(page, [...sides, "-n"])).has(">99.9%"));
    await page.click("#scaling >> text=Totals");
    await assertSameAsPicture(page, sides);
    assert.deepEqual(await page.folded(), lines(flamefold(["diff", ...sides])));
  });
});
