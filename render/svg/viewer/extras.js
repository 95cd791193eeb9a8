// Draws what stands for the boxes that a fitted panel leaves out: the marks of cuts, and its tag.
import { set } from "./dom.js";
import { textWidth } from "./font.js";
import { LABEL_INSET, ROW_HEIGHT, svg, width } from "./picture.js";
import { rowTop } from "./rows.js";

/** @typedef {import("./picture.js").Box} Box */
/** @typedef {import("./picture.js").Panel} Panel */

/**
 * As ff_cut_dash() in render/scene/page.c does.
 * @param {Box} box
 */
function dashes({ panel, row, left, right }) {
  const height = ROW_HEIGHT / 9;
  const length = Math.max(right - left - (right - left >= 3 ? 1 : 0), 0.5);
  return [0.5, 2.5, 4.5]
    .map((step) => (panel.inverted ? step * height : ROW_HEIGHT - 1 - (step + 1) * height))
    .map((y) => `M${left} ${rowTop(panel, row) + y}h${length}v${height}h${-length}`)
    .join("");
}

/**
 * A match that is not drawn shows in the band, the mark or the box that stands for it.
 * @param {Panel} panel
 */
export function markHiddenMatches(panel) {
  if (!panel.extras) return;
  const searching = svg.classList.contains("searching");
  /** @type {Set<Box | undefined>} */
  const standIns = new Set();
  /** @type {Box | undefined} */
  let standIn;
  for (const box of panel.boxes) {
    if (box.state !== "hidden" || !box.depth) standIn = box;
    if (searching ? box.matches : box.element.hasAttribute("data-highlight")) standIns.add(standIn).add(box.band);
  }
  for (const box of [...panel.bands, ...(panel.keptRows > 1 ? [] : panel.boxes)])
    box.element.classList.toggle("match", searching && (box.matches || standIns.has(box)));
  const cuts = panel.boxes.filter((box) => box.state === "cut" && box.right > box.left);
  for (const path of panel.extras.querySelectorAll(".cuts")) {
    const own = cuts.filter((box) => standIns.has(box) === path.classList.contains("matched"));
    set(path, { d: own.map(dashes).join("") });
  }
}

/**
 * Keeps a brief thread's name beside its row, or on it where a zoom leaves no room beside.
 * @param {Panel} panel
 */
export function placeTag(panel) {
  const { tag } = panel;
  if (!tag) return;
  const roots = panel.boxes.filter((box) => !box.depth && box.shown);
  tag.element.style.display = roots.length ? "" : "none";
  if (!roots.length) return;
  const { left } = roots[0];
  const { right } = roots[roots.length - 1];
  const needed = 0.92 * textWidth(tag.element.textContent ?? "");
  const fits = roots[0].right - left >= needed;
  const before = tag.side === "before" && left >= needed && !fits;
  const after = tag.side === "after" && right + needed <= width && !fits;
  const x = before ? left - LABEL_INSET : (after ? right : Math.min(left, width - needed)) + LABEL_INSET;
  set(tag.element, { x, "text-anchor": before ? "end" : "start" });
}
