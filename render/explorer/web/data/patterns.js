// Regular expressions over names, and the command line that applies the same ones.
import { compilePattern, patternError } from "../../../shared/search.js";
import { withoutSuffix } from "../../../shared/suffix.js";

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
export function matchFrames({ names, frames, rules }, patterns) {
  const regexes = patterns
    .filter((pattern) => !patternError(pattern))
    .map((pattern) => compilePattern(pattern));
  const marks = new Uint8Array(frames.name.length);
  for (let frame = 1; regexes.length && frame < marks.length; frame++) {
    const name = names[frames.name[frame]];
    const bare = withoutSuffix(name, rules.kindSuffixes);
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
