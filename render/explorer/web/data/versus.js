// One value of a label, such as a host, against the rest of its values.
import { selectRows } from "./stacks.js";

/** Each of the rest is a run of its own, so that their spread is known, unless there are more. */
const MAX_SEPARATE_PEERS = 64;

/**
 * @param {string} label As KEY=VALUE.
 * @returns {string} KEY=
 */
export function labelPrefix(label) {
  return label.slice(0, label.indexOf("=") + 1);
}

/**
 * The other labels of the same key.
 * @param {import("./decode.js").Profile} profile
 * @param {string} label
 */
export function peersOf({ labelSets }, label) {
  const all = new Set(labelSets.flat().map((pair) => pair.join("=")));
  return [...all].filter((other) => other !== label && other.startsWith(labelPrefix(label))).sort();
}

/**
 * The rows of each run, as selectRows() gives them.
 * @param {import("./decode.js").Profile} profile
 * @param {import("./stacks.js").Stacks} stacks
 * @param {number} column
 * @param {{labels: string[], versus: string}} state
 */
export function selectVersus(profile, stacks, column, { labels, versus }) {
  const peers = peersOf(profile, versus);
  const groups = peers.length > MAX_SEPARATE_PEERS ? [peers] : peers.map((peer) => [peer]);
  /** @param {string[]} group */
  const select = (group) => selectRows(profile, stacks, column, [...labels, ...group]);
  return { before: groups.map(select), after: select([versus]) };
}
