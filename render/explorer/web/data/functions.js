// Costs by function. A stack counts once for a function, however often the function is on it.
import { runningSums } from "./graph.js";

/** @typedef {import("./stacks.js").Stacks} Stacks */

/**
 * Self and total cost by name.
 * @param {Stacks} stacks
 * @param {Float64Array} weights By stack.
 * @param {number} names
 */
export function functionCosts({ tree: { frame, end }, nameOf, first, leaf }, weights, names) {
  const sums = runningSums(weights);
  const self = new Float64Array(names);
  const total = new Float64Array(names);
  const countedUntil = new Int32Array(names);
  for (let node = 1; node < frame.length; node++) {
    const name = nameOf[frame[node]];
    if (node < countedUntil[name]) continue;
    const weight = sums[first[end[node]]] - sums[first[node]];
    total[name] += weight;
    countedUntil[name] = end[node];
    if (weight === 0) node = end[node] - 1;
  }
  for (let stack = 0; stack < leaf.length; stack++) {
    if (leaf[stack]) self[nameOf[frame[leaf[stack]]]] += weights[stack];
  }
  return { self, total };
}

/**
 * In preorder.
 * @param {Int32Array} frame By node.
 * @param {Int32Array} nameOf By frame.
 * @param {number} name
 */
function nodesNamed(frame, nameOf, name) {
  const nodes = [];
  for (let own = nameOf.indexOf(name); nameOf[own] === name; own++) {
    for (let node = 0; (node = frame.indexOf(own, node + 1)) > 0;) nodes.push(node);
  }
  return Int32Array.from(nodes).sort();
}

/**
 * By name: the weight of the stacks on which that function calls `name`, and is called by it.
 * @param {Stacks} stacks
 * @param {Float64Array} weights By stack.
 * @param {number} names
 * @param {number} name
 */
export function neighbourCosts({ tree, nameOf, first }, weights, names, name) {
  const { frame, end, parent } = tree;
  const sums = runningSums(weights);
  const [callers, callees] = [0, 1].map(() => ({
    cost: new Float64Array(names),
    countedUntil: new Int32Array(names),
  }));
  /** @type {(side: typeof callers, other: number, call: number) => void} */
  const add = (side, other, call) => {
    if (call < side.countedUntil[other]) return;
    side.cost[other] += sums[first[end[call]]] - sums[first[call]];
    side.countedUntil[other] = end[call];
  };
  const nodes = nodesNamed(frame, nameOf, name);
  const calls = [];
  for (const node of nodes) {
    if (parent[node]) add(callers, nameOf[frame[parent[node]]], node);
    for (let child = node + 1; child < end[node]; child = end[child]) calls.push(child);
  }
  for (const call of Int32Array.from(calls).sort()) add(callees, nameOf[frame[call]], call);
  return { callers: callers.cost, callees: callees.cost };
}
