// The filters that reshape the tree, in the order and with the meaning of the command line's.
import { matchFrames } from "./patterns.js";

/**
 * @typedef {import("./decode.js").Tree} Tree
 * @typedef {Pick<import("../state/state.js").State,
 *   "include" | "exclude" | "focus" | "hide" | "foldRecursion">} Filters
 */

/**
 * By node: 1 if a marked frame is on its stack.
 * @param {Tree} tree
 * @param {Uint8Array} marks By frame.
 */
function stacksThrough({ frame, end }, marks) {
  const found = new Uint8Array(frame.length);
  for (let node = 1; node < frame.length; node = marks[frame[node]] ? end[node] : node + 1) {
    if (marks[frame[node]]) found.fill(1, node, end[node]);
  }
  return found;
}

/** A tree that grows in any order, in which callees of one name are one node. */
class TreeBuilder {
  /**
   * @param {number} capacity
   * @param {Int32Array} nameOf By frame.
   */
  constructor(capacity, nameOf) {
    this.nameOf = nameOf;
    this.parent = new Int32Array(capacity);
    this.frame = new Int32Array(capacity);
    // Most nodes have one callee, which is found here without hashing.
    this.firstChild = new Int32Array(capacity);
    this.size = 1;
    this.bits = Math.ceil(Math.log2(capacity + 1)) + 1;
    this.slots = new Int32Array(2 ** this.bits);
  }

  /**
   * @param {number} parent
   * @param {number} frame
   */
  child(parent, frame) {
    const { nameOf, slots } = this;
    const name = nameOf[frame];
    const first = this.firstChild[parent];
    if (!first) {
      this.firstChild[parent] = this.size;
    } else if (nameOf[this.frame[first]] === name) {
      return first;
    } else {
      let at = Math.imul(Math.imul(parent, 0x85ebca6b) + name, 0x9e3779b1) >>> (32 - this.bits);
      for (let node; (node = slots[at]); at = (at + 1) & (slots.length - 1)) {
        if (this.parent[node] === parent && nameOf[this.frame[node]] === name) return node;
      }
      slots[at] = this.size;
    }
    this.parent[this.size] = parent;
    this.frame[this.size] = frame;
    return this.size++;
  }

  /** All nodes but the root, ordered by name. */
  byName() {
    const { nameOf, frame, size } = this;
    const next = new Int32Array(nameOf.length + 1);
    for (let node = 1; node < size; node++) next[nameOf[frame[node]] + 1]++;
    for (let name = 1; name < next.length; name++) next[name] += next[name - 1];
    const order = new Int32Array(size - 1);
    for (let node = 1; node < size; node++) order[next[nameOf[frame[node]]]++] = node;
    return order;
  }

  /** The tree in preorder, and each node's place in it. */
  finish() {
    const { parent, frame, size } = this;
    const extent = new Int32Array(size).fill(1);
    for (let node = size - 1; node > 0; node--) extent[parent[node]] += extent[node];
    const used = new Int32Array(size);
    const place = new Int32Array(size);
    const order = this.byName();
    for (let i = 0; i < order.length; i++) {
      place[order[i]] = used[parent[order[i]]] + 1;
      used[parent[order[i]]] += extent[order[i]];
    }
    const tree = { parent: used, end: new Int32Array(size), frame: new Int32Array(size) };
    for (let node = 0; node < size; node++) {
      const at = node && (place[node] += place[parent[node]]);
      tree.parent[at] = place[parent[node]];
      tree.end[at] = at + extent[node];
      tree.frame[at] = frame[node];
    }
    return { tree, place };
  }
}

/**
 * @param {import("./decode.js").Profile} profile
 * @param {Uint8Array | null} focused By node: whether it is at or under a focused frame.
 * @param {Filters} filters
 */
function reshapeTree(profile, focused, filters) {
  const { parent, frame } = profile.tree;
  const nameOf = profile.frames.name;
  const hidden = matchFrames(profile, filters.hide);
  const builder = new TreeBuilder(frame.length + 1, nameOf);
  const moved = new Int32Array(frame.length);
  for (let node = 1; node < frame.length; node++) {
    if (focused && !focused[node]) continue;
    const caller = moved[parent[node]];
    const repeats =
      filters.foldRecursion && caller && nameOf[builder.frame[caller]] === nameOf[frame[node]];
    moved[node] = hidden[frame[node]] || repeats ? caller : builder.child(caller, frame[node]);
  }
  const allHidden = filters.hide.length && builder.child(0, profile.hiddenFrame);
  const { tree, place } = builder.finish();
  for (let node = 1; node < moved.length; node++) moved[node] = place[moved[node] || allHidden];
  return { tree, moved };
}

/**
 * The filtered tree, and each row's node in it; -1 for a row that is dropped.
 * @param {import("./decode.js").Profile} profile
 * @param {Filters} filters
 */
export function applyFilters(profile, filters) {
  const [included, excluded, focused] = [filters.include, filters.exclude, filters.focus].map(
    (patterns) =>
      patterns.length ? stacksThrough(profile.tree, matchFrames(profile, patterns)) : null,
  );
  const { tree, moved } =
    focused || filters.hide.length || filters.foldRecursion
      ? reshapeTree(profile, focused, filters)
      : { tree: profile.tree, moved: null };
  const nodeOfRow = profile.rows.node.map((node) => {
    if (included?.[node] === 0 || excluded?.[node] || focused?.[node] === 0) return -1;
    return moved ? moved[node] : node;
  });
  return { tree, nodeOfRow };
}
