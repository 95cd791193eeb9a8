// The distinct stacks, numbered in preorder. The stacks under any node then form one run of
// numbers, so a new time range costs a pass over the stacks and none over the far larger tree.
import { applyFilters } from "./filters.js";

/**
 * @typedef {import("./decode.js").Profile} Profile
 * @typedef {[number, number]} TimeRange In nanoseconds; the end is not part of it.
 * @typedef {{weight: Float64Array, count: Float64Array}} Run Both by stack.
 * @typedef {ReturnType<typeof findStacks>} Stacks
 */

/**
 * @param {Profile} profile
 * @param {import("./filters.js").Filters} filters
 */
export function findStacks(profile, filters) {
  const { tree, nodeOfRow } = applyFilters(profile, filters);
  const nodes = tree.frame.length;
  /** By node: the number of stacks that end before it. */
  const first = new Int32Array(nodes + 1);
  for (let row = 0; row < nodeOfRow.length; row++) {
    if (nodeOfRow[row] >= 0) first[nodeOfRow[row] + 1] = 1;
  }
  for (let node = 0; node < nodes; node++) first[node + 1] += first[node];
  /** By stack: the node at which it ends. */
  const leaf = new Int32Array(first[nodes]);
  const ofRow = nodeOfRow.map((node) => {
    if (node < 0) return -1;
    leaf[first[node]] = node;
    return first[node];
  });
  return { tree, nameOf: profile.frames.name, first, leaf, ofRow };
}

/**
 * By row: its stack, or -1 if it has another column or lacks one of the labels.
 * @param {Profile} profile
 * @param {Stacks} stacks
 * @param {number} column
 * @param {string[]} labels As KEY=VALUE. Those of one key are alternatives.
 */
export function selectRows({ rows, labelSets }, stacks, column, labels) {
  const keys = labels.map((label) => label.split("=")[0]);
  const wanted = labelSets.map((set) =>
    keys.every((key) => set.some((pair) => pair[0] === key && labels.includes(pair.join("=")))),
  );
  return stacks.ofRow.map((stack, row) =>
    rows.column[row] === column && wanted[rows.labels[row]] ? stack : -1,
  );
}

/**
 * The number of sorted values that are below `limit`.
 * @param {ArrayLike<number>} values
 * @param {number} limit
 */
export function countBelow(values, limit) {
  let low = 0;
  for (let high = values.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (values[middle] < limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * @param {Profile} profile
 * @param {Stacks} stacks
 * @param {Int32Array} selected From selectRows().
 * @param {TimeRange | null} range
 * @returns {Run}
 */
export function weighStacks({ rows, log }, stacks, selected, range) {
  const weight = new Float64Array(stacks.leaf.length);
  const count = new Float64Array(stacks.leaf.length);
  if (range) {
    const last = countBelow(log.time, range[1]);
    for (let i = countBelow(log.time, range[0]); i < last; i++) {
      const stack = selected[log.row[i]];
      if (stack < 0) continue;
      weight[stack] += log.weight[i];
      count[stack] += log.count[i];
    }
  } else {
    for (let row = 0; row < selected.length; row++) {
      if (selected[row] < 0) continue;
      weight[selected[row]] += rows.weight[row];
      count[selected[row]] += rows.count[row];
    }
  }
  return { weight, count };
}

/**
 * By stack: 1 if a marked frame is on it.
 * @param {Stacks} stacks
 * @param {Uint8Array} marks By frame.
 */
export function matchStacks({ tree: { frame, end }, first, leaf }, marks) {
  const hits = new Uint8Array(leaf.length);
  for (let node = 1; node < frame.length; node++) {
    if (!marks[frame[node]]) continue;
    const last = first[end[node]];
    for (let stack = first[node]; stack < last; stack++) hits[stack] = 1;
    node = end[node] - 1;
  }
  return hits;
}

/**
 * The selection without the rows whose stack has no hit.
 * @param {Int32Array} selected From selectRows().
 * @param {Uint8Array} hits From matchStacks().
 */
export function selectHits(selected, hits) {
  const rows = selected.slice();
  for (let row = 0; row < rows.length; row++)
    if (rows[row] >= 0 && !hits[rows[row]]) rows[row] = -1;
  return rows;
}

/**
 * @param {Float64Array} values
 * @param {Uint8Array} [only] Which of them to add.
 */
export function sumOf(values, only) {
  let sum = 0;
  for (let i = 0; i < values.length; i++) if (!only || only[i]) sum += values[i];
  return sum;
}
