// When the waits of a wall, off-CPU or lock profile began. A sample says only when it was logged.
import { TRAITS } from "./decode.js";

/**
 * @typedef {import("./decode.js").Profile} Profile
 * @typedef {{time: number[], length: number[], traits: number[]}} Waits One thread's, in order.
 */

/** @param {[string, string][]} labels */
export function threadOf(labels) {
  const { thread, tid, pid, host, command = "" } = Object.fromEntries(labels);
  const label = tid ? `tid=${tid}` : thread ? `thread=${thread}` : "";
  const title = [host, thread, tid].filter(Boolean).join(" · ") || "all threads";
  // In a trace, each process may number its threads from 0.
  return { label, title, command, key: `${host} ${pid} ${label}` };
}

/**
 * Whether a sample's time is its end: the reading in which a thread's samples overlap less.
 * @param {Waits[]} lanes
 * @param {number} maxOverlapRatio
 */
function areLoggedAtEnd(lanes, maxOverlapRatio) {
  let [fromStart, fromEnd] = [0, 0];
  for (const { time, length, traits } of lanes) {
    for (let i = 1; i < time.length; i++) {
      if ((traits[i - 1] | traits[i]) & TRAITS.noMoment) continue;
      fromStart += Math.max(length[i - 1] - (time[i] - time[i - 1]), 0);
      fromEnd += Math.max(length[i] - (time[i] - time[i - 1]), 0);
    }
  }
  return fromEnd < maxOverlapRatio * fromStart;
}

/**
 * Moves samples to where their time began, as render/views/chart_samples.c does.
 * @param {Waits[]} lanes
 * @param {number} earliest
 * @param {number} maxOverlapRatio
 */
export function placeWaits(lanes, earliest, maxOverlapRatio) {
  const atEnd = areLoggedAtEnd(lanes, maxOverlapRatio);
  for (const { time, length } of lanes) {
    for (let i = time.length - 1; i >= 0; i--) {
      const start = Math.min(time[i] - (atEnd ? length[i] : 0), (time[i + 1] ?? Infinity) - length[i]);
      time[i] = Math.max(start, earliest);
    }
  }
}

/**
 * By sample of the log: when it began, for those of the selected rows.
 * @param {Profile} profile
 * @param {Int32Array} selected By row: negative for one that does not count.
 */
export function findWaitStarts({ log, rows, labelSets, rules }, selected) {
  const threads = labelSets.map(threadOf);
  /** @type {Map<string, Waits & {samples: number[]}>} */
  const lanes = new Map();
  for (let i = 0; i < log.time.length; i++) {
    const row = log.row[i];
    const { key, label } = threads[rows.labels[row]];
    // Samples that name no thread may be those of many, and so may overlap.
    if (selected[row] < 0 || !label || rows.traits[row] & TRAITS.noMoment) continue;
    const lane = lanes.get(key) ?? { time: [], length: [], traits: [], samples: [] };
    lanes.set(key, lane);
    lane.time.push(log.time[i]);
    lane.length.push(log.weight[i]);
    lane.traits.push(rows.traits[row]);
    lane.samples.push(i);
  }
  placeWaits([...lanes.values()], -Infinity, rules.maxOverlapRatio);
  const starts = log.time.slice();
  for (const { time, samples } of lanes.values()) samples.forEach((sample, i) => (starts[sample] = time[i]));
  return starts;
}
