// Shortens names by the rules of render/scene/label.c: the source location and the arguments go first,
// then a path, then qualifiers from the left.

const nesting = (/** @type {string} */ c) => Number("(<[{".includes(c)) - Number(")>]}".includes(c));
const WORD_END = /[\w>\u0080-\uffff]/;
const LOCATION = /^( \/| \(| (?:file|node):(?!:)|:\/(?!\/))/;
const NAME_START = /^[a-z_(<~$#\u0080-\uffff]/i;
const APPENDAGE =
  /^(c|cc|cold|constprop|cpp|dll|exe|func|go|h|isra|java|js|llvm|mjs|part|php|py|rb|rs|so|ts)(?![a-zA-Z_])/;

/**
 * The name without its location, its arguments, its template arguments and Rust's hash.
 * @param {string} name
 */
function essence(name) {
  name = name.replace(/(?<=.)::h[0-9a-fA-F]{16}$/, "");
  let kept = "";
  for (let i = 0, skipped = 0; i < name.length; i++) {
    const afterWord = i > 0 && WORD_END.test(name[i - 1]);
    const opens = afterWord ? "(<".includes(name[i]) : name[i] === "(" && "<=)]".includes(name[i - 1]);
    if (skipped) skipped += nesting(name[i]);
    else if (afterWord && LOCATION.test(name.slice(i, i + 7))) break;
    else if (opens && !name.endsWith("operator", i)) skipped = 1;
    else kept += name[i];
  }
  return kept;
}

/**
 * What follows the name's next qualifier, if it has one.
 * @param {string} name
 * @param {string} separators
 */
function afterQualifier(name, separators) {
  for (let i = 0, depth = 0; i + 1 < name.length; i++) {
    depth = Math.max(depth + nesting(name[i]), 0);
    if (depth || !separators.includes(name[i])) continue;
    const tier = name[i] === ":" && i > 0 && name[i - 1] !== ":" && "*~^+".includes(name[i + 1]);
    const rest = name.slice(i + 1 + Number(tier));
    if (NAME_START.test(rest) && !(name[i] === "." && APPENDAGE.test(rest))) return rest;
  }
  return undefined;
}

/**
 * The name, and then ever shorter forms of it.
 * @param {string} name
 */
export function* shorterForms(name) {
  yield name;
  yield (name = essence(name));
  for (let rest; (rest = afterQualifier(name, "/")); ) name = rest;
  yield name;
  for (let rest; (rest = afterQualifier(name, ".:`!")); ) yield (name = rest);
}
