// The state of the page as the command-line flags that would give the same stacks.
import { shellQuote } from "../data/patterns.js";

/**
 * @typedef {import("./state.js").State} State
 * @typedef {{text: string, off: Partial<State>, side?: string}} Flag `off` takes it away.
 */

export const PATTERN_FLAGS = /** @type {const} */ ([
  ["include", "-I"],
  ["exclude", "-X"],
  ["focus", "--focus"],
  ["hide", "--hide"],
]);

/**
 * @param {import("../data/decode.js").Profile} profile
 * @param {import("../data/stacks.js").TimeRange} range
 * @param {boolean} byClock
 */
function rangeFlags({ origin, span }, range, byClock) {
  const [since, until] = range.map((time) => {
    if (!byClock)
      return `${(Math.max(0, time - (span?.[0] ?? 0)) / 1e9).toFixed(9).replace(/\.?0+$/, "")}s`;
    const instant = origin + BigInt(Math.round(time));
    const fraction = `.${String(instant % 1000000000n).padStart(9, "0")}`.replace(/\.?0+$/, "");
    return `${new Date(Number(instant / 1000000n)).toISOString().slice(0, 19)}${fraction}Z`;
  });
  return `--since ${since} --until ${until}`;
}

/**
 * @param {import("../data/model.js").View} view
 * @param {boolean} byClock
 */
export function flagsOf({ profile, state, column }, byClock) {
  /** @type {Flag[]} */
  const flags = [];
  const { range, second } = state;
  if (column !== profile.primary) {
    flags.push({ text: `--event ${shellQuote(state.event)}`, off: { event: "" } });
  }
  if (range) {
    const off = { range: second, second: null };
    flags.push({ text: rangeFlags(profile, range, byClock), off, side: second ? "before" : "" });
  }
  if (second) {
    flags.push({
      text: rangeFlags(profile, second, byClock),
      off: { second: null },
      side: "after",
    });
  }
  for (const [key, flag] of /** @type {const} */ ([["labels", "--label"], ...PATTERN_FLAGS])) {
    for (const value of state[key]) {
      const off = { [key]: state[key].filter((other) => other !== value) };
      flags.push({ text: `${flag} ${shellQuote(value)}`, off });
    }
  }
  if (state.foldRecursion) flags.push({ text: "--fold-recursion", off: { foldRecursion: false } });
  if (state.reverse) flags.push({ text: "--reverse", off: { reverse: false } });
  return flags;
}

/**
 * One line; for a diff of two ranges, one for each side.
 * @param {Flag[]} flags
 */
export function flagsText(flags) {
  const sides = flags.some(({ side }) => side) ? ["before", "after"] : [""];
  return sides
    .map((wanted) => flags.filter(({ side }) => !side || side === wanted))
    .map((line) => line.map(({ text }) => text).join(" "))
    .join("\n");
}
