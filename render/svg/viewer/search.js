// Highlights the boxes that match the search, and reports their share.
import { percent } from "../../shared/percent.js";
import { compilePattern } from "../../shared/search.js";
import { matched, matchesCase, resetButton, searchBox } from "./controls.js";
import { set } from "./dom.js";
import { overlap } from "./draw.js";
import { markHiddenMatches } from "./extras.js";
import { boxOf, panels, svg, timed, zoomed } from "./picture.js";

/** @typedef {import("./picture.js").Panel} Panel */

/**
 * The share of what is in view that lies under a match. Callers of the zoom do not count.
 * @param {Panel[]} group
 */
function matchedShare(group) {
  let whole = 0;
  let part = 0;
  for (const panel of group) {
    const base = panel.focus?.depth ?? 0;
    let inside = Infinity;
    for (const box of panel.boxes) {
      if (box.depth <= inside) inside = Infinity;
      if (box.depth === base) whole += overlap(box);
      if (!box.matches || box.depth < base || box.depth > inside) continue;
      part += overlap(box);
      inside = box.depth;
    }
  }
  return whole ? part / whole : 0;
}

export function search() {
  /** @type {RegExp | undefined} */
  let pattern;
  try {
    if (searchBox.value) pattern = compilePattern(searchBox.value, !matchesCase());
  } catch {
    // A pattern is often wrong while it is being typed; the box shows that below.
  }
  const invalid = Boolean(searchBox.value && !pattern);
  for (const box of boxOf.values()) {
    const matches = Boolean(!box.first && (timed || box.depth) && pattern?.test(box.name));
    if (matches !== box.matches) box.element.classList.toggle("match", matches);
    box.matches = matches;
  }
  svg.classList.toggle("searching", Boolean(pattern));
  panels.forEach(markHiddenMatches);
  set(searchBox, { "aria-invalid": String(invalid) });
  const groups = timed ? [panels] : panels.filter((p) => !zoomed || p.focus).map((p) => [p]);
  const shares = groups.map((group) => percent(matchedShare(group), 1)).join(" | ");
  const report = `Matched ${shares}${zoomed ? " of zoom" : ""}`;
  matched.textContent = pattern ? report : invalid ? "Not a valid regex" : "";
  resetButton.hidden = !zoomed && !searchBox.value;
}
