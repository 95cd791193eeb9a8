// What the page says of a server's data: what is left out of the numbers, and why there are none.
import { grouped } from "./format.js";

/**
 * @typedef {import("../data/feed.js").Status} Status
 * @typedef {import("../data/model.js").View} View
 */

/**
 * @param {number} count
 * @param {string} noun
 */
function countOf(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Why the numbers are lower than what was recorded, or "".
 * @param {Status | null} status
 * @param {View} view
 */
export function shortfallOf(status, { state }) {
  const { chunks, skipped } = status ?? {};
  if (skipped) return `Left out: ${countOf(skipped, "file")} that cannot be read`;
  if (!chunks) return "";
  const ranges = [state.range, state.second].filter((range) => range !== null);
  const here = chunks.faults.filter(({ from, to }) =>
    ranges.some((range) => from < range[1] && to > range[0]),
  );
  if (here.length) {
    return `These numbers lack ${countOf(here.length, "chunk")} that cannot be read: ${here[0].error}`;
  }
  if (ranges.some(([from, to]) => from < chunks.start - 1e9 && to > chunks.start)) {
    return "The range starts before the oldest chunk that is kept";
  }
  if (!chunks.unreadable) return "";
  const elsewhere = chunks.unreadable === chunks.faults.length ? " outside this range" : "";
  return `${countOf(chunks.unreadable, "chunk")}${elsewhere} cannot be read`;
}

/**
 * Why a range has no samples, if the filters are not the reason; otherwise "".
 * @param {Status | null} status
 * @param {View} view
 */
export function absenceOf(status, { state: { range }, profile }) {
  if (!status || !range) return "";
  const { chunks, recorder } = status;
  const kept = chunks ? [chunks.start, chunks.end] : profile.span;
  const way = "Press Esc to see the newest samples.";
  if (kept && range[1] <= kept[0] && (chunks || recorder)) {
    const gone = chunks ? "The chunks of this range have been deleted" : "This range is older than --history";
    return `${gone}. ${way}`;
  }
  const { time } = profile.log;
  const any = time.some((moment) => moment >= range[0] && moment < range[1]);
  return any ? "" : `There are no samples in this range. ${chunks || recorder ? way : ""}`.trim();
}
