// Places the boxes of a flame chart: a lane for each thread, with time running to the right.
import { grouped, quantity } from "../text/format.js";
import { MIN_BOX_WIDTH, addBox } from "./layout.js";
import { layOutBars, splitLanes } from "./lanes.js";
import { TRAITS } from "../data/decode.js";
import { countBelow } from "../data/stacks.js";
import { placeWaits, threadOf } from "../data/waits.js";

/**
 * @typedef {import("../data/model.js").View} View
 * @typedef {import("./layout.js").Box} Box
 * @typedef {import("../data/stacks.js").TimeRange} TimeRange
 *
 * @typedef {object} Lane One thread's samples.
 * @property {string} title
 * @property {string} command Its command line, if the recording has it.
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
const MAX_BARS = 2000;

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
  // A thread may change its name, as when it starts a program. The heaviest name is the lane's.
  const weightOfSet = new Float64Array(labelSets.length);
  rows.labels.forEach((set, row) => (weightOfSet[set] += selected[row] < 0 ? 0 : rows.weight[row]));
  const threads = labelSets.map((labels, set) => ({ ...threadOf(labels), weight: weightOfSet[set] }));
  const named = new Map(threads.toSorted((a, b) => a.weight - b.weight).map((thread) => [thread.key, thread]));
  const laneOfSet = threads.map((thread) => {
    const empty = { ...(named.get(thread.key) ?? thread), weight: 0, busy: 0, time: [], length: [], node: [], traits: [], shared: [] };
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
 * The intervals in which a thread has samples, joined across pauses that are too short to see.
 * @param {Lane} lane
 * @param {TimeRange} range
 * @param {number} shortestPause
 */
function findSpells({ time, length }, range, shortestPause) {
  /** @type {TimeRange[]} */
  const spells = [];
  for (let i = Math.max(countBelow(time, range[0]) - 1, 0); time[i] < range[1]; i++) {
    const [last, end] = [spells.at(-1), time[i] + length[i]];
    if (last && time[i] - last[1] < Math.max(length[i], shortestPause)) last[1] = Math.max(last[1], end);
    else if (end > range[0]) spells.push([time[i], end]);
  }
  return spells;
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
  /** @type {(from: number, to: number) => {x: number, width: number}} */
  const place = (from, to) => {
    const x = Math.max(from - range[0], 0) * scale;
    return { x, width: Math.min((to - range[0]) * scale, width) - x };
  };
  const { main, brief } = splitLanes(active, range);
  for (const lane of main) {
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
      addBox(rows, {
        node,
        frame: frame[node],
        ...place(from, to),
        row: top + depth[node],
        role: "frame",
        during: [from, to],
      });
    });
    if (cut) rows[top][0].text += " · click for the deeper frames";
  }
  if (brief.length) {
    if (rows.length) rows.push([]);
    const leftOut = brief.length > MAX_BARS ? ` · the lightest ${grouped(brief.length - MAX_BARS)} are not drawn` : "";
    const threads = `${main.length ? "other " : ""}thread${brief.length > 1 ? "s" : ""}`;
    heading(`${grouped(brief.length)} ${threads} · click one for its stacks${leftOut}`, "");
    /** @param {Lane} lane */
    const partsOf = (lane) => findSpells(lane, range, limits.shortestPause).map(([from, to]) => place(from, to));
    for (const row of layOutBars(brief.slice(0, MAX_BARS), partsOf, { width, unit: view.unit })) {
      rows.push(row.map((box) => ({ ...box, row: rows.length })));
    }
  }
  return { rows, width, zoomRow: 0 };
}
