// Places the boxes of a flame chart: a lane for each thread, with time running to the right.
import { quantity } from "../text/format.js";
import { MIN_BOX_WIDTH, addBox } from "./layout.js";
import { countBelow } from "../data/stacks.js";

/**
 * @typedef {import("../data/model.js").View} View
 * @typedef {import("./layout.js").Box} Box
 * @typedef {import("../data/stacks.js").TimeRange} TimeRange
 *
 * @typedef {object} Lane One thread's samples.
 * @property {string} title
 * @property {string} label The KEY=VALUE that selects it.
 * @property {number} weight
 * @property {number[]} time
 * @property {number[]} length How long each sample stands for.
 * @property {number[]} node
 * @property {number[]} shared The depth to which a sample's stack is that of the sample before.
 */

const ROWS_BESIDE_OTHERS = 12;
const MAX_LANES = 200;

/** @param {[string, string][]} labels */
function threadOf(labels) {
  const { thread, tid, host } = Object.fromEntries(labels);
  const label = tid ? `tid=${tid}` : thread ? `thread=${thread}` : "";
  return { label, title: [host, thread, tid].filter(Boolean).join(" · ") || "all threads" };
}

/**
 * The median time between one sample of a thread and its next.
 * @param {Lane[]} lanes
 * @returns {number | undefined}
 */
function medianInterval(lanes) {
  const gaps = lanes.flatMap(({ time }) => time.slice(1).map((next, i) => next - time[i]));
  const sorted = Float64Array.from(gaps.filter(Boolean)).sort();
  return sorted[(sorted.length - 1) >> 1];
}

/** @param {View} view */
export function findLanes({ profile, stacks, selected, unit }) {
  const { log, rows, labelSets } = profile;
  const { parent, end } = stacks.tree;
  const depth = new Int32Array(parent.length);
  for (let node = 1; node < depth.length; node++) depth[node] = depth[parent[node]] + 1;
  /** @type {Map<string, Lane>} */
  const byTitle = new Map();
  const laneOfSet = labelSets.map(threadOf).map((thread) => {
    const empty = { ...thread, weight: 0, time: [], length: [], node: [], shared: [] };
    const lane = byTitle.get(thread.title) ?? empty;
    byTitle.set(thread.title, lane);
    return lane;
  });
  for (let i = 0; i < log.time.length; i++) {
    if (selected[log.row[i]] < 0) continue;
    const lane = laneOfSet[rows.labels[log.row[i]]];
    const node = stacks.leaf[selected[log.row[i]]];
    let common = lane.node.at(-1) ?? 0;
    while (node < common || node >= end[common]) common = parent[common];
    lane.weight += log.weight[i];
    lane.time.push(log.time[i]);
    lane.length.push(log.weight[i]);
    lane.node.push(node);
    lane.shared.push(depth[common]);
  }
  const lanes = [...byTitle.values()].filter((lane) => lane.time.length);
  if (unit !== "nanoseconds") {
    const interval = medianInterval(lanes) ?? profile.rules.defaultInterval;
    for (const lane of lanes) lane.length.fill(interval);
  }
  return { lanes: lanes.sort((a, b) => b.weight - a.weight), depth };
}

/**
 * Calls `found` for each frame that stays on the stack for at least `shortest`. Frames that came
 * on together are kept as one entry, so the work does not grow with the depth of the stacks.
 * @param {Lane} lane
 * @param {{parent: Int32Array, depth: Int32Array}} tree
 * @param {TimeRange} range
 * @param {{shortest: number, shortestPause: number}} limits
 * @param {(node: number, from: number, to: number) => void} found
 */
function findRuns(
  { time, length, node: leaves, shared },
  { parent, depth },
  range,
  { shortest, shortestPause },
  found,
) {
  const open = [{ depth: 0, from: 0 }];
  const last = countBelow(time, range[1]);
  let kept = 0;
  for (let i = countBelow(time, range[0]); i < last; i++) {
    if (depth[leaves[i]] > kept) open.push({ depth: depth[leaves[i]], from: time[i] });
    const pause = i + 1 < last ? time[i + 1] - time[i] : Infinity;
    // As in render/views/chart.c: a gap needs a whole sample to be missing, and must be visible.
    const runsOn = pause < Math.max(length[i], shortest) + Math.max(length[i], shortestPause);
    const to = runsOn ? time[i + 1] : time[i] + length[i];
    kept = runsOn ? shared[i + 1] : 0;
    let node = leaves[i];
    for (let top; (top = open[open.length - 1]).depth > kept;) {
      const below = open[open.length - 2].depth;
      for (
        ;
        to - top.from >= shortest && depth[node] > Math.max(below, kept);
        node = parent[node]
      ) {
        if (depth[node] <= top.depth) found(node, top.from, to);
      }
      if (below < kept) top.depth = kept;
      else open.pop();
    }
  }
}

/**
 * @param {View} view
 * @param {ReturnType<typeof findLanes>} threads
 * @param {TimeRange} range
 * @param {number} width
 * @returns {import("./layout.js").Scene}
 */
export function layOutChart(view, { lanes, depth }, range, width) {
  const { parent, frame } = view.stacks.tree;
  const scale = width / (range[1] - range[0]);
  const shortest = MIN_BOX_WIDTH / scale;
  const limits = { shortest, shortestPause: view.profile.rules.minPauseSlots * shortest };
  const active = lanes.filter(
    ({ time }) => countBelow(time, range[0]) < countBelow(time, range[1]),
  );
  const deepest = active.length > 1 ? ROWS_BESIDE_OTHERS : Infinity;
  /** @type {Box[][]} */
  const rows = [];
  /** @type {(text: string, label: string) => void} */
  const heading = (text, label) =>
    addBox(rows, {
      node: 0,
      frame: 0,
      x: 0,
      width,
      row: rows.length,
      role: "heading",
      text,
      label,
    });
  for (const lane of active.slice(0, MAX_LANES)) {
    if (rows.length) rows.push([]);
    const top = rows.length;
    heading(`${lane.title} · ${quantity(lane.weight, view.unit)} in all`, lane.label);
    let cut = false;
    findRuns(lane, { parent, depth }, range, limits, (node, from, to) => {
      cut ||= depth[node] > deepest;
      if (depth[node] > deepest) return;
      const x = (from - range[0]) * scale;
      addBox(rows, {
        node,
        frame: frame[node],
        x,
        width: Math.min((to - from) * scale, width - x),
        row: top + depth[node],
        role: "frame",
        during: [from, to],
      });
    });
    if (cut) rows[top][0].text += " · click for the deeper frames";
  }
  if (active.length > MAX_LANES) heading(`and ${active.length - MAX_LANES} more threads`, "");
  return { rows, width, zoomRow: 0 };
}
