// The flags that give the page's stacks from the file that it was made of: those that it was written
// with, then its own. Where the command line's fixed order would give other numbers, --then is used.
import { shellQuote } from "../data/patterns.js";
import { labelPrefix, peersOf } from "../data/versus.js";

/**
 * @typedef {import("./state.js").State} State
 * @typedef {import("../data/stacks.js").TimeRange} TimeRange
 * @typedef {import("../data/decode.js").Profile} Profile
 * @typedef {[name: string, value?: string]} Option
 * @typedef {{text: string, off?: Partial<State>, side?: string}} Flag `off` takes it away. A flag
 *   that the page was written with has none.
 * @typedef {{byClock: boolean, span: TimeRange | null}} Times
 */

/** The filters that work on stacks, in the order of filters/transform/transform.c. */
const STACK_FILTERS = (
  "include exclude focus hide replace strip-hex fold-recursion reverse group-by max-depth " +
  "min-percent then"
).split(" ");
/** What these keep depends on all the samples, so no filter can be moved before them. */
const WEIGHING_FILTERS = ["drop-idle", "min-percent", "then"];
/** These work on the reversed stacks. */
const AFTER_REVERSE = STACK_FILTERS.slice(STACK_FILTERS.indexOf("reverse") + 1);
/** @type {Record<string, string>} */
const SHORT_FLAGS = { include: "-I", exclude: "-X" };

/** @param {Option} option */
function spell([name, value]) {
  const flag = SHORT_FLAGS[name] ?? `--${name}`;
  return value === undefined ? flag : `${flag} ${shellQuote(value)}`;
}

/**
 * @param {Option} option
 * @param {boolean} late
 */
function spellAt(option, late) {
  return spell(late ? ["then", option.join("=")] : option);
}

/**
 * @param {Profile} profile
 * @param {string[]} names
 */
function wasGiven({ given }, names) {
  return given.some(([name]) => names.includes(name));
}

/**
 * @param {Profile} profile
 * @param {number} time
 * @param {number | null} start The offset that the page's start has; null for a clock time.
 */
function timeText({ origin, span }, time, start) {
  if (start !== null) {
    const offset = start + Math.max(0, time - (span?.[0] ?? 0));
    return `${(offset / 1e9).toFixed(9).replace(/\.?0+$/, "")}s`;
  }
  const instant = origin + BigInt(Math.round(time));
  const fraction = `.${String(instant % 1000000000n).padStart(9, "0")}`.replace(/\.?0+$/, "");
  return `${new Date(Number(instant / 1000000n)).toISOString().slice(0, 19)}${fraction}Z`;
}

/**
 * Unless it is late, it replaces the range that the page was written with, and stays within that.
 * @param {Profile} profile
 * @param {TimeRange} range
 * @param {Times} times
 * @param {boolean} late
 */
function rangeText(profile, range, { byClock, span }, late) {
  const start = byClock ? null : late ? 0 : profile.skipped;
  const [since, until] = range.map((time) => timeText(profile, time, start));
  // The end is cut first, since cutting the start moves the point that offsets count from.
  if (late) return `${spellAt(["until", until], true)} ${spellAt(["since", since], true)}`;
  /** @type {(name: string, own: string, outside: boolean) => string} */
  const end = (name, own, outside) =>
    spell((outside && profile.given.find(([given]) => given === name)) || [name, own]);
  const [first, last] = span ?? [-Infinity, Infinity];
  return `${end("since", since, range[0] <= first)} ${end("until", until, range[1] >= last - 1)}`;
}

/**
 * Whether one of the page's filters would have another effect among those it was written with.
 * @param {Profile} profile
 * @param {string} name
 */
function mustFollow(profile, name) {
  // Two of -I, or of --focus, are alternatives on the command line.
  const alternative = name === "include" || name === "focus";
  const later = STACK_FILTERS.slice(STACK_FILTERS.indexOf(name) + Number(!alternative));
  const harmless = ["reverse", "exclude", name === "hide" ? "" : "fold-recursion"];
  const literal = name !== "fold-recursion" && wasGiven(profile, ["fixed-strings"]);
  return literal || wasGiven(profile, later.filter((other) => !harmless.includes(other)));
}

/**
 * @param {Profile} profile
 * @param {State} state
 */
function stackFlags(profile, state) {
  /** @type {Flag[]} */
  const flags = [];
  let late = false;
  for (const name of /** @type {const} */ (["include", "exclude", "focus", "hide"])) {
    const patterns = state[name];
    if (!patterns.length) continue;
    late ||= mustFollow(profile, name);
    if (late && patterns.length > 1 && (name === "include" || name === "focus")) {
      const any = patterns.map((pattern) => `(?:${pattern})`).join("|");
      flags.push({ text: spellAt([name, any], true), off: { [name]: [] } });
      continue;
    }
    for (const pattern of patterns) {
      const off = { [name]: patterns.filter((other) => other !== pattern) };
      flags.push({ text: spellAt([name, pattern], late), off });
    }
  }
  if (state.foldRecursion) {
    late ||= mustFollow(profile, "fold-recursion");
    flags.push({ text: spellAt(["fold-recursion"], late), off: { foldRecursion: false } });
  }
  const turnsLate = wasGiven(profile, AFTER_REVERSE);
  let reversed = turnsLate && profile.look.reverse;
  if (reversed && (flags.length || !state.reverse)) {
    flags.unshift({ text: spellAt(["reverse"], true), off: flags.length ? undefined : { reverse: true } });
    reversed = false;
  }
  if (state.reverse && !reversed) {
    flags.push({ text: spellAt(["reverse"], late || turnsLate), off: { reverse: false } });
  }
  return flags;
}

/**
 * @param {Pick<import("../data/model.js").View, "profile" | "state" | "column">} view
 * @param {Times} times
 */
export function flagsOf({ profile, state, column }, times) {
  const { range, second, versus } = state;
  const weighed = wasGiven(profile, WEIGHING_FILTERS);
  const lateRange = weighed || (profile.skipped === null && !times.byClock);
  const replaced = [
    ...(range && !lateRange ? ["since", "until"] : []),
    ...(wasGiven(profile, AFTER_REVERSE) ? [] : ["reverse"]),
  ];
  /** @type {Flag[]} */
  const flags = profile.given
    .filter(([name]) => !replaced.includes(name))
    .filter(([name, value]) => !(versus && name === "label" && value?.startsWith(labelPrefix(versus))))
    .map((option) => ({ text: spell(option) }));
  if (column !== profile.primary) {
    flags.push({ text: spell(["event", state.event]), off: { event: "" } });
  }
  if (range) {
    const text = rangeText(profile, range, times, lateRange);
    flags.push({ text, off: { range: second, second: null }, side: second ? "before" : "" });
  }
  if (second) {
    const text = rangeText(profile, second, times, lateRange);
    flags.push({ text, off: { second: null }, side: "after" });
  }
  if (versus) {
    const off = { versus: "" };
    const rest = peersOf(profile, versus).map((peer) => spell(["label", peer]));
    if (rest.length) flags.push({ text: rest.join(" "), off, side: "before" });
    flags.push({ text: spell(["label", versus]), off, side: rest.length ? "after" : "" });
  }
  for (const label of state.labels) {
    const key = `${label.split("=")[0]}=`;
    const again = profile.given.some(([name, value]) => name === "label" && value?.startsWith(key));
    const off = { labels: state.labels.filter((other) => other !== label) };
    flags.push({ text: spellAt(["label", label], weighed || again), off });
  }
  return [...flags, ...stackFlags(profile, state)];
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
