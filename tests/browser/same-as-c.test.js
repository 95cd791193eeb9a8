// The explorer repeats some of the C code's work, for whatever its live filters leave. These tests
// give both the same input and compare the results. They import the modules, and need no browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import { decodeProfile } from "../../render/explorer/web/data/decode.js";
import { Memo, deriveView, frameName } from "../../render/explorer/web/data/model.js";
import { DEFAULT_STATE } from "../../render/explorer/web/state/state.js";
import { shownName } from "../../render/explorer/web/text/format.js";
import { findLanes, layOutChart } from "../../render/explorer/web/views/chart.js";
import { heatScale, weighCells } from "../../render/explorer/web/views/timeline.js";
import { flamefold } from "./support.js";

const MILLISECOND = 1e6;

async function viewOf(args, input) {
  const [data] = /H4sI[\w+/=]+/.exec(flamefold([...args, "--to", "html"], input));
  return deriveView(new Memo(), await decodeProfile(Buffer.from(data, "base64")), DEFAULT_STATE);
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
  const { middle, heaviest } = heatScale(cells, view.profile.rules.cellsPerOutlier);
  assert.equal(heaviest, Math.max(...cells));
  for (const mark of [middle, heaviest]) assert.match(svg, new RegExp(`<text[^>]*>${mark.toLocaleString("en-US")}\\b`));
});

test("names lose the suffixes that they lose in the picture", async () => {
  const names = [..."kjiw01x"].map((mark) => `f${mark}_[${mark}]`);
  const input = names.map((name) => `${name} 1\n`).join("");
  const svg = flamefold(["render"], input);
  await viewOf(["render"], input);
  assert.deepEqual(names.map(shownName), ["fk", "fj", "fi", "fw", "f0", "f1", "fx_[x]"]);
  for (const name of names) assert.ok(svg.includes(`>${shownName(name)}</text>`), name);
});
