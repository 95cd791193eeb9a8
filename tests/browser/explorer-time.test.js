// The heatmap, the flame chart and the comparison of ranges must not mislead about time.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { TimeAxis, heatScale } from "../../render/explorer/web/views/timeline.js";
import { open, pageOf, random, save } from "./explorer.js";
import { flamefold, skip } from "./support.js";

const MILLISECOND = 1e6;

// Perf script text. Times are in milliseconds, and so are weights unless the event is "cycles".
function sample(time, stack, { weight = 10, event = "cpu-clock", tid = 1 } = {}) {
  const frames = stack.split(";").reverse().map((name) => `\t401000 ${name} (/bin/app)\n`);
  const period = event === "cycles" ? 1 : Math.round(weight * MILLISECOND);
  return `app ${tid} ${(100 + time / 1000).toFixed(6)}: ${period} ${event}:\n${frames.join("")}\n`;
}

const every = (step, from, to, make) =>
  Array.from({ length: Math.ceil((to - from) / step) }, (_, i) => make(from + i * step, i)).join("");

const steady = every(10, 0, 60000, (time, i) => sample(time, i % 2 ? "main;parse" : "main;draw"));
const spike = save("spike.txt", steady + every(10 / 3, 30001, 30300, (time) => sample(time, "main;compact")));

const brightness = (color) => [1, 3, 5].reduce((sum, at) => sum + parseInt(color.slice(at, at + 2), 16), 0);
const heatCells = (file) =>
  [...flamefold(["render", file, "--view", "heatmap"]).matchAll(/<title>([\d.]+)s to [^:]*: ([^<]*)<\/title><rect[^>]* fill="(#\w+)"/g)];

// The colour of a cell in the second row from the bottom.
async function heatAt(page, share) {
  const [x, y] = await page.timePoint(share);
  return (await page.colors("#heatmap", [x, y + 32]))[0];
}

// A row of a flame chart, counted from its first heading.
const chartPoint = (page, row, share) => page.place(row + 20 / 19, share, true);
const chartCard = async (page, row, share) => page.cardAt(await chartPoint(page, row, share));

test("a rare spike has the top of the scale, and an extreme one does not hide a lesser", () => {
  const day = new Float64Array(1440).fill(1).fill(9, 700, 703);
  const { level } = heatScale(day, 100);
  assert.deepEqual([level(1), level(9)], [0.5, 1]);
  day[0] = 1000;
  assert.ok(heatScale(day, 100).level(9) > 0.65 && heatScale(day, 100).level(1) === 0.5);
});

test("clock labels are right when the start is not a whole millisecond", () => {
  const start = new Date(2025, 2, 1, 14, 1, 30).getTime();
  const axis = new TimeAxis(BigInt(start) * 1000000n + 123456n, true);
  assert.deepEqual(axis.ticks([0, 600e9], 500).slice(0, 2).map(({ text }) => text), ["14:02", "14:04"]);
});

describe("the heatmap", { skip }, () => {
  test("shows a brief spike in a steady minute, with a key, as the picture does", async (t) => {
    const page = await open(t, pageOf("render", spike));
    assert.ok(brightness(await heatAt(page, 30.25 / 60)) < brightness(await heatAt(page, 20.25 / 60)) - 150);
    assert.equal(await page.text("#heat-key"), "050 ms200 ms in 50 ms");
    const fillAt = (time) => heatCells(spike).find((cell) => cell[1] === time)[3];
    assert.ok(brightness(fillAt("30.1")) < brightness(fillAt("20.1")) - 150);
  });

  test("makes no spike of time that has no moment, or of a long stay in the kernel", async (t) => {
    const lumps = sample(20000, "[unsampled]", { weight: 900, tid: 2 }) + sample(40000, "[kernel]", { weight: 2000, tid: 3 });
    const file = save("lumps.txt", steady + lumps);
    const page = await open(t, pageOf("render", file));
    assert.match(await page.text("#heat-key"), /100 ms in 50 ms$/);
    assert.match(await page.text("#heat-note"), /900 ms with no known moment/);
    assert.match(await page.text("#summary"), /62\.9 s/);
    const weights = new Set(heatCells(file).map((cell) => cell[2].split(" in ")[0]));
    assert.deepEqual([...weights].sort(), ["100 ms", "50 ms"]);
    assert.match(flamefold(["render", file, "--view", "heatmap"]), /Not drawn: 900 ms/);
  });

  test("compares a spike with a quiet range by cost a second, either way round", async (t) => {
    const page = await open(t, pageOf("render", spike));
    await page.drag(30.25 / 60, 30.75 / 60);
    await page.click("#compare");
    await page.drag(5.25 / 60, 19.75 / 60);
    const notes = () =>
      page.page.$$eval("#lines .line", (all) =>
        Object.fromEntries(all.map((line) => [line.firstChild.title, line.lastChild.lastChild.textContent])),
      );
    assert.match(await page.text("#summary"), /^\+90\.00%: 1 s → 1\.9 s a second/);
    assert.deepEqual(await notes(), { compact: "new", main: "+90.00%", app: "+90.00%", draw: "–", parse: "–" });
    await page.click("#swap");
    assert.equal((await notes()).compact, "removed");
    await page.click("#scaling >> text=Totals");
    assert.equal((await notes()).parse, "+1400%");
  });
});

describe("the flame chart", { skip }, () => {
  const busy = every(15, 0, 15000, (time) => sample(time, "work", { event: "cycles" }));
  const rare = every(2000, 1000, 15000, (time) => sample(time, "collect", { event: "cycles", tid: 2 }));
  const sparse = save("sparse.txt", busy + rare);

  for (const [how, args, fragment] of [
    ["in the page", [], "&labels=tid=2"],
    ["on the command line", ["--label", "tid=2"], ""],
  ]) {
    test(`draws a rare thread's samples one by one, when it is picked ${how}`, async (t) => {
      const page = await open(t, `${pageOf("render", sparse, ...args)}#chart=1&range=2.98~3.02${fragment}`);
      assert.deepEqual(await chartCard(page, 2, 0.7), { name: "collect", From: ["3 s", ""], For: ["15 ms", ""] });
    });
  }

  test("the picture draws them so too", () => {
    const svg = flamefold(["render", sparse, "--flamechart", "--label", "tid=2"]);
    assert.equal(svg.match(/<title>collect [^<]*for 15 ms/g).length, 7);
  });

  test("draws a sleep as one call, however late the recorder looked", async (t) => {
    // Each sample weighs the time since the one before.
    const next = random(99991);
    const event = "offcpu-time";
    let text = sample(0, "main;poll", { weight: 1, event });
    for (let time = 500; time < 2500; ) {
      const weight = Math.min(next() < 0.1 ? 60 : 1, 2500 - time);
      text += sample((time += weight), "main;nanosleep", { weight, event });
    }
    const file = save("sleep.txt", text + sample(3000, "main;poll", { weight: 1, event }));
    const page = await open(t, `${pageOf("render", file)}#chart=1`);
    assert.deepEqual(await chartCard(page, 3, 0.5), { name: "nanosleep", From: ["0.5 s", ""], For: ["2 s", ""] });
    const calls = flamefold(["render", file, "--flamechart"]).match(/<title>nanosleep [^<]*/g);
    assert.equal(calls.length, 1);
    assert.match(calls[0], /At: 0\.500 s, for 2 s/);
  });

  test("of wall time opens on the busy thread, as the picture does", async (t) => {
    const thread = (tid, end, stack) => every(10, 0, end, (time) => sample(time, stack, { event: "wall", tid }));
    const file = save("wall.txt", thread(1, 3000, "poll") + thread(2, 2000, "spin") + thread(3, 3000, "futex_wait"));
    const page = await open(t, `${pageOf("render", file, "--weight", "samples")}#chart=1`);
    assert.equal((await chartCard(page, 2, 0.5)).name, "spin");
    assert.equal(/<title>(spin|poll|futex_wait) /.exec(flamefold(["render", file, "--flamechart"]))[1], "spin");
  });

  test("gives whole times when zoomed, and zooms out by a caller, Backspace and 0", async (t) => {
    const stackAt = (time) => (time < 1000 || time >= 5000 ? "other" : time >= 2000 && time < 3000 ? "outer;inner" : "outer");
    const file = save("calls.txt", every(10, 0, 8000, (time) => sample(time, stackAt(time))));
    const page = await open(t, `${pageOf("render", file)}#chart=1&range=2.4~2.5`);
    const range = async () => (await page.flags()).join(" ");
    assert.deepEqual(await chartCard(page, 2, 0.5), { name: "outer", From: ["1 s", ""], For: ["4 s", ""] });
    await page.press("Backspace");
    assert.equal(await range(), "--since 2s --until 3s");
    await page.page.mouse.click(...(await chartPoint(page, 2, 0.5)));
    assert.equal(await range(), "--since 1s --until 5s");
    await page.press("0");
    assert.equal(await range(), "");
  });
});
