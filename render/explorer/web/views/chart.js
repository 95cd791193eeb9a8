// Places the boxes of a flame chart: a lane for each thread, with time running to the right.
import { quantity } from "../text/format.js";
import { MIN_BOX_WIDTH, addBox } from "./layout.js";
import { TRAITS } from "../data/decode.js";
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
 * @property {number} busy The part of `weight` that is not waiting.
 * @property {number[]} time
 * @property {number[]} length How long each sample stands for.
 * @property {number[]} node
 * @property {number[]} traits
 * @property {number[]} shared The depth to which a sample's stack is that of the sample before.
 */

const ROWS_BESIDE_OTHERS = 12;
/** For a thread with under this share of what the busiest does. */
const MINOR_LANE = { share: 0.05, rows: 3 };
const MAX_LANES = 200;

/** @param {[string, string][]} labels */
function threadOf(labels) {
  const { thread, tid, pid, host } = Object.fromEntries(labels);
  const label = tid ? `tid=${tid}` : thread ? `thread=${thread}` : "";
  const title = [host, thread, tid].filter(Boolean).join(" · ") || "all threads";
  // In a trace, each process may number its threads from 0.
  return { label, title, key: `${pid} ${title}` };
}

/**
 * The median time between one sample of a thread and its next, whatever the filters leave.
 * @param {import("../data/decode.js").Profile} profile
 * @param {number} column
 * @param {Lane[]} laneOfSet
 * @returns {number | undefined}
 */
function medianInterval({ log, rows }, column, laneOfSet) {
  /** @type {Map<Lane, number>} */
  const latest = new Map();
  const gaps = [];
  for (let i = 0; i < log.time.length; i++) {
    if (rows.column[log.row[i]] !== column) continue;
    const lane = laneOfSet[rows.labels[log.row[i]]];
    const gap = log.time[i] - (latest.get(lane) ?? log.time[i]);
    if (gap) gaps.push(gap);
    latest.set(lane, log.time[i]);
  }
  return Float64Array.from(gaps).sort()[(gaps.length - 1) >> 1];
}

/**
 * Whether a sample's time is its end: the reading in which a thread's samples overlap less.
 * @param {Lane[]} lanes
 * @param {number} maxOverlapRatio
 */
function areLoggedAtEnd(lanes, maxOverlapRatio) {
  let [fromStart, fromEnd] = [0, 0];
  for (const { time, length, traits } of lanes) {
    for (let i = 1; i < time.length; i++) {
      if ((traits[i - 1] | traits[i]) & TRAITS.noMoment) continue;
      fromStart += Math.max(length[i - 1] - (time[i] - time[i - 1]), 0);
      fromEnd += Math.max(length[i] - (time[i] - time[i - 1]), 0);
    }
  }
  return fromEnd < maxOverlapRatio * fromStart;
}

/**
 * Moves samples to where their time began, as render/views/chart_samples.c does.
 * @param {Lane[]} lanes
 * @param {number} earliest
 * @param {number} maxOverlapRatio
 */
function placeWaits(lanes, earliest, maxOverlapRatio) {
  const atEnd = areLoggedAtEnd(lanes, maxOverlapRatio);
  for (const { time, length } of lanes) {
    for (let i = time.length - 1; i >= 0; i--) {
      const start = Math.min(time[i] - (atEnd ? length[i] : 0), (time[i + 1] ?? Infinity) - length[i]);
      time[i] = Math.max(start, earliest);
    }
  }
}

/**
 * The busiest first. In wall time all threads weigh about the same, so waiting does not count.
 * @param {View} view
 */
export function findLanes({ profile, stacks, selected, unit, column }) {
  const { log, rows, labelSets } = profile;
  const { parent, end } = stacks.tree;
  const depth = new Int32Array(parent.length);
  for (let node = 1; node < depth.length; node++) depth[node] = depth[parent[node]] + 1;
  /** @type {Map<string, Lane>} */
  const byThread = new Map();
  const laneOfSet = labelSets.map(threadOf).map((thread) => {
    const empty = { ...thread, weight: 0, busy: 0, time: [], length: [], node: [], traits: [], shared: [] };
    const lane = byThread.get(thread.key) ?? empty;
    byThread.set(thread.key, lane);
    return lane;
  });
  for (let i = 0; i < log.time.length; i++) {
    if (selected[log.row[i]] < 0) continue;
    const lane = laneOfSet[rows.labels[log.row[i]]];
    const node = stacks.leaf[selected[log.row[i]]];
    let common = lane.node.at(-1) ?? 0;
    while (node < common || node >= end[common]) common = parent[common];
    lane.weight += log.weight[i];
    const traits = rows.traits[log.row[i]];
    if (!(traits & TRAITS.waiting)) lane.busy += log.weight[i];
    lane.traits.push(traits);
    lane.time.push(log.time[i]);
    lane.length.push(log.weight[i]);
    lane.node.push(node);
    lane.shared.push(depth[common]);
  }
  const lanes = [...byThread.values()].filter((lane) => lane.time.length);
  if (unit !== "nanoseconds") {
    const interval =
      profile.columns[column].interval ||
      (medianInterval(profile, column, laneOfSet) ?? profile.rules.defaultInterval);
    for (const lane of lanes) lane.length.fill(interval);
  } else if (profile.columns[column].waits) {
    placeWaits(lanes, profile.span?.[0] ?? 0, profile.rules.maxOverlapRatio);
  }
  return { lanes: lanes.sort((a, b) => b.busy - a.busy || b.weight - a.weight), depth };
}

/**
 * Calls `found` for each frame that stays on the stack for at least `shortest` and reaches into
 * the range, with its whole interval. Frames that came on together are kept as one entry, so the
 * work does not grow with the depth of the stacks.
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
  const last = time.length;
  let kept = 0;
  for (let i = 0; i < last && (kept || time[i] < range[1]); i++) {
    if (depth[leaves[i]] > kept) open.push({ depth: depth[leaves[i]], from: time[i] });
    const pause = i + 1 < last ? time[i + 1] - time[i] : Infinity;
    // As in render/views/chart.c: a gap needs a whole sample to be missing, and must be visible.
    const runsOn = pause < Math.max(length[i], shortest) + Math.max(length[i], shortestPause);
    const to = runsOn ? time[i + 1] : time[i] + length[i];
    kept = runsOn ? shared[i + 1] : 0;
    let node = leaves[i];
    for (let top; (top = open[open.length - 1]).depth > kept;) {
      const below = open[open.length - 2].depth;
      const seen = Math.min(to, range[1]) - Math.max(top.from, range[0]) >= shortest;
      for (; seen && depth[node] > Math.max(below, kept); node = parent[node]) {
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
  const active = lanes.filter(({ time, length }) => {
    const last = countBelow(time, range[1]) - 1;
    return last >= 0 && time[last] + length[last] > range[0];
  });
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
    const busy = lane.busy && lane.busy < lane.weight ? `, ${quantity(lane.busy, view.unit)} not waiting` : "";
    heading(`${lane.title} · ${quantity(lane.weight, view.unit)} in all${busy}`, lane.label);
    const measure = active[0].busy ? "busy" : "weight";
    const isMinor = lane[measure] < MINOR_LANE.share * active[0][measure];
    const deepest = isMinor ? MINOR_LANE.rows : active.length > 1 ? ROWS_BESIDE_OTHERS : Infinity;
    let cut = false;
    findRuns(lane, { parent, depth }, range, limits, (node, from, to) => {
      cut ||= depth[node] > deepest;
      if (depth[node] > deepest) return;
      const x = Math.max(from - range[0], 0) * scale;
      addBox(rows, {
        node,
        frame: frame[node],
        x,
        width: Math.min((to - range[0]) * scale, width) - x,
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
