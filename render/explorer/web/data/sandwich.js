// One function's callers and callees over all its call sites, as one graph. A stack is split at its
// outermost call of the function, as in render/views/sandwich.c. Nodes are made as they are looked at.
import { RootFirst } from "./graph.js";

/** The two children of the root. Each is the function itself. */
export const HALVES = { callers: 1, callees: 2 };

/**
 * The outermost nodes that have this name.
 * @param {import("./stacks.js").Stacks} stacks
 * @param {number} name
 */
function outermostCalls({ tree: { frame, end }, nameOf }, name) {
  const calls = [];
  for (let node = 1; node < frame.length; node++) {
    if (nameOf[frame[node]] !== name) continue;
    calls.push(node);
    node = end[node] - 1;
  }
  return calls;
}

export class Sandwich {
  floor = 0;

  /**
   * @param {import("./stacks.js").Stacks} stacks
   * @param {number} name
   */
  constructor(stacks, name) {
    const calls = outermostCalls(stacks, name);
    const frame = stacks.tree.frame[calls[0] ?? 0];
    this.stacks = stacks;
    this.whole = new RootFirst(stacks);
    this.parent = [0, 0, 0];
    this.frame = [0, frame, frame];
    this.isCaller = [false, true, false];
    /** By node: the nodes of the whole tree whose stacks it stands for. */
    this.members = [[0], calls, calls];
    /** By node: for each member, the node of the whole tree that has this node's frame. */
    this.cursors = [[0], calls, calls];
    /** @type {(number[] | undefined)[]} */
    this.expanded = [[HALVES.callers, HALVES.callees]];
  }

  /** @param {number} node */
  children(node) {
    return [...(this.expanded[node] ??= this.expand(node))];
  }

  /** @param {number} node */
  expand(node) {
    const { tree, nameOf } = this.stacks;
    const isCaller = this.isCaller[node];
    /** @type {Map<number, {members: number[], cursors: number[]}>} */
    const groups = new Map();
    this.cursors[node].forEach((cursor, at) => {
      for (const next of isCaller ? [tree.parent[cursor]] : this.whole.children(cursor)) {
        if (!next) continue;
        const name = nameOf[tree.frame[next]];
        const group = groups.get(name) ?? { members: [], cursors: [] };
        groups.set(name, group);
        group.members.push(isCaller ? this.members[node][at] : next);
        group.cursors.push(next);
      }
    });
    return [...groups]
      .sort(([a], [b]) => a - b)
      .map(([, { members, cursors }]) => {
        this.frame.push(tree.frame[cursors[0]]);
        this.isCaller.push(isCaller);
        this.members.push(members);
        this.cursors.push(cursors);
        return this.parent.push(node) - 1;
      });
  }

  /** @param {number} node */
  stacksUnder(node) {
    return Int32Array.from(this.members[node].flatMap((one) => [...this.whole.stacksUnder(one)]));
  }

  /**
   * A caller has no self cost here, since every stack in the graph goes on to the function.
   * @param {Float64Array} values By stack.
   * @returns {import("./graph.js").Costs}
   */
  costs(values) {
    const { total, self } = this.whole.costs(values);
    /** @type {(node: number, cost: (member: number) => number) => number} */
    const sum = (node, cost) => this.members[node].reduce((all, one) => all + cost(one), 0);
    /** @type {Map<number, number>} */
    const totals = new Map();
    return {
      total: (node) => {
        const known = totals.get(node) ?? sum(node, total);
        totals.set(node, known);
        return known;
      },
      self: (node) => (this.isCaller[node] && this.parent[node] ? 0 : sum(node, self)),
    };
  }
}
