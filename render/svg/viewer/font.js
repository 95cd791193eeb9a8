// Measures text a character at a time, as render/scene/label.c does, but in the browser's font.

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

/** @param {string} text */
export function textWidth(text) {
  let sum = 0;
  for (const character of text) sum += characterWidth(character);
  return sum;
}
