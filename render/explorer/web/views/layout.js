// Places the boxes of a flame graph. Only what is wide enough to see is visited.
import { pathTo } from "../data/graph.js";

/**
 * @typedef {object} Box In CSS pixels.
 * @property {number} node
 * @property {number} frame
 * @property {number} x
 * @property {number} width
 * @property {number} row 0 is the root's.
 * @property {"frame" | "caller" | "dust" | "heading"} role A caller is above the zoomed frame;
 *   dust stands for frames too narrow to draw.
 * @property {boolean} [removed] It is in a diff's strip of removed stacks.
 * @property {string} [text] Shown instead of the frame's name.
 * @property {import("../data/stacks.js").TimeRange} [during] In a flame chart.
 * @property {string} [label] For a flame chart's heading, the label of its thread.
 * @property {"bar" | "tag" | "tag before"} [look] For a heading that stands for a thread without
 *   its stacks: a time in which it ran, or its name.
 * @property {{title: string, note: string, facts: string[][]}} [card] For such a heading.
 *
 * @typedef {object} Scene
 * @property {Box[][]} rows Each from left to right.
 * @property {number} width
 * @property {number} zoomRow
 * @property {number} [rowsAbove] How many rows before that one the view opens with.
 * @property {{x: number, text: string}[]} [ticks] A time axis.
 */

export const ROW_HEIGHT = 19;
export const MIN_BOX_WIDTH = 0.5;
const STRIP_GAP = 14;

/**
 * @param {Box[][]} rows
 * @param {Box} box
 */
export function addBox(rows, box) {
  while (rows.length <= box.row) rows.push([]);
  rows[box.row].push(box);
}

/**
 * @param {Box[][]} rows
 * @param {import("../data/model.js").View} view
 * @param {(node: number) => number} weigh
 * @param {{x: number, scale: number, removed: boolean}} place
 */
function layOutStrip(rows, { graph, zoom, state }, weigh, { x: left, scale, removed }) {
  /** @type {(node: number, x: number, width: number, row: number, role: Box["role"]) => Box} */
  const box = (node, x, width, row, role) => {
    const made = { node, frame: graph.frame[node], x, width, row, role, removed };
    addBox(rows, made);
    return made;
  };
  const whole = weigh(zoom) * scale;
  if (!(whole > 0)) return;
  // Breadth first, so that each row fills from the left.
  const queue = [0, ...pathTo(graph, zoom)]
    .map((node, row) => box(node, left, whole, row, node === zoom ? "frame" : "caller"))
    .slice(-1);
  for (const caller of queue) {
    const children = graph.children(caller.node);
    if (state.sort === "weight") children.sort((a, b) => weigh(b) - weigh(a));
    let x = caller.x;
    let dust = 0;
    const settleDust = () => {
      if (dust >= MIN_BOX_WIDTH) box(caller.node, x - dust, dust, caller.row + 1, "dust");
      dust = 0;
    };
    for (const child of children) {
      const width = weigh(child) * scale;
      if (width < MIN_BOX_WIDTH) {
        dust += width;
      } else {
        settleDust();
        queue.push(box(child, x, width, caller.row + 1, "frame"));
      }
      x += width;
    }
    settleDust();
  }
}

/**
 * A diff's removed stacks stand to the right, on the same scale.
 * @param {import("../data/model.js").View} view
 * @param {number} width
 * @returns {Scene}
 */
export function layOutGraph(view, width) {
  const { costs, comparison, zoom } = view;
  const kept = costs.total(zoom);
  const removed = comparison?.removedUnder(zoom);
  const gone = removed?.(zoom) ?? 0;
  const gap = kept && gone ? STRIP_GAP : 0;
  const scale = (width - gap) / (kept + gone);
  /** @type {Box[][]} */
  const rows = [];
  layOutStrip(rows, view, costs.total, { x: 0, scale, removed: false });
  if (removed && gone) {
    layOutStrip(rows, view, removed, { x: kept * scale + gap, scale, removed: true });
    rows[0][rows[0].length - 1].text = "removed";
  }
  return { rows, width, zoomRow: pathTo(view.graph, zoom).length };
}
