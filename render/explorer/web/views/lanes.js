// Which threads of a flame chart keep their stacks, and where the others go as bars one row tall.
// The rules are those of render/views/lanes.c.
import { quantity } from "../text/format.js";
import { countBelow } from "../data/stacks.js";

/**
 * @typedef {import("./chart.js").Lane} Lane
 * @typedef {import("./layout.js").Box} Box
 * @typedef {import("../data/stacks.js").TimeRange} TimeRange
 */

/** So few lanes all keep their stacks. */
const FEW_LANES = 4;
const MAIN_LANE = { share: 0.05, length: 0.25, dominantShare: 0.3 };
/** Up to this many bars have a row each; of more, they come first and share rows. */
const MAX_OWN_ROWS = 16;
const MAX_NAMED_BARS = 60;
/** In CSS pixels: a generous width for a letter, and the room around a name. */
const TAG = { letter: 7.2, padding: 12, longest: 44 };

/**
 * From the lane's first sample in the range to its last.
 * @param {Lane} lane
 * @param {TimeRange} range
 * @returns {TimeRange}
 */
function extentIn({ time, length }, [from, to]) {
  const last = countBelow(time, to) - 1;
  const next = countBelow(time, from);
  const first = next && time[next - 1] + length[next - 1] > from ? from : time[next];
  return [first, Math.min(time[last] + length[last], to)];
}

/**
 * @param {Lane[]} lanes Those with samples in the range, the busiest first.
 * @param {TimeRange} range
 */
export function splitLanes(lanes, range) {
  if (lanes.length <= FEW_LANES) return { main: lanes, brief: [] };
  const measure = lanes[0].busy ? "busy" : "weight";
  const whole = lanes.reduce((sum, lane) => sum + lane[measure], 0);
  /** @param {Lane} lane */
  const isMain = (lane) => {
    const [from, to] = extentIn(lane, range);
    const isLong = to - from >= MAIN_LANE.length * (range[1] - range[0]);
    return lane[measure] >= (isLong ? MAIN_LANE.share : MAIN_LANE.dominantShare) * whole;
  };
  const count = lanes.findIndex((lane) => !isMain(lane));
  return count < 0 ? { main: lanes, brief: [] } : { main: lanes.slice(0, count), brief: lanes.slice(count) };
}

/**
 * Puts a name on its bar if it fits there; else after it, else before it, else over its parts.
 * @param {Box[]} parts Of one bar, from left to right.
 * @param {string} text
 * @param {number} width Of the scene.
 * @returns {Box[]}
 */
function withName(parts, text, width) {
  const [first, last] = [parts[0], parts[parts.length - 1]];
  const room = text.length * TAG.letter + TAG.padding;
  const end = last.x + last.width;
  /** @type {Box} */
  const tag = { ...first, look: "tag", text, width: room };
  if (room > first.width && end + room <= width) return [...parts, { ...tag, x: end }];
  if (room > first.width && first.x >= room) return [{ ...tag, x: first.x - room, look: "tag before" }, ...parts];
  return [...parts, { ...tag, width: Math.min(Math.max(room, end - first.x), width - first.x) }];
}

/**
 * @param {Lane[]} lanes The heaviest first.
 * @param {(lane: Lane) => {x: number, width: number}[]} partsOf When it ran, from left to right.
 * @param {{width: number, unit: string}} scene
 * @returns {Box[][]} Rows, whose boxes do not yet know their row.
 */
export function layOutBars(lanes, partsOf, { width, unit }) {
  const bars = lanes.map((lane, rank) => {
    const cost = quantity(lane.weight, unit);
    const card = { title: lane.command || lane.title, note: "Click for its stacks", facts: [["Thread", lane.title], ["Total", cost]] };
    /** @type {Box[]} */
    const parts = partsOf(lane).map((part) => (
      { ...part, node: 0, frame: 0, row: 0, role: "heading", look: "bar", text: "", label: lane.label, card }
    ));
    const whole = lane.command.replace(/^\S*\//, "").replace(/\s+/g, " ") || lane.title;
    const name = whole.length > TAG.longest ? `${whole.slice(0, TAG.longest - 1)}…` : whole;
    return parts.length && rank < MAX_NAMED_BARS ? withName(parts, `${name} · ${cost}`, width) : parts;
  });
  /** @type {Box[][]} */
  const rows = [];
  for (const group of [bars.slice(0, MAX_OWN_ROWS), bars.slice(MAX_OWN_ROWS, MAX_NAMED_BARS), bars.slice(MAX_NAMED_BARS)]) {
    const top = rows.length;
    /** @type {number[]} */
    const freeFrom = [];
    for (const bar of group.filter((parts) => parts.length).sort((a, b) => a[0].x - b[0].x)) {
      const free = lanes.length > MAX_OWN_ROWS ? freeFrom.findIndex((x) => x <= bar[0].x) : -1;
      const row = free < 0 ? freeFrom.length : free;
      const last = bar[bar.length - 1];
      freeFrom[row] = last.x + last.width + 1;
      (rows[top + row] ??= []).push(...bar);
    }
  }
  return rows;
}
