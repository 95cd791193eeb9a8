// The sandwich view: the selected function's callers above it, and its callees below.
import { percent } from "../../../shared/percent.js";
import { Comparison } from "../diff/compare.js";
import { quantity } from "../text/format.js";
import { functionCosts } from "../data/functions.js";
import { sumOf } from "../data/stacks.js";
import { ROW_HEIGHT, layOutGraph } from "./layout.js";
import { HALVES, Sandwich } from "../data/sandwich.js";

/** @typedef {import("../data/model.js").View} View */

/**
 * The view with the selected function's sandwich for its graph.
 * @param {import("../data/model.js").Memo} memo
 * @param {View} view
 * @returns {View}
 */
export function sandwichOf(memo, view) {
  const { profile, stacks, chosen, runs, scaling, weights, state } = view;
  const graph = memo.get("sandwich", [stacks, chosen], () => new Sandwich(stacks, chosen));
  const weighed = memo.get("sandwich costs", [graph, weights], () => {
    const comparison = view.comparison && new Comparison(profile, graph, runs, scaling);
    const counts = view.counts() && graph.costs(runs.after[0].count);
    return { comparison, costs: comparison?.after ?? graph.costs(weights), counts: () => counts };
  });
  // The zoom only tells the canvas when to scroll anew.
  const turned = { ...state, inverted: true, zoom: `sandwich ${state.selected}` };
  return { ...view, ...weighed, graph, zoom: 0, state: turned };
}

/** @param {View} view From sandwichOf(). */
function middleText({ costs, comparison, total, unit, stacks, weights, chosen }) {
  const own = costs.total(HALVES.callees);
  // As in the table, recursive calls count too.
  const isLeaf = Uint8Array.from(stacks.leaf, (node) => +(stacks.nameOf[stacks.tree.frame[node]] === chosen));
  const facts = comparison
    ? []
    : [
        `${quantity(own, unit)}, ${percent(own, total)} of all`,
        `self ${percent(sumOf(weights, isLeaf), total)}`,
      ];
  return ["↑ Callers   ↓ Callees", ...facts].join("   ·   ");
}

/**
 * @param {View} view From sandwichOf().
 * @param {number} width
 * @param {number} height Of the window on the scene, which opens on its middle.
 * @returns {import("./layout.js").Scene}
 */
export function layOutSandwich(view, width, height) {
  const [callers, callees] = [HALVES.callers, HALVES.callees].map((zoom) =>
    layOutGraph({ ...view, zoom }, width).rows.slice(1),
  );
  if (!callees.length) return { rows: [], width, zoomRow: 0 };
  /** @type {import("./layout.js").Box} */
  const middle = { node: 0, frame: 0, x: 0, width, row: 0, role: "heading", text: middleText(view) };
  const rows = [...callers.reverse(), [middle], ...callees];
  rows.forEach((boxes, row) => boxes.forEach((box) => (box.row = row)));
  const inSight = Math.floor(height / ROW_HEIGHT);
  const above = Math.max(inSight >> 1, inSight - callees.length - 2);
  return { rows, width, zoomRow: callers.length + 1, rowsAbove: above };
}

/**
 * The function with the highest self cost, for a sandwich to open on.
 * @param {View} view
 */
export function hottestName({ stacks, weights, profile }) {
  const { self } = functionCosts(stacks, weights, profile.names.length);
  return profile.names[self.reduce((best, cost, name) => (cost > self[best] ? name : best), 0)];
}
