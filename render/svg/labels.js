// Fits names into boxes, with the browser's own font.
import { shorterForms } from "../web/names.js";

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

/**
 * @param {string} name
 * @param {number} room
 */
export function fitLabel(name, room) {
  for (name of shorterForms(name)) if (fittingLength(name, room) === name.length) return name;
  const length = fittingLength(name, room - characterWidth("\u2026"));
  return length < 2 ? "" : `${name.slice(0, length)}\u2026`;
}
