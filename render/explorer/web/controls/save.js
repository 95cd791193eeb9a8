// Saves the view as a picture or as folded text.
import { legendOf } from "../text/describe.js";
import { download, sizeCanvas, toast } from "./dom.js";
import { pathTo } from "../data/graph.js";
import { ROW_HEIGHT } from "../views/layout.js";
import { hatching, paintRows, paintRuler } from "../views/paint.js";

/** @typedef {import("../data/model.js").View} View */

/** Every browser can make a canvas this many pixels tall. */
const MAX_PICTURE_HEIGHT = 16384;
const PICTURE = { margin: 16, title: 46, caption: 18, ruler: 26, legend: 40 };

/**
 * @param {View} view
 * @param {string} extension
 */
function fileName({ profile }, extension) {
  const stem = profile.source.split("/").at(-1)?.split(".")[0] ?? "";
  return `${/^[\w-]+$/.test(stem) ? stem : "flamegraph"}-view.${extension}`;
}

/** @param {number} weight Fractions pick up rounding errors, which this takes off again. */
function foldedNumber(weight) {
  return Number.isInteger(weight) ? BigInt(weight) : Number(weight.toPrecision(13));
}

/**
 * The whole stacks that run through the zoomed frame; two columns for a diff.
 * @param {View} view
 */
export function saveFolded(view) {
  const { profile, stacks, graph, comparison, state } = view;
  const names = profile.names.map((name) => name.replaceAll(";", ":").replace(/[\r\n]/g, " "));
  const columns = comparison ? [comparison.weights.before, view.weights] : [view.weights];
  // Large profiles fold to more than one string can hold.
  const parts = [];
  let text = "";
  for (const stack of graph.stacksUnder(view.zoom)) {
    if (!columns.some((weights) => weights[stack])) continue;
    const frames = pathTo(stacks.tree, stacks.leaf[stack]).map(
      (node) => names[stacks.nameOf[stacks.tree.frame[node]]],
    );
    if (state.reverse) frames.reverse();
    text += `${frames.join(";")} ${columns.map((weights) => foldedNumber(weights[stack])).join(" ")}\n`;
    if (text.length < 1 << 22) continue;
    parts.push(new Blob([text]));
    text = "";
  }
  download(new Blob([...parts, text], { type: "text/plain" }), fileName(view, "folded"));
}

/**
 * @param {import("../views/paint.js").Surface} surface
 * @param {import("../text/describe.js").LegendKey[]} keys
 * @param {number} y
 */
function paintLegend({ context, ratio, left, theme }, keys, y) {
  let x = left * ratio;
  /** @param {string} text */
  const write = (text) => {
    context.fillStyle = theme.muted;
    context.fillText(text, x, (y + 10) * ratio);
    x += context.measureText(text).width + 6 * ratio;
  };
  for (const { colors, label, from, hatched } of keys) {
    if (from) write(from);
    for (const color of colors) {
      for (const fill of hatched ? [color, hatching(context, theme.text, ratio)] : [color]) {
        context.fillStyle = fill;
        context.fillRect(x, y * ratio, 12 * ratio, 12 * ratio);
      }
      x += 12 * ratio;
    }
    x += 6 * ratio;
    write(label);
    x += 12 * ratio;
  }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {string[]} captions
 * @param {string} font
 * @param {number} width
 */
function wrapCaptions(canvas, captions, font, width) {
  const context = sizeCanvas(canvas, 1, 1, 1);
  context.font = font;
  return captions.flatMap((caption) => {
    const lines = [""];
    for (const word of caption.match(/\S{1,40}\s*/g) ?? []) {
      if (context.measureText(lines.at(-1) + word).width > width) lines.push("");
      lines[lines.length - 1] += word;
    }
    return lines.map((line) => line.trimEnd());
  });
}

/**
 * All rows, not only those in sight, under the page's heading.
 * @param {NonNullable<import("../views/flame.js").FlameView["shown"]>} shown
 * @param {string} title
 * @param {string[]} captions
 */
export function savePicture({ view, scene, theme }, title, captions) {
  const canvas = document.createElement("canvas");
  const lines = wrapCaptions(canvas, captions, `12px ${theme.font}`, scene.width);
  const heading = PICTURE.title + lines.length * PICTURE.caption;
  const header = heading + (scene.ticks ? PICTURE.ruler : 0);
  const rows = scene.rows.slice(0, (MAX_PICTURE_HEIGHT - header - PICTURE.legend) / ROW_HEIGHT);
  if (rows.length < scene.rows.length) toast(`The picture holds the first ${rows.length} rows`);
  const height = header + rows.length * ROW_HEIGHT + PICTURE.legend;
  const ratio = 2 * height > MAX_PICTURE_HEIGHT ? 1 : 2;
  const context = sizeCanvas(canvas, scene.width + 2 * PICTURE.margin, height, ratio);
  context.fillStyle = theme.page;
  context.fillRect(0, 0, canvas.width, canvas.height);
  /** @param {number} row */
  const top = (row) => header + (view.state.inverted ? row : rows.length - 1 - row) * ROW_HEIGHT;
  const surface = { context, ratio, left: PICTURE.margin, top, theme };
  paintRows(surface, view, rows);
  if (scene.ticks) paintRuler(surface, scene.ticks, heading);
  context.fillStyle = theme.text;
  context.font = `600 ${17 * ratio}px ${theme.font}`;
  context.fillText(title, PICTURE.margin * ratio, 29 * ratio, scene.width * ratio);
  context.fillStyle = theme.muted;
  context.font = `${12 * ratio}px ${theme.font}`;
  lines.forEach((line, at) =>
    context.fillText(line, PICTURE.margin * ratio, (49 + at * PICTURE.caption) * ratio, scene.width * ratio),
  );
  paintLegend(surface, legendOf(view, theme.name), height - 26);
  canvas.toBlob((picture) => {
    if (picture) download(picture, fileName(view, "png"));
    else toast("The browser could not make the picture");
  });
}
