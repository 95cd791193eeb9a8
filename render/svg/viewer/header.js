// Fits the header to a narrow window. Its texts shrink while they stay legible, and are then cut.
import { add, set } from "./dom.js";
import { MARGIN, all, drawnWidth, fontSize, number, width } from "./picture.js";

const MIN_LEGIBLE_SIZE = 10;

/** @typedef {{element: SVGElement, text: string, left: number, right: number, y: number}} Part */

/** @type {Record<string, Part[]>} By selector, as they were written. */
const measured = {};

/** @param {string} side */
function partsOn(side) {
  return (measured[side] ??= all(`.header > ${side}`).map((element) => {
    const box = /** @type {SVGGraphicsElement} */ (element).getBBox();
    const text = element.textContent ?? "";
    return { element, text, left: box.x, right: box.x + box.width, y: box.y + box.height / 2 };
  }));
}

/**
 * The whole text stays as a tooltip.
 * @param {Part} line
 * @param {number} room
 */
function cutLine({ element, text, right }, room) {
  const characters = [...text];
  element.textContent = text;
  if (right <= room + 1) return;
  const shown = /** @type {SVGTextElement} */ (element);
  let count = Math.floor((characters.length * room) / right);
  do element.textContent = count > 0 ? `${characters.slice(0, count).join("")}\u2026` : "";
  while (count-- > 0 && shown.getComputedTextLength() > room);
  add(element, "title", {}, text);
}

export function drawHeader() {
  const [left, right] = [partsOn(".left"), partsOn(".right")];
  const isLine = (/** @type {Part} */ { element }) => element.localName === "text" && !number(element, "x");
  const lines = left.filter(isLine);
  const rest = left.filter((part) => !isLine(part));
  const legend = right.length ? MARGIN + drawnWidth - Math.min(...right.map((part) => part.left)) : 0;
  const besideLegend = (/** @type {Part} */ part) => legend && Math.abs(part.y - right[0].y) < fontSize / 2;
  const needed = Math.max(...left.map((part) => part.right + (besideLegend(part) ? legend : 0)));
  const scale = Math.min(Math.max(width / needed, MIN_LEGIBLE_SIZE / Math.max(fontSize, 11)), 1);
  // A legend cannot be cut, so it goes on shrinking.
  const legendScale = Math.min(scale, width / Math.max(legend, ...rest.map((part) => part.right)));
  /** @type {(parts: Part[], x: number, size: number) => void} */
  const place = (parts, x, size) => {
    for (const { element, y } of parts)
      set(element, { transform: `translate(${x} ${y * (1 - size)}) scale(${size})` });
  };
  place(lines, 0, scale);
  place(rest, 0, legendScale);
  place(right, width - drawnWidth * legendScale, legendScale);
  for (const line of lines) cutLine(line, (width - (besideLegend(line) ? legend * legendScale : 0)) / scale);
}
