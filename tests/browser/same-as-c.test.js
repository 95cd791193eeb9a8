// The explorer repeats some of the C code's work, for whatever its live filters leave. These tests
// give both the same input and compare the results. They import the modules, and need no browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import { decodeProfile } from "../../render/explorer/web/data/decode.js";
import { Memo, deriveView, frameName } from "../../render/explorer/web/data/model.js";
import { DEFAULT_STATE } from "../../render/explorer/web/state/state.js";
import { shownName } from "../../render/explorer/web/text/format.js";
import { findLanes, layOutChart } from "../../render/explorer/web/views/chart.js";
import { colorsByNode } from "../../render/explorer/web/views/colors.js";
import { layOutGraph } from "../../render/explorer/web/views/layout.js";
import { layOutSandwich, sandwichOf } from "../../render/explorer/web/views/sandwich.js";
import { heatNote, heatScale, weighCells } from "../../render/explorer/web/views/timeline.js";
import { flamefold } from "./support.js";

const MILLISECOND = 1e6;

async function viewOf(args, input, state) {
  const [data] = /H4sI[\w+/=]+/.exec(flamefold([...args, "--to", "html"], input));
  return deriveView(new Memo(), await decodeProfile(Buffer.from(data, "base64")), { ...DEFAULT_STATE, ...state });
}

// One sample of perf script text, at a time in milliseconds.
function sample(time, period, event, name, tid = 1) {
  const stack = `\t401000 ${name} (/bin/app)\n\t402000 main (/bin/app)\n`;
  return `app ${tid} ${(100 + time / 1000).toFixed(6)}: ${period} ${event}:\n${stack}\n`;
}

// Pauses grow by small steps past the point at which they are drawn. In a short recording that
// point depends on the sample's length, and in a long one on the width of a pixel.
for (const [event, period] of [
  ["cpu-clock", 2 * MILLISECOND],
  ["cycles", 1000],
]) {
  for (const end of [1000, 3000]) {
    test(`a flame chart has the picture's pauses: ${event} for ${end} ms`, async () => {
      let input = "";
      for (let step = 0, time = 0; step < 24; step++, time += step / 4) {
        for (let i = 0; i < 8; i++, time += 2) input += sample(time, period, event, `f${step >> 2}`);
      }
      input += sample(end, period, event, "last", 2);
      const svg = flamefold(["render", "--flamechart"], input);
      const [, span, width] = /data-span="([\d.]+)"[^>]*data-width="([\d.]+)"/.exec(svg);
      const drawn = [...svg.matchAll(/data-x="([\d.]+)" data-w="([\d.]+)"[^>]*><title>(f\d) /g)];
      const view = await viewOf(["render"], input);
      const boxes = layOutChart(view, findLanes(view), [0, Number(span)], Number(width))
        .rows.flat()
        .filter(({ frame }) => /^f\d/.test(frameName(view, frame)));
      assert.deepEqual(
        boxes.map(({ frame, during: [from, to] }) => [from, to - from, frameName(view, frame)]),
        drawn.map(([, from, length, name]) => [Number(from), Number(length), name]),
      );
      assert.ok(boxes.length > 6 && boxes.length < 24, "only some of the pauses are drawn");
    });
  }
}

test("a heatmap has the picture's cells, and its scale", async () => {
  let input = "";
  for (let i = 0; i < 1000; i++) input += sample(i * 10, 1 + (i >> 3), "page-faults", "f");
  const svg = flamefold(["render", "--view", "heatmap"], input);
  const drawn = [...svg.matchAll(/<title>([\d.]+)s to ([\d.]+)s: ([\d,]+)/g)];
  const view = await viewOf(["render"], input);
  const cell = Math.round((drawn[0][2] - drawn[0][1]) * 1e9);
  const { cells } = weighCells(view, view.selected, { start: 0, cell, rows: 1e9 / cell, columns: 10 });
  assert.deepEqual(
    [...cells],
    drawn.map((match) => Number(match[3].replaceAll(",", ""))),
  );
  const { middle, top } = heatScale(cells, view.profile.rules.cellsPerOutlier);
  assert.ok(top >= Math.max(...cells));
  for (const mark of [middle, top]) assert.match(svg, new RegExp(`<text[^>]*>${mark.toLocaleString("en-US")}\\b`));
});

test("names lose the suffixes that they lose in the picture", async () => {
  const names = [..."kjiw01x"].map((mark) => `f${mark}_[${mark}]`);
  const input = names.map((name) => `${name} 1\n`).join("");
  const svg = flamefold(["render"], input);
  await viewOf(["render"], input);
  assert.deepEqual(names.map(shownName), ["fk", "fj", "fi", "fw", "f0", "f1", "fx_[x]"]);
  for (const name of names) assert.ok(svg.includes(`>${shownName(name)}</text>`), name);
});

// Thread 1 runs for ten seconds. Threads 2 and 3 sleep throughout, and log that every two seconds.
function wallRecording(event = "offcpu-time") {
  let input = "";
  for (let time = 0; time <= 10000; time += 10) {
    input += sample(time, 10 * MILLISECOND, event, "spin");
    if (time % 2000) continue;
    const slept = (time ? 2000 : 1) * MILLISECOND;
    input += sample(time, slept, event, "poll", 2) + sample(time + 1, 1, event, "wake", 2);
    input += sample(time, slept, event, "nanosleep", 3);
  }
  return input;
}

test("a wait is spread over its cells, and a steady load has the middle colour", async () => {
  const input = wallRecording();
  const svg = flamefold(["render", "--view", "heatmap"], input);
  const drawn = [...svg.matchAll(/<title>[\d.]+s to [\d.]+s: ([^<]*)/g)].map((match) => match[1]);
  assert.deepEqual([...new Set(drawn.slice(0, 195))], ["150 ms"]);
  assert.match(svg, />300 ms in a cell</);
  const view = await viewOf(["render"], input);
  const { cells } = weighCells(view, view.selected, { start: 0, cell: 50 * MILLISECOND, rows: 20, columns: 9 });
  assert.deepEqual([...new Set(cells.map((weight) => Math.round(weight / MILLISECOND)))], [150]);
  assert.ok(Math.abs(heatScale(cells, 100).level(cells[9]) - 0.5) < 0.001);
});

test("a range owns up to long waits, and to time with no known moment", async () => {
  const range = [1.9e9, 2.1e9];
  assert.match(heatNote(await viewOf(["render"], wallRecording(), { range }), 0), /each wait whole/);
  const input = sample(0, 1, "cpu-clock", "f") + sample(2000, 900 * MILLISECOND, "cpu-clock", "[unsampled]");
  assert.match(heatNote(await viewOf(["render"], input, { range }), 9e8), /^The range includes 900 ms/);
  assert.match(heatNote(await viewOf(["render"], input, { range: [0, 1e9] }), 9e8), /^Not drawn: 900 ms/);
});

test("frames have the picture's colours, whichever event the page opens on", async () => {
  const [onCpu, offCpu] = [sample(0, 5, "cpu-clock", "spin"), sample(0, 5, "offcpu-time", "poll")];
  for (const [input, events] of [
    [onCpu + offCpu + wallRecording("wall"), ["cpu-clock", "offcpu-time", "wall"]],
    [wallRecording() + sample(0, 5, "cycles", "spin"), ["offcpu-time", "cycles"]],
  ]) {
    for (const event of events) {
      const svg = flamefold(["render", "--event", event], input);
      const drawn = [...svg.matchAll(/<title>(\w+) [^<]*<\/title><rect[^>]* fill="#(\w+)"/g)];
      const view = await viewOf(["render"], input, { event });
      const colorsOf = colorsByNode(view, "light");
      const boxes = layOutGraph(view, 1000).rows.flat().filter(({ role }) => role === "frame");
      assert.deepEqual(
        boxes.map(({ node, frame }) => [frameName(view, frame), colorsOf(node).fills[frame]]).sort(),
        drawn.map(([, name, fill]) => [name, parseInt(fill, 16)]).sort(),
        event,
      );
    }
  }
});

test("brief threads are named bars, and a thread that changes its name has one lane", async () => {
  let input = "";
  for (let time = 0; time < 6000; time += 10) {
    input += sample(time, 10 * MILLISECOND, "cpu-clock", "serve");
    const brief = sample(time, 10 * MILLISECOND, "cpu-clock", "compile", 2 + Math.floor(time / 1000));
    if (time % 1000 < 200) input += brief.replace("app", time % 1000 ? "cc" : "sh");
  }
  const view = await viewOf(["render"], input);
  const boxes = layOutChart(view, findLanes(view), [0, 6e9], 1200).rows.flat();
  assert.ok(!boxes.some(({ frame }) => frameName(view, frame) === "compile"));
  assert.deepEqual(
    boxes.filter(({ look }) => look === "bar").map(({ x, width, label }) => [Math.round(x), Math.round(width), label]),
    [0, 1, 2, 3, 4, 5].map((i) => [200 * i, 40, `tid=${i + 2}`]),
  );
  assert.equal(boxes.find(({ look }) => look === "tag").text, "cc · 2 · 200 ms");
});

test("a sandwich gives a recursive function the self cost that top does", async () => {
  const view = await viewOf(["render"], "main;walk 1\nmain;walk;walk 6\nmain;walk;visit 3\n", { selected: "walk" });
  const { rows } = layOutSandwich(sandwichOf(new Memo(), view), 1000, 500);
  assert.match(rows.flat().find(({ role }) => role === "heading").text, /self 70\.00%$/);
});
