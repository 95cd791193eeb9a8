// Divides time into the heatmap's cells and an axis's ticks, on round numbers.
import { elapsed, timeOfDay } from "../text/format.js";
import { countBelow } from "../data/stacks.js";

/**
 * @typedef {import("../data/stacks.js").TimeRange} TimeRange
 * @typedef {{start: number, cell: number, rows: number, columns: number}} Grid Time runs up each
 *   column, then on to the next.
 */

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

/**
 * The weight in each cell.
 * @param {import("../data/decode.js").Profile["log"]} log
 * @param {Int32Array} selected By row: negative for one that does not count.
 * @param {Grid} grid
 */
export function weighCells({ time, row, weight }, selected, { start, cell, rows, columns }) {
  const cells = new Float64Array(rows * columns);
  for (let at = 0, i = countBelow(time, start); at < cells.length; at++) {
    let sum = 0;
    for (const end = start + (at + 1) * cell; i < time.length && time[i] < end; i++) {
      if (selected[row[i]] >= 0) sum += weight[i];
    }
    cells[at] = sum;
  }
  return cells;
}

/**
 * The weight drawn in the strongest colour. A few outliers do not wash out the rest.
 * @param {Float64Array} weights
 * @param {number} cellsPerOutlier
 */
export function hottest(weights, cellsPerOutlier) {
  const sorted = weights.filter((weight) => weight > 0).sort();
  return sorted[sorted.length - 1 - Math.floor(sorted.length / cellsPerOutlier)] ?? 1;
}
