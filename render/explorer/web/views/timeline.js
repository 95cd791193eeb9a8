// Divides time into the heatmap's cells and an axis's ticks, on round numbers.
import { elapsed, quantity, timeOfDay } from "../text/format.js";
import { TRAITS } from "../data/decode.js";
import { countBelow } from "../data/stacks.js";
import { findWaitStarts } from "../data/waits.js";

/**
 * @typedef {import("../data/stacks.js").TimeRange} TimeRange
 * @typedef {{start: number, cell: number, rows: number, columns: number}} Grid Time runs up each
 *   column, then on to the next.
 */

/** A wait of this share of a range may put the range's total far out. */
const NOTABLE_WAIT = 0.1;
const SECOND = 1e9;
const MINUTE = 60 * SECOND;
const DECIMAL_STEPS = [1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9].flatMap((ten) => [ten, 2 * ten, 5 * ten]);
const CLOCK_STEPS = [10, 30].map((seconds) => seconds * SECOND);
const LONG_STEPS = [1, 2, 5, 10, 30, 60, 120, 360, 720, 1440, 10080].map((count) => count * MINUTE);
const ROUND_STEPS = [...DECIMAL_STEPS, ...CLOCK_STEPS, ...LONG_STEPS];

/** @param {number} least */
function roundStep(least) {
  return ROUND_STEPS.find((step) => step >= least) ?? Math.ceil(least / SECOND) * SECOND;
}

/** Names times: by the clock where a recording is long or goes on, otherwise from its start. */
export class TimeAxis {
  /**
   * @param {bigint} origin
   * @param {boolean} byClock
   */
  constructor(origin, byClock) {
    this.origin = origin;
    this.byClock = byClock;
  }

  /**
   * @param {number} time
   * @param {number} step
   */
  floor(time, step) {
    const zone = new Date(Number(this.origin / 1000000n)).getTimezoneOffset() * MINUTE;
    const phase = this.byClock ? Number((this.origin - BigInt(zone)) % BigInt(step)) : 0;
    return Math.floor((time + phase) / step) * step - phase;
  }

  /**
   * @param {number} time
   * @param {number} step The precision needed.
   */
  name(time, step) {
    if (this.byClock) return timeOfDay(this.origin, time, step);
    const decimals = Math.max(0, 9 - Math.floor(Math.log10(step)));
    return step < SECOND ? `${Number((time / SECOND).toFixed(decimals))} s` : elapsed(time);
  }

  /**
   * @param {TimeRange} range
   * @param {number} width
   * @param {number} [finest]
   */
  ticks([from, to], width, finest = 0) {
    const step = roundStep(Math.max(finest, ((to - from) * 90) / width));
    const ticks = [];
    for (let time = this.floor(from, step); time < to; time += step) {
      const x = ((time - from) / (to - from)) * width;
      if (x >= 0 && x < width - 50) ticks.push({ x, text: this.name(time, step) });
    }
    return ticks;
  }

  /**
   * @param {TimeRange} span
   * @param {number} mostColumns
   * @returns {Grid}
   */
  grid([from, to], mostColumns) {
    const column = roundStep(Math.max(1e4, (to - from) / mostColumns));
    const rows = column < 30 * SECOND || column === 5 * MINUTE || column === 10 * MINUTE ? 10 : 12;
    const start = this.floor(from, column);
    return { start, cell: column / rows, rows, columns: Math.ceil((to - start) / column) };
  }
}

/** @type {WeakMap<Int32Array, Float64Array>} By selection of rows. */
const WAIT_STARTS = new WeakMap();

/** @param {Pick<import("../data/model.js").View, "profile" | "unit" | "column">} view */
function weighsWaits({ profile, unit, column }) {
  return unit === "nanoseconds" && profile.columns[column].waits;
}

/**
 * Each wait goes into the cells that it lasted for.
 * @param {Pick<import("../data/model.js").View, "profile" | "selected">} view
 * @param {Int32Array} selected Some of the view's rows.
 * @param {Grid} grid
 */
function spreadWaits({ profile, selected: all }, selected, { start, cell, rows, columns }) {
  const { time, row, weight } = profile.log;
  const starts = WAIT_STARTS.get(all) ?? findWaitStarts(profile, all);
  WAIT_STARTS.set(all, starts);
  const cells = new Float64Array(rows * columns);
  const [first, last] = [Math.max(start, profile.span?.[0] ?? start), start + cells.length * cell];
  let unplaced = 0;
  for (let i = 0; i < time.length; i++) {
    if (selected[row[i]] < 0) continue;
    if (profile.rows.traits[row[i]] & TRAITS.noMoment) {
      if (time[i] >= start && time[i] < last) unplaced += weight[i];
      continue;
    }
    const [from, to] = [Math.max(starts[i], first) - start, Math.min(starts[i] + weight[i], last) - start];
    for (let at = Math.floor(from / cell); from < to && at * cell < to; at++) {
      cells[at] += Math.min(to, (at + 1) * cell) - Math.max(from, at * cell);
    }
  }
  return { cells, unplaced };
}

/**
 * The weight in each cell, as in render/views/heatmap.c, and the weight that belongs in none.
 * @param {Pick<import("../data/model.js").View, "profile" | "unit" | "column" | "selected">} view
 * @param {Int32Array} selected By row: negative for one that does not count.
 * @param {Grid} grid
 */
export function weighCells(view, selected, grid) {
  if (weighsWaits(view)) return spreadWaits(view, selected, grid);
  const { profile, unit } = view;
  const { start, cell, rows, columns } = grid;
  const { time, row, weight } = profile.log;
  const { traits } = profile.rows;
  const cells = new Float64Array(rows * columns);
  let unplaced = 0;
  for (let at = 0, i = countBelow(time, start); at < cells.length; at++) {
    for (const end = start + (at + 1) * cell; i < time.length && time[i] < end; i++) {
      if (selected[row[i]] < 0) continue;
      if (traits[row[i]] & TRAITS.noMoment) {
        unplaced += weight[i];
        continue;
      }
      let rest = weight[i];
      let into = at;
      if (traits[row[i]] & TRAITS.ends && unit === "nanoseconds") {
        for (let room = time[i] - (end - cell); into && rest > room; room = cell) {
          cells[into--] += room;
          rest -= room;
        }
      }
      cells[into] += rest;
    }
  }
  return { cells, unplaced };
}

/**
 * What the heatmap leaves out, and what the selected ranges count although it may lie outside them.
 * @param {import("../data/model.js").View} view
 * @param {number} unplaced From weighCells().
 */
export function heatNote(view, unplaced) {
  const { profile, selected, state, unit } = view;
  const { time, row, weight } = profile.log;
  let [lumps, longest] = [0, 0];
  for (const [from, to] of [state.range, state.second].filter((range) => range !== null)) {
    for (let i = countBelow(time, from); time[i] < to; i++) {
      if (selected[row[i]] < 0) continue;
      if (profile.rows.traits[row[i]] & TRAITS.noMoment) lumps += weight[i];
      else longest = Math.max(longest, weight[i] / (to - from));
    }
  }
  if (weighsWaits(view) && longest > NOTABLE_WAIT) return "A range counts each wait whole, where it was logged";
  if (lumps) return `The range includes ${quantity(lumps, unit)} with no known moment`;
  return unplaced ? `Not drawn: ${quantity(unplaced, unit)} with no known moment` : "";
}

/**
 * The colour scale of render/views/heatmap.c. Its lower half is linear and its upper half
 * logarithmic, so that a spike of any size stands out and does not turn the rest pale.
 * @param {Float64Array} weights
 * @param {number} cellsPerOutlier
 */
export function heatScale(weights, cellsPerOutlier) {
  const sorted = weights.filter((weight) => weight > 0).sort();
  // A steady load must not look like one long spike.
  const top = Math.max(sorted.at(-1) ?? 0, 2 * (sorted[(sorted.length - 1) >> 1] ?? 0));
  const usual = sorted[sorted.length - 1 - Math.floor(sorted.length / cellsPerOutlier)] ?? 0;
  const middle = Math.min(usual, top / 2);
  /** @param {number} weight Gives 0 to 1. */
  const level = (weight) =>
    weight <= middle
      ? weight && weight / middle / 2
      : (1 + Math.log(weight / middle) / Math.log(top / middle)) / 2;
  return { middle, top, level };
}
