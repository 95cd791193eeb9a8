// Regular expressions over names, and the command line that applies the same ones.
import { withoutKindSuffix } from "./format.js";

/**
 * JavaScript's syntax, which agrees with PCRE2's in ordinary use, and PCRE2's leading (?i).
 * Throws a SyntaxError.
 * @param {string} pattern
 */
export function compilePattern(pattern) {
  return pattern.startsWith("(?i)") ? new RegExp(pattern.slice(4), "i") : new RegExp(pattern);
}

/**
 * What is wrong with a pattern, or "".
 * @param {string} pattern
 */
export function patternFault(pattern) {
  try {
    compilePattern(pattern);
    return "";
  } catch (error) {
    if (pattern.startsWith("*")) return "Patterns are regular expressions: leave out the first *";
    return `Bad regular expression: ${String(error).split(": ").at(-1)?.toLowerCase()}`;
  }
}

/**
 * The pattern that matches this name and no other.
 * @param {string} name
 */
export function exactPattern(name) {
  return `^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}$`;
}

/**
 * By frame: 1 if any of the patterns matches its name, with or without a suffix such as _[k].
 * The root's frame never does.
 * @param {import("./decode.js").Profile} profile
 * @param {string[]} patterns
 */
export function matchFrames({ names, frames }, patterns) {
  const regexes = patterns.filter((pattern) => !patternFault(pattern)).map(compilePattern);
  const marks = new Uint8Array(frames.name.length);
  for (let frame = 1; regexes.length && frame < marks.length; frame++) {
    const name = names[frames.name[frame]];
    const bare = withoutKindSuffix(name);
    marks[frame] = Number(
      regexes.some((regex) => regex.test(name) || (bare !== name && regex.test(bare))),
    );
  }
  return marks;
}

/** @param {string} word */
export function shellQuote(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
