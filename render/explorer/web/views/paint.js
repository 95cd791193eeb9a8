// Draws a scene's boxes in device pixels, so that their edges are sharp at any density.
import { shownName } from "../text/format.js";
import { colorsByNode } from "./colors.js";
import { Labeller } from "./labels.js";
import { ROW_HEIGHT } from "./layout.js";
import { Memo, frameName } from "../data/model.js";
import { cssColor } from "./theme.js";

/**
 * @typedef {import("./layout.js").Box} Box
 * @typedef {{fill: string, ink: string, alpha: number, hatched?: boolean}} BoxStyle
 *
 * @typedef {object} Surface
 * @property {CanvasRenderingContext2D} context
 * @property {number} ratio Device pixels to a CSS pixel.
 * @property {number} left Of the scene, in CSS pixels.
 * @property {(row: number) => number} top Of a row, in CSS pixels.
 * @property {import("./theme.js").Theme} theme
 */

export const RULER_HEIGHT = 22;
const LABEL_PADDING = 5;
const MIN_LABELLED_WIDTH = 28;
/** @type {Labeller | undefined} */
let boxLabeller;
const PAINT_MEMO = new Memo();

/**
 * @param {import("../data/model.js").View} view
 * @param {import("./theme.js").Theme} theme
 * @param {Box} box
 * @param {ReturnType<typeof colorsByNode>} colorsOf
 * @returns {BoxStyle}
 */
function styleOf(view, theme, box, colorsOf) {
  const { comparison, marks } = view;
  if (box.role === "heading") {
    const fill = box.look === "bar" ? theme.thread : box.look ? "transparent" : theme.well;
    return { fill, ink: theme.text, alpha: 1 };
  }
  if (box.role === "dust") return { fill: theme.muted, ink: "", alpha: 0.2 };
  const found = marks?.[box.frame];
  const isContext = box.role === "caller" || (box.removed && comparison?.after.total(box.node));
  const alpha = found ? 1 : marks ? 0.35 : isContext ? 0.45 : 1;
  if (found && !comparison) return { fill: theme.match, ink: theme.onMatch, alpha };
  const { fill, ink, hatched } = comparison?.colors(box, theme.name) ?? {
    fill: colorsOf(box.node).fills[box.frame],
    ink: colorsOf(box.node).inks[box.frame],
  };
  return { fill: cssColor(fill), ink: alpha < 1 ? theme.text : cssColor(ink), alpha, hatched };
}

/**
 * @param {Surface} surface
 * @param {Box} box
 */
function rectangleOf({ ratio, left, top }, box) {
  const gap = Math.max(1, Math.floor(ratio));
  const x = Math.round((left + box.x) * ratio);
  const y = Math.round(top(box.row) * ratio);
  const width = Math.round((left + box.x + box.width) * ratio) - x;
  const height = Math.round((top(box.row) + ROW_HEIGHT) * ratio) - y - gap;
  return { x, y, width: width > 2 * gap ? width - gap : Math.max(1, width), height };
}

/** @type {Map<string, CanvasPattern | null>} */
const HATCHES = new Map();

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} color
 * @param {number} ratio
 */
export function hatching(context, color, ratio) {
  const size = Math.round(6 * ratio);
  const key = `${color} ${size}`;
  if (!HATCHES.has(key)) {
    const tile = new OffscreenCanvas(size, size);
    const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));
    pen.fillStyle = color;
    pen.globalAlpha = 0.22;
    for (let x = 0; x < size; x++) {
      for (let k = 0; k < 1.5 * ratio; k++) pen.fillRect((x + k) % size, size - 1 - x, 1, 1);
    }
    HATCHES.set(key, context.createPattern(tile, "repeat"));
  }
  return HATCHES.get(key) ?? "transparent";
}

/**
 * @param {Surface} surface
 * @param {Box} box
 * @param {string} color
 * @param {number} thickness In CSS pixels.
 */
function outlineBox(surface, box, color, thickness) {
  const { context, ratio } = surface;
  const { x, y, width, height } = rectangleOf(surface, box);
  const line = Math.min(Math.round(thickness * ratio), Math.ceil(width / 2));
  context.globalAlpha = 1;
  context.strokeStyle = color;
  context.lineWidth = line;
  context.beginPath();
  context.roundRect(x + line / 2, y + line / 2, width - line, height - line, 2 * ratio);
  context.stroke();
}

/**
 * @param {import("../data/model.js").View} view
 * @param {Box} box
 */
function boxName(view, box) {
  return shownName(box.text ?? frameName(view, box.frame));
}

/**
 * @param {Surface} surface
 * @param {import("../data/model.js").View} view
 * @param {Box} box
 * @param {ReturnType<typeof colorsByNode>} colorsOf
 */
function paintBox(surface, view, box, colorsOf) {
  const { context, ratio, theme } = surface;
  const { x, y, width, height } = rectangleOf(surface, box);
  const { fill, ink, alpha, hatched } = styleOf(view, theme, box, colorsOf);
  context.globalAlpha = alpha;
  context.fillStyle = fill;
  if (box.width < 10) {
    context.fillRect(x, y, width, height);
  } else {
    context.beginPath();
    context.roundRect(x, y, width, height, 2.5 * ratio);
    context.fill();
  }
  if (hatched) {
    context.fillStyle = hatching(context, ink, ratio);
    context.fillRect(x, y, width, height);
  }
  if (box.role === "dust") return;
  if (box.frame && view.profile.frames.name[box.frame] === view.chosen) {
    outlineBox(surface, box, theme.text, 1.5);
  }
  if (box.width < MIN_LABELLED_WIDTH) return;
  const name = boxName(view, box);
  context.globalAlpha = alpha < 1 ? 0.75 : 1;
  context.fillStyle = ink;
  const text = boxLabeller?.fit(name, width - (2 * LABEL_PADDING - 2) * ratio) ?? "";
  const padding = Math.round(LABEL_PADDING * ratio);
  const inset = box.look === "tag before" ? width - padding - context.measureText(text).width : padding;
  context.fillText(text, x + inset, y + Math.round(height / 2 + 4.3 * ratio));
}

/**
 * @param {Surface} surface
 * @param {import("../data/model.js").View} view
 * @param {Box[][]} rows
 */
export function paintRows(surface, view, rows) {
  const { context, ratio, theme } = surface;
  context.font = `${12 * ratio}px ${theme.font}`;
  (boxLabeller ??= new Labeller()).setFont(context.font);
  const labelled = rows.flatMap((row) =>
    row.filter((box) => box.role !== "dust" && box.width >= MIN_LABELLED_WIDTH),
  );
  boxLabeller.among(labelled.map((box) => boxName(view, box)));
  const colorsOf = PAINT_MEMO.get("colors", [view.costs, view.state.chart, theme.name], () =>
    colorsByNode(view, theme.name),
  );
  for (const row of rows) for (const box of row) paintBox(surface, view, box, colorsOf);
  context.globalAlpha = 1;
}

/**
 * @param {Surface} surface
 * @param {{x: number, text: string}[]} ticks
 * @param {number} top
 */
export function paintRuler({ context, ratio, left, theme }, ticks, top) {
  const line = Math.max(1, Math.floor(ratio));
  context.fillStyle = theme.page;
  context.fillRect(0, top * ratio, context.canvas.width, Math.round(RULER_HEIGHT * ratio));
  context.font = `${11 * ratio}px ${theme.font}`;
  context.fillStyle = theme.muted;
  for (const tick of ticks) {
    const x = Math.round((left + tick.x) * ratio);
    context.fillRect(
      x,
      Math.round((top + 7) * ratio),
      line,
      Math.round((RULER_HEIGHT - 7) * ratio),
    );
    context.fillText(tick.text, x + 5 * ratio, (top + 16) * ratio);
  }
}
