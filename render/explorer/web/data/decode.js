// Reads the bytes that render/explorer/payload.c writes: a line of JSON, then streams of varints.
import { hideSuffixes } from "../text/format.js";

/**
 * @typedef {object} Column One event, or in a diff one run of one side.
 * @property {string} name
 * @property {string} unit
 * @property {boolean} counted Whether its counts are true numbers of samples.
 * @property {number} interval Between samples before the command line's filters, or 0.
 * @property {boolean} waits Whether it holds time off the CPU.
 * @property {"" | "before" | "after"} side
 * @property {string} source
 * @property {number} total
 * @property {number} unfiltered The total before the command line's filters, or 0.
 * @property {number} period What a sample weighs, or 1 if it is counted; 0 where noise is unknown.
 * @property {number} quantum Its weights are stored as multiples of this.
 *
 * @typedef {object} Rules Constants of render/views/time_rules.h and other C headers.
 * @property {number} minPauseSlots
 * @property {number} defaultInterval
 * @property {number} cellsPerOutlier
 * @property {number} maxOverlapRatio
 * @property {number} minWaitingShare
 * @property {string[]} kindSuffixes
 * @property {string} wakerSuffix
 *
 * @typedef {object} Header
 * @property {Rules} rules
 * @property {string} title
 * @property {string} subtitle
 * @property {string} command The command line that was recorded, if it is known.
 * @property {string} source
 * @property {{theme: string, inverted: boolean, sort: string, chart: boolean, reverse: boolean}} look
 * @property {import("../state/flags.js").Option[]} given The options that it was written with.
 * @property {number | null} skipped What --since cut off the start, if that is known.
 * @property {string[]} names In bytewise order.
 * @property {boolean} hasSource
 * @property {import("../panels/source.js").Listing[][]} [listings] By column, unless it is served.
 * @property {string[]} peerLabels The keys of the labels whose values can be ranked.
 * @property {import("../panels/hosts.js").Ranking[][]} rankings By column and key, likewise.
 * @property {string[]} modules
 * @property {string[]} kinds
 * @property {[string, string][][]} labelSets
 * @property {Column[]} columns
 * @property {number} hiddenFrame Stands for a stack of which every frame is hidden.
 * @property {number} primary
 * @property {boolean} normalized
 * @property {number} lost
 * @property {string} plainUnit What to call weights that come without a unit.
 * @property {{wall: boolean, start: string, duration: number, quantum: number} | null} time
 * @property {{frames: number, nodes: number, rows: number, samples: number}} sizes
 * @property {Record<string, import("../views/theme.js").Palette>} palettes By theme.
 * @property {import("../diff/compare.js").DiffOptions} diff
 *
 * @typedef {object} Tree Nodes in preorder, siblings by name. Node 0 is the root.
 * @property {Int32Array} parent
 * @property {Int32Array} end The node after the last descendant.
 * @property {Int32Array} frame
 *
 * @typedef {{fills: Int32Array, inks: Int32Array}} FrameColors By frame, as 0xRRGGBB.
 * @typedef {Awaited<ReturnType<typeof decodeProfile>>} Profile
 */

/** The bits of a row's traits: enum ff_moment of src/analysis/moments.h, and time off the CPU. */
export const TRAITS = { noMoment: 1, ends: 2, waiting: 4 };

class Varints {
  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  next() {
    let byte = this.bytes[this.at++];
    let value = byte & 127;
    for (let scale = 128; byte > 127; scale *= 128) {
      byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
    }
    return value;
  }

  /** @param {number} count */
  ids(count) {
    const values = new Int32Array(count);
    for (let i = 0; i < count; i++) values[i] = this.next();
    return values;
  }

  /** @param {number} count */
  numbers(count) {
    const values = new Float64Array(count);
    for (let i = 0; i < count; i++) values[i] = this.next();
    return values;
  }
}

/**
 * Nodes come in runs, in which each calls the next. A run gives the levels climbed since the node
 * before, and its length. Then each node gives its frame as a place among the frames that its
 * caller's frame has called so far; 0 announces a new one.
 * @param {Varints} input
 * @param {Header["sizes"]} sizes
 * @returns {Tree}
 */
function decodeTree(input, { frames, nodes }) {
  const parent = new Int32Array(nodes);
  const end = new Int32Array(nodes).fill(nodes);
  const frame = new Int32Array(nodes);
  for (let node = 1; node < nodes; ) {
    let caller = node - 1;
    for (let climb = input.next(); climb > 0; climb--) {
      end[caller] = node;
      caller = parent[caller];
    }
    parent[node++] = caller;
    for (let rest = input.next() - 1; rest > 0; rest--, node++) parent[node] = node - 1;
  }
  /** @type {number[][]} */
  const callees = Array.from({ length: frames }, () => []);
  for (let node = 1; node < nodes; node++) {
    const known = callees[frame[parent[node]]];
    const place = input.next() || known.push(input.next());
    frame[node] = known[place - 1];
  }
  return { parent, end, frame };
}

/**
 * @param {Varints} input
 * @param {number} frames
 * @returns {{plain: FrameColors, running?: FrameColors, waiting?: FrameColors}}
 */
function decodeColors(input, frames) {
  const next = () => ({ fills: input.ids(frames), inks: input.ids(frames) });
  const plain = next();
  return input.next() ? { plain, running: next(), waiting: next() } : { plain };
}

/** @param {Int32Array | Float64Array} values */
function accumulate(values) {
  for (let i = 1; i < values.length; i++) values[i] += values[i - 1];
}

/**
 * @param {Varints} input
 * @param {Header} header
 */
function decodeRows(input, { sizes: { rows: size }, columns }) {
  const rows = {
    traits: input.ids(size),
    node: input.ids(size),
    labels: input.ids(size),
    column: input.ids(size),
    count: input.numbers(size),
    weight: input.numbers(size),
  };
  accumulate(rows.node);
  for (let i = 0; i < size; i++) rows.weight[i] *= columns[rows.column[i]].quantum;
  return rows;
}

/**
 * Times are in nanoseconds, in order, and start at `offset`.
 * @param {Varints} input
 * @param {Header} header
 * @param {Int32Array} columnOfRow
 * @param {number} offset
 */
function decodeLog(input, { sizes: { samples: size }, columns, time }, columnOfRow, offset) {
  const log = {
    time: input.numbers(size),
    row: input.ids(size),
    count: input.ids(size),
    weight: input.numbers(size),
  };
  accumulate(log.time);
  const tick = time?.quantum ?? 1;
  for (let i = 0; i < size; i++) {
    log.time[i] = log.time[i] * tick + offset;
    log.weight[i] *= columns[columnOfRow[log.row[i]]].quantum;
  }
  return log;
}

/**
 * @param {Uint8Array<ArrayBuffer>} bytes Gzipped or not.
 * @param {bigint} [origin] The time that counts as 0; by default the profile's start.
 */
export async function decodeProfile(bytes, origin) {
  if (bytes[0] === 0x1f) {
    const plain = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    bytes = new Uint8Array(await new Response(plain).arrayBuffer());
  }
  const split = bytes.indexOf(10);
  /** @type {Header} */
  const header = JSON.parse(new TextDecoder().decode(bytes.subarray(0, split)));
  hideSuffixes([...header.rules.kindSuffixes, header.rules.wakerSuffix]);
  const input = new Varints(bytes.subarray(split + 1));
  const size = header.sizes.frames;
  const frames = { name: input.ids(size), module: input.ids(size), kind: input.ids(size) };
  accumulate(frames.name);
  /** @type {Record<string, ReturnType<typeof decodeColors>>} By theme. */
  const colors = { light: decodeColors(input, size), dark: decodeColors(input, size) };
  const tree = decodeTree(input, header.sizes);
  const rows = decodeRows(input, header);
  const start = BigInt(header.time?.start ?? 0);
  origin ??= start;
  const offset = Number(start - origin);
  const log = decodeLog(input, header, rows.column, offset);
  /** @type {import("./stacks.js").TimeRange | null} */
  const span = header.time && [offset, offset + header.time.duration + 1];
  return { ...header, frames, colors, tree, rows, log, origin, span };
}
