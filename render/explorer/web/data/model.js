// From a profile and the page's state to the numbers shown. Each step is kept until one of its
// inputs changes, so a zoom recomputes nothing and a drag only weighs the stacks again.
import { patternError } from "../../../shared/search.js";
import { Comparison } from "../diff/compare.js";
import { LeafFirst, RootFirst } from "./graph.js";
import { matchFrames } from "./patterns.js";
import { findStacks, matchStacks, selectRows, sumOf, weighStacks } from "./stacks.js";
import { labelPrefix, selectVersus } from "./versus.js";
import { followZoomPath } from "../state/zoom.js";

/**
 * @typedef {import("./decode.js").Profile} Profile
 * @typedef {import("../state/state.js").State} State
 * @typedef {import("./stacks.js").TimeRange} TimeRange
 * @typedef {ReturnType<typeof deriveView>} View
 */

export class Memo {
  /** @type {Map<string, {inputs: unknown[], value: unknown}>} */
  entries = new Map();

  /**
   * Arrays among the inputs are compared by content, anything else by identity.
   * @template Value
   * @param {string} name
   * @param {unknown[]} inputs
   * @param {() => Value} compute
   * @returns {Value}
   */
  get(name, inputs, compute) {
    inputs = inputs.map((input) => (Array.isArray(input) ? JSON.stringify(input) : input));
    let entry = this.entries.get(name);
    if (!entry || entry.inputs.some((input, i) => input !== inputs[i])) {
      entry = { inputs, value: compute() };
      this.entries.set(name, entry);
    }
    return /** @type {Value} */ (entry.value);
  }
}

/** @param {Profile} profile */
export function isDiff(profile) {
  return profile.columns[0].side !== "";
}

/**
 * The weights of each run: one for a plain profile, and those of both sides for a diff.
 * @param {Memo} memo
 * @param {Profile} profile
 * @param {State} state
 * @param {{stacks: import("./stacks.js").Stacks, selected: Int32Array, column: number}} rows
 */
function weighRuns(memo, profile, state, { stacks, selected, column }) {
  if (isDiff(profile)) {
    /** @param {string} wanted */
    const side = (wanted) =>
      profile.columns.flatMap(({ side }, column) => {
        if (side !== wanted) return [];
        const rows = selectRows(profile, stacks, column, state.labels);
        return [{ ...weighStacks(profile, stacks, rows, null), column }];
      });
    return { before: side("before"), after: side("after") };
  }
  if (state.versus) {
    const sides = memo.get("versus", [selected, state.versus], () =>
      selectVersus(profile, stacks, column, state),
    );
    /** @param {Int32Array} rows */
    const weigh = (rows) => ({ ...weighStacks(profile, stacks, rows, state.range), column });
    const before = sides.before.map(weigh).filter(({ weight }) => sumOf(weight) > 0);
    return { before, after: [weigh(sides.after)] };
  }
  /** @param {"range" | "second"} key */
  const run = (key) => ({
    ...memo.get(key, [selected, state[key]], () =>
      weighStacks(profile, stacks, selected, state[key]),
    ),
    column,
  });
  return state.second
    ? { before: [run("range")], after: [run("second")] }
    : { before: [], after: [run("range")] };
}

/**
 * @param {Profile} profile
 * @param {TimeRange} range
 * @returns {number} The part of its length that lies in the recording.
 */
export function recordedLength({ span }, [from, to]) {
  return Math.max(1, Math.min(to, span?.[1] ?? to) - Math.max(from, span?.[0] ?? from));
}

/**
 * @param {Profile} profile
 * @param {State} state
 * @returns {import("../diff/compare.js").Scaling}
 */
function scalingOf(profile, { range, second, normalize, versus }) {
  if (versus) return "total";
  if (!range || !second) return profile.normalized ? "total" : 1;
  if (normalize !== "rate") return normalize === "1" ? "total" : 1;
  return recordedLength(profile, second) / recordedLength(profile, range);
}

/**
 * Drops state that this profile cannot show, which a link to another profile may hold.
 * @param {Profile} profile
 * @param {State} state
 * @returns {State}
 */
export function feasibleState(profile, state) {
  const chart = state.chart && Boolean(profile.span);
  const versus = chart || isDiff(profile) || !labelPrefix(state.versus) ? "" : state.versus;
  const labels = state.labels.filter((label) => !versus || !label.startsWith(labelPrefix(versus)));
  state = {
    ...state,
    versus,
    labels,
    second: versus ? null : state.second,
    sandwich: state.sandwich && !chart,
    source: state.source && profile.hasSource,
    hosts: state.hosts && profile.peerLabels.length > 0,
  };
  if (state.sandwich) state = { ...state, reverse: false, zoom: "" };
  if (!profile.span) return { ...state, range: null, second: null, span: null, chart: false };
  if (!state.range || state.chart) state = { ...state, second: null };
  return state.chart ? { ...state, reverse: false, inverted: true, zoom: "" } : state;
}

/**
 * @param {Memo} memo
 * @param {Profile} profile
 * @param {State} state
 */
export function deriveView(memo, profile, state) {
  const { include, exclude, focus, hide, foldRecursion, labels, range, second } = state;
  const stacks = memo.get("stacks", [profile, include, exclude, focus, hide, foldRecursion], () =>
    findStacks(profile, state),
  );
  const named = state.event ? profile.columns.findIndex(({ name }) => name === state.event) : -1;
  const column = named < 0 || isDiff(profile) ? profile.primary : named;
  const selected = memo.get("rows", [stacks, column, labels], () =>
    selectRows(profile, stacks, column, labels),
  );
  const runs = memo.get("runs", [selected, range, second, state.versus], () =>
    weighRuns(memo, profile, state, { stacks, selected, column }),
  );
  const graph = memo.get("graph", [stacks, state.reverse], () =>
    state.reverse ? new LeafFirst(stacks) : new RootFirst(stacks),
  );
  const scaling = scalingOf(profile, state);
  const comparison = memo.get("comparison", [graph, runs, scaling], () =>
    runs.before.length ? new Comparison(profile, graph, runs, scaling) : null,
  );
  const weights = comparison?.weights.after ?? runs.after[0].weight;
  const costs = memo.get(
    "costs",
    [graph, weights],
    () => comparison?.after ?? graph.costs(weights),
  );
  const searching = state.search && !patternError(state.search);
  const marks = memo.get("marks", [profile, state.search], () =>
    searching ? matchFrames(profile, [state.search]) : null,
  );
  const hits = memo.get("hits", [stacks, marks], () => marks && matchStacks(stacks, marks));
  /** @param {number} node */
  const extent = (node) => costs.total(node) + (comparison?.before.total(node) ?? 0);
  return {
    profile,
    state,
    stacks,
    column,
    unit: profile.columns[column].unit || profile.plainUnit,
    /** By row: its stack, or -1. */
    selected,
    graph: /** @type {import("./graph.js").Graph} */ (graph),
    runs,
    scaling,
    comparison,
    /** By stack; in a diff, those of the after side. */
    weights,
    costs,
    total: costs.total(0),
    /** Sample counts, where they are known and say more than the weights do. */
    counts: () => {
      const { counted, unit } = profile.columns[column];
      if (comparison || !counted || !unit || unit === "samples") return null;
      return memo.get("counts", [graph, runs], () => graph.costs(runs.after[0].count));
    },
    /** A node's weight on both sides of a diff, so that a removed frame has some. */
    extent,
    zoom: followZoomPath(profile, graph, extent, state.zoom),
    /** By frame and by stack: what the search found. */
    marks,
    hits,
    matched: hits ? sumOf(weights, hits) : 0,
    /** The selected function's name, or -1. */
    chosen: memo.get("chosen", [profile, state.selected], () =>
      state.selected ? profile.names.indexOf(state.selected) : -1,
    ),
  };
}

/**
 * @param {View} view
 * @param {number} frame
 */
export function frameName({ profile }, frame) {
  return frame ? profile.names[profile.frames.name[frame]] : "all";
}
