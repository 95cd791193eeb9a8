// Fits names into boxes, by the rules of render/label.c but with the browser's own font.

/** @type {(character: string) => number} */
let measure;
/** @type {Map<string, number>} */
const characterWidths = new Map();

/**
 * @param {string} font as CSS gives one
 * @param {number} fixedWidth of every character, or 0 to measure them
 */
export function useFont(font, fixedWidth) {
  const canvas = document.createElementNS("http://www.w3.org/1999/xhtml", "canvas");
  const ruler = /** @type {CanvasRenderingContext2D} */ (
    /** @type {HTMLCanvasElement} */ (canvas).getContext("2d")
  );
  ruler.font = font;
  measure = (character) => fixedWidth || ruler.measureText(character).width;
}

/** @param {string} character */
function characterWidth(character) {
  const width = characterWidths.get(character) ?? measure(character);
  characterWidths.set(character, width);
  return width;
}

/**
 * The length of the longest start of `text` that fits.
 * @param {string} text
 * @param {number} room
 */
export function fittingLength(text, room) {
  let length = 0;
  for (const character of text) {
    room -= characterWidth(character);
    if (room < 0) break;
    length += character.length;
  }
  return length;
}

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
    else if (afterWord && LOCATION.test(name.slice(i, i + 6))) break;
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
 * @param {string} name
 * @param {number} room
 */
export function fitLabel(name, room) {
  const fits = () => fittingLength(name, room) === name.length;
  if (!fits()) name = essence(name);
  if (!fits()) for (let rest; (rest = afterQualifier(name, "/")); ) name = rest;
  for (let rest; !fits() && (rest = afterQualifier(name, ".:`!")); ) name = rest;
  if (fits()) return name;
  const length = fittingLength(name, room - characterWidth("\u2026"));
  return length < 2 ? "" : `${name.slice(0, length)}\u2026`;
}
