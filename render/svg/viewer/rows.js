// Decides what a fitted picture shows in the current view. A zoom brings back the towers that it
// makes wide enough to label, and opens the band that it leads into; the page grows to hold them.
import { set } from "./dom.js";
import { LABELLED_WIDTH, ROW_HEIGHT, SPARE_ROWS, all, number, panels, zoomed } from "./picture.js";

/** @typedef {import("./picture.js").Box} Box */
/** @typedef {import("./picture.js").Panel} Panel */

// Panels whose roots are level, such as the sides of a diff, grow together.
/** @type {Map<number, {top: number, bottom: number, panels: Panel[], growth: number}>} */
const shelves = new Map();
for (const panel of panels) {
  const key = panel.inverted ? panel.top : -panel.bottom;
  const shelf = shelves.get(key) ?? { top: panel.top, bottom: panel.bottom, panels: [], growth: 0 };
  shelf.top = Math.min(shelf.top, panel.top);
  shelf.bottom = Math.max(shelf.bottom, panel.bottom);
  shelf.panels.push(panel);
  shelves.set(key, shelf);
}
const stacked = [...shelves.values()].sort((a, b) => a.top - b.top || a.bottom - b.bottom);
const bodyMarks = all(".marks > :not(.time)").map((element) => ({
  element,
  y: Math.max(...[element, ...element.children].map((part) => number(part, "y") || number(part, "y1"))),
}));

/**
 * The top of a row, in the panel's own coordinates.
 * @param {Panel} panel
 * @param {number} row
 */
export const rowTop = (panel, row) =>
  panel.inverted ? panel.top + row * ROW_HEIGHT : panel.bottom - (row + 1) * ROW_HEIGHT;

/**
 * Gives each box of a fitted panel its row and state, as render/scene/fit.c does.
 * @param {Panel} panel
 * @param {(box: Box) => number} widthOf in pixels; 0 if the box is out of view
 */
export function arrange(panel, widthOf) {
  const open = panel.focus?.band;
  const bandOf = (/** @type {Box | undefined} */ box) => (box?.band === open ? undefined : box?.band);
  const follows = (/** @type {Box} */ box) => Boolean(bandOf(box)) && box.caller?.band === box.band;
  let kept = panel.keptRows;
  for (const box of panel.boxes) {
    box.row = box.caller ? box.caller.row + Number(!follows(box)) : 0;
    if (zoomed && box.depth && widthOf(box) >= LABELLED_WIDTH) kept = Math.max(kept, box.row + 1 + SPARE_ROWS);
  }
  // A brief thread's one row has no marks, until a zoom opens it.
  const marked = kept > panel.keptRows || panel.bottom - panel.top > kept * ROW_HEIGHT;
  panel.rows = 0;
  for (const box of panel.boxes) {
    if (box.row < kept) box.state = bandOf(box) ? "gathered" : "drawn";
    else box.state = marked && box.row === kept && !follows(box) ? "cut" : "hidden";
    if (box.state !== "hidden" && widthOf(box)) panel.rows = Math.max(panel.rows, box.row + 1);
  }
  for (const band of panel.bands) {
    band.row = band.first?.row ?? 0;
    band.state = band.first?.state === "gathered" ? "drawn" : "hidden";
  }
}

/**
 * Moves panels and marks down to make room for the rows that a zoom has added. Returns how much
 * taller the picture now is than it was drawn.
 * @param {number} stretch how much wider it is, which moves the marks on the right
 */
export function makeRoom(stretch) {
  let shift = 0;
  for (const shelf of stacked) {
    const rows = shelf.panels.reduce((most, panel) => Math.max(most, panel.rows), 0);
    shelf.growth = Math.max(rows * ROW_HEIGHT - (shelf.bottom - shelf.top), 0);
    for (const panel of shelf.panels) {
      const y = shift + (panel.inverted ? 0 : shelf.growth);
      if (y === panel.shift) continue;
      panel.shift = y;
      for (const element of [panel.element, panel.extras]) if (element) set(element, { transform: `translate(0 ${y})` });
    }
    shift += shelf.growth;
  }
  const grown = stacked.filter((shelf) => shelf.growth);
  for (const { element, y } of bodyMarks) {
    const down = grown.reduce((sum, shelf) => sum + (shelf.bottom <= y ? shelf.growth : 0), 0);
    const right = element.classList.contains("right") ? stretch : 0;
    if (down || right || element.hasAttribute("transform")) set(element, { transform: `translate(${right} ${down})` });
  }
  return shift;
}
