// Turns what the user typed into a regular expression.

/**
 * JavaScript's syntax, which agrees with PCRE2's in ordinary use, and PCRE2's leading (?i).
 * Throws a SyntaxError.
 * @param {string} pattern
 */
export function compilePattern(pattern, ignoreCase = false) {
  if (pattern.startsWith("(?i)")) return new RegExp(pattern.slice(4), "i");
  return new RegExp(pattern, ignoreCase ? "i" : "");
}

/**
 * What is wrong with a pattern, or "".
 * @param {string} pattern
 */
export function patternError(pattern) {
  try {
    compilePattern(pattern);
    return "";
  } catch (error) {
    if (pattern.startsWith("*")) return "Patterns are regular expressions: leave out the first *";
    return `Bad regular expression: ${String(error).split(": ").at(-1)?.toLowerCase()}`;
  }
}
