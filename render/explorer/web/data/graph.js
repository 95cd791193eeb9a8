// The stacks as a tree to draw, from the root or from the leaves. Either way a node stands for a
// run of stacks, so any weights can be laid over it as running sums. Node 0 is the root.

/**
 * @typedef {import("./stacks.js").Stacks} Stacks
 * @typedef {{total(node: number): number, self(node: number): number}} Costs
 * @typedef {RootFirst | LeafFirst | import("./sandwich.js").Sandwich} Graph
 */

/** @param {Float64Array} values */
export function runningSums(values) {
  const sums = new Float64Array(values.length + 1);
  for (let i = 0, sum = 0; i < values.length; i++) sums[i + 1] = sum += values[i];
  return sums;
}

export class RootFirst {
  /** @param {Stacks} stacks */
  constructor(stacks) {
    this.stacks = stacks;
    this.parent = stacks.tree.parent;
    this.frame = stacks.tree.frame;
    /** The share of the total under which a walk of the whole graph may stop. */
    this.floor = 0;
  }

  /** @param {number} node */
  children(node) {
    const { end } = this.stacks.tree;
    const children = [];
    for (let child = node + 1; child < end[node]; child = end[child]) children.push(child);
    return children;
  }

  /** @param {number} node */
  stacksUnder(node) {
    const { first, tree } = this.stacks;
    return new Int32Array(first[tree.end[node]] - first[node]).map((_, i) => first[node] + i);
  }

  /**
   * @param {Float64Array} values By stack.
   * @returns {Costs}
   */
  costs(values) {
    const { first, tree } = this.stacks;
    const sums = runningSums(values);
    return {
      total: (node) => sums[first[tree.end[node]]] - sums[first[node]],
      self: (node) => sums[first[node + 1]] - sums[first[node]],
    };
  }
}

/**
 * Reversed stacks share little, so this tree can have ten times the nodes of the other. It is
 * built only as far as it is looked at, by sorting a node's stacks on their next frame.
 */
export class LeafFirst {
  /** @param {Stacks} stacks */
  constructor(stacks) {
    this.stacks = stacks;
    this.floor = 1e-4;
    this.order = stacks.leaf.map((_, stack) => stack);
    /** By stack: the node of the root-first tree that holds its next frame. */
    this.cursor = stacks.leaf.slice();
    this.parent = [0];
    this.frame = [0];
    this.from = [0];
    this.to = [stacks.leaf.length];
    /** @type {(number[] | undefined)[]} */
    this.expanded = [undefined];
    /** @type {number[]} The nodes whose stacks have been reordered, oldest first. */
    this.sorted = [];
  }

  /**
   * Stacks that have no next frame sort first.
   * @param {number} stack
   */
  nextName(stack) {
    const node = this.cursor[stack];
    return node && this.stacks.nameOf[this.stacks.tree.frame[node]] + 1;
  }

  /** @param {number} node */
  stacksUnder(node) {
    return this.order.subarray(this.from[node], this.to[node]);
  }

  /** @param {number} node */
  sort(node) {
    const run = this.stacksUnder(node);
    if (run.every((stack) => this.nextName(stack) === this.nextName(run[0]))) return;
    const size = this.order.length;
    const keys = new Float64Array(run.length);
    for (let i = 0; i < run.length; i++) keys[i] = this.nextName(run[i]) * size + run[i];
    keys.sort();
    for (let i = 0; i < run.length; i++) run[i] = keys[i] % size;
    this.sorted.push(node);
  }

  /** @param {number} node */
  children(node) {
    const known = this.expanded[node];
    if (known) return known;
    this.sort(node);
    const { order, cursor } = this;
    const { parent, frame } = this.stacks.tree;
    const children = [];
    for (let at = this.from[node], name = 0; at < this.to[node]; at++) {
      const stack = order[at];
      if (!cursor[stack]) continue;
      if (this.nextName(stack) !== name) {
        name = this.nextName(stack);
        children.push(this.parent.push(node) - 1);
        this.frame.push(frame[cursor[stack]]);
        this.from.push(at);
        this.expanded.push(undefined);
      }
      this.to[this.from.length - 1] = at + 1;
      cursor[stack] = parent[cursor[stack]];
    }
    return (this.expanded[node] = children);
  }

  /**
   * @param {Float64Array} values By stack.
   * @returns {Costs}
   */
  costs(values) {
    const { order, from, to, sorted } = this;
    const sums = runningSums(values.map((_, at) => values[order[at]]));
    let seen = sorted.length;
    /** @type {(start: number, end: number) => number} */
    const between = (start, end) => {
      for (; seen < sorted.length; seen++) {
        const node = sorted[seen];
        for (let at = from[node] + 1; at < to[node]; at++) {
          sums[at] = sums[at - 1] + values[order[at - 1]];
        }
      }
      return sums[end] - sums[start];
    };
    return {
      total: (node) => between(from[node], to[node]),
      self: (node) => between(from[node], from[this.children(node)[0]] ?? to[node]),
    };
  }
}

/**
 * The nodes from the root's child down to `node`.
 * @param {Pick<Graph, "parent">} graph
 * @param {number} node
 */
export function pathTo(graph, node) {
  const path = [];
  for (; node; node = graph.parent[node]) path.push(node);
  return path.reverse();
}

/**
 * The outermost marked nodes, heaviest first.
 * @param {Graph} graph
 * @param {Pick<Costs, "total">} costs
 * @param {Uint8Array} marks By frame.
 */
export function findMarked(graph, costs, marks) {
  const floor = costs.total(0) * graph.floor;
  const found = [];
  const pending = [0];
  for (let node; (node = pending.pop()) !== undefined;) {
    const total = costs.total(node);
    if (total > 0 && marks[graph.frame[node]]) found.push(node);
    else if (total > floor) for (const child of graph.children(node)) pending.push(child);
  }
  return found.reverse().sort((a, b) => costs.total(b) - costs.total(a));
}
