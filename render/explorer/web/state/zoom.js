// Names a node in a URL by short hashes of the names on its path. Unlike a node's number, that
// still finds it after a filter has run or more samples have arrived.
import { pathTo } from "../data/graph.js";

/**
 * @typedef {import("../data/graph.js").Graph} Graph
 * @typedef {import("../data/decode.js").Profile} Profile
 */

const STEP_LENGTH = 5;

/**
 * @param {Profile} profile
 * @param {number} frame
 */
function stepFor({ names, frames }, frame) {
  const name = names[frames.name[frame]];
  let hash = 0x811c9dc5;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
  return (hash >>> 0).toString(36).padStart(STEP_LENGTH, "0").slice(-STEP_LENGTH);
}

/**
 * @param {Profile} profile
 * @param {Graph} graph
 * @param {number} node
 */
export function zoomPath(profile, graph, node) {
  return pathTo(graph, node)
    .map((step) => stepFor(profile, graph.frame[step]))
    .join("");
}

/**
 * The deepest node of the path that exists and has weight.
 * @param {Profile} profile
 * @param {Graph} graph
 * @param {(node: number) => number} weigh
 * @param {string} path
 */
export function followZoomPath(profile, graph, weigh, path) {
  let node = 0;
  for (let at = 0; at < path.length; at += STEP_LENGTH) {
    const step = path.slice(at, at + STEP_LENGTH);
    const next = graph
      .children(node)
      .find((child) => stepFor(profile, graph.frame[child]) === step);
    if (!next || !(weigh(next) > 0)) break;
    node = next;
  }
  return node;
}
