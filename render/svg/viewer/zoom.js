// Zooms into a box, and into the same stack in the other panels.
import { draw } from "./draw.js";
import { panels, setZoomed, timed, zoomed } from "./picture.js";
import { fitHeight } from "./window.js";

/** @typedef {import("./picture.js").Box} Box */
/** @typedef {import("./picture.js").Panel} Panel */

/**
 * The box of `panel` that has the same stack as `box`.
 * @param {Box} box
 * @param {Panel} panel
 */
function counterpart(box, panel) {
  const path = [];
  for (let at = /** @type {Box | undefined} */ (box); at; at = at.caller) path[at.depth] = at.name;
  /** @type {Box | undefined} */
  let found;
  // Roots always correspond, even if their names differ.
  for (const other of panel.boxes)
    if (other.caller === found && (!found || other.name === path[other.depth])) found = other;
  return found?.depth === box.depth ? found : undefined;
}

/** @param {Box | undefined} box */
export function zoom(box) {
  setZoomed(box && (timed || box.depth) ? box : undefined);
  for (const panel of panels) {
    const linked = zoomed && !timed ? counterpart(zoomed, panel) : undefined;
    panel.focus = zoomed?.panel === panel ? zoomed : linked;
  }
  draw();
  fitHeight();
}
