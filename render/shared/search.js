// Turns what the user typed, in the command line's syntax (PCRE2), into a test of names. What
// JavaScript spells differently is translated, and what it lacks is refused.

/** @type {Record<string, string>} */
const POSIX_CLASSES = {
  alnum: "0-9A-Za-z",
  alpha: "A-Za-z",
  ascii: "\\x00-\\x7f",
  blank: "\\t ",
  cntrl: "\\x00-\\x1f\\x7f",
  digit: "0-9",
  graph: "!-~",
  lower: "a-z",
  print: " -~",
  punct: "!-\\/:-@\\[-`\\{-~",
  space: "\\t-\\r ",
  upper: "A-Z",
  word: "\\w",
  xdigit: "0-9A-Fa-f",
};

/** @type {Record<string, string>} Escapes that stand for characters, as the inside of a class. */
const ESCAPED_SETS = {
  a: "\\x07",
  e: "\\x1b",
  h: "\\t \\xa0",
  H: "\\x00-\\x08\\n-\\x1f!-\\x9f\\xa1-\\u{10ffff}",
  s: "\\t-\\r ",
  S: "\\x00-\\x08\\x0e-\\x1f!-\\u{10ffff}",
  v: "\\n-\\r\\x85",
};

/** @type {Record<string, string>} */
const ESCAPED_PLACES = { A: "^", G: "^", z: "$", Z: "$", b: "\\b", B: "\\B", K: "", N: "[^\\n]" };

const ESCAPE = /\\Q[^]*?(?:\\E|$)|\\[pPx]\{[^}]*\}|\\[pP].|\\x[\da-fA-F]{0,2}|\\k<\w+>|\\[^]?/.source;
const CLASS = /\[\^?\]?(?:\[:\^?\w+:\]|\\Q[^]*?\\E|\\[^]|[^\]\\])*\]/.source;
const GROUP = /\(\?#[^)]*\)|\(\?P?<\w+>|\(\?(?:[:=!]|<[=!]|-?i:)|\([?*][^)]?/.source;
const REPEAT = /(?:[*+?]|\{\d+(?:,\d*)?\})[+?]?/.source;
const PATTERN_PART = new RegExp(`${ESCAPE}|${CLASS}|${GROUP}|${REPEAT}|[^]`, "g");
const CLASS_PART = new RegExp(`${ESCAPE}|\\[:\\^?\\w+:\\]|[^]`, "g");

/**
 * @param {string} part
 * @returns {never}
 */
function refusePart(part) {
  throw new SyntaxError(`${part} works only on the command line`);
}

/** @param {string} text */
function literally(text) {
  return text.replace(/[ -/:-@[-`{-~]/g, (mark) => `\\x${mark.charCodeAt(0).toString(16)}`);
}

/**
 * @param {string} part Starts with a backslash.
 * @param {boolean} inClass
 */
function translateEscape(part, inClass) {
  const letter = part[1];
  const argument = part.slice(2).replace(/^\{|\}$/g, "");
  if (!letter) return part;
  if (letter === "Q") return literally(part.slice(2).replace(/\\E$/, ""));
  if (letter === "E") return "";
  if (letter === "x") return `\\u{${argument || 0}}`;
  if (letter === "p" || letter === "P") {
    const name = argument.replace(/^\^/, "");
    const negated = (letter === "P") !== (name !== argument);
    return `\\${negated ? "P" : "p"}{${/^([A-Z][a-z]?|Any)$/.test(name) ? "" : "Script="}${name}}`;
  }
  if (letter in ESCAPED_SETS) return inClass ? ESCAPED_SETS[letter] : `[${ESCAPED_SETS[letter]}]`;
  if (!inClass && letter in ESCAPED_PLACES) return ESCAPED_PLACES[letter];
  if (/[dDwWfnrtb]/.test(letter) || (!inClass && /[1-9k]/.test(letter))) return part;
  return /[a-z\d]/i.test(letter) ? refusePart(part) : literally(letter);
}

/** @param {string} whole */
function translateClass(whole) {
  if (/^\[:\^?\w+:\]$/.test(whole)) throw new SyntaxError(`write [${whole}]`);
  const opening = whole.startsWith("[^") ? "[^" : "[";
  const parts = whole.slice(opening.length, -1).match(CLASS_PART) ?? [];
  if (!parts.length) throw new SyntaxError("a class lacks its end");
  const inside = parts.map((part) => {
    if (part[0] === "\\") return translateEscape(part, true);
    if (part.length > 1) return POSIX_CLASSES[part.slice(2, -2)] ?? refusePart(part);
    return part === "-" ? part : literally(part);
  });
  return `${opening}${inside.join("")}]`;
}

/** @param {string} part */
function translatePart(part) {
  if (part[0] === "\\") return translateEscape(part, false);
  if (part.length === 1) return part === "." ? "[^\\n]" : "]{}".includes(part) ? literally(part) : part;
  // As in src/base/regex.c, the name of an unnamed function stands for itself.
  if (/^\[[^[\]\\]+\+0x[\da-fA-F]+\]$/.test(part)) return literally(part);
  if (part[0] === "[") return translateClass(part);
  if (part.startsWith("(?#")) return "";
  if (part[0] !== "(") return part.endsWith("+") ? refusePart(`a possessive ${part}`) : part;
  return /^\(\?(P?<.|[:=!]|-?i:)/.test(part) ? part.replace("?P<", "?<") : refusePart(part);
}

/** @param {string} text */
function isAscii(text) {
  return !/[\u0080-\uffff]/.test(text);
}

/**
 * Throws a SyntaxError.
 * @param {string} pattern
 * @returns {{test: (name: string) => boolean}}
 */
export function compilePattern(pattern, ignoreCase = false) {
  const rest = pattern.replace(/^(\^?)\(\?i\)/, "$1");
  const flags = ignoreCase || rest !== pattern ? "iu" : "u";
  const regex = new RegExp(rest.replace(PATTERN_PART, translatePart), flags);
  if (!isAscii(pattern)) return regex;
  // As in src/base/regex.c, a pattern in ASCII is matched against a name's bytes.
  const bytesOf = (/** @type {string} */ name) =>
    Array.from(new TextEncoder().encode(name), (byte) => String.fromCharCode(byte)).join("");
  return { test: (name) => regex.test(isAscii(name) ? name : bytesOf(name)) };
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
    const reason = String(error).split(": ").at(-1) ?? "";
    if (reason.endsWith("command line")) return `In a pattern, ${reason}`;
    return `Bad regular expression: ${reason.toLowerCase()}`;
  }
}
