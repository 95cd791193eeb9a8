// Highlights the boxes that match the search, and reports their share.
import { percent } from "../../shared/percent.js";
import { compilePattern, patternError } from "../../shared/search.js";
import { matched, matchesCase, resetButton, searchBox } from "./controls.js";
import { set } from "./dom.js";
import { overlap } from "./draw.js";
import { markHiddenMatches } from "./extras.js";
import { boxOf, number, panels, svg, timed, zoomed } from "./picture.js";

/** @typedef {import("./picture.js").Panel} Panel */

/**
 * The share of what is in view that lies under a match. Callers of the zoom do not count. Frames
 * too narrow to draw are not in the file, so where there are some, more may match.
 * @param {Panel[]} group
 */
function matchedShare(group) {
  let whole = 0;
  let part = 0;
  let unseen = 0;
  for (const panel of group) {
    const base = panel.focus?.depth ?? 0;
    let inside = Infinity;
    for (const box of panel.boxes) {
      if (box.depth <= inside) inside = Infinity;
      if (box.depth === base) whole += overlap(box);
      if (!timed && box.depth >= base && box.depth <= inside && overlap(box)) {
        // What a box holds beyond its own cost is taken off again by each callee that is drawn.
        if (box.depth > base) unseen -= box.weight;
        if (!box.matches) unseen += box.weight - number(box.element, "data-s");
      }
      if (!box.matches || box.depth < base || box.depth > inside) continue;
      part += overlap(box);
      inside = box.depth;
    }
  }
  const share = percent(part, whole);
  if (unseen <= whole * 1e-9) return share;
  return part ? `at least ${share}` : `none drawn; ${percent(unseen, whole)} is too narrow to search`;
}

export function search() {
  /** @type {ReturnType<typeof compilePattern> | undefined} */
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
  const shares = groups.map((group) => matchedShare(group)).join(" | ");
  const report = `Matched ${shares}${zoomed && shares.endsWith("%") ? " of zoom" : ""}`;
  const unsupported = invalid && patternError(searchBox.value).endsWith("command line");
  const fault = unsupported ? "Not supported in a browser" : "Not a valid regex";
  matched.textContent = pattern ? report : invalid ? fault : "";
  resetButton.hidden = !zoomed && !searchBox.value;
}
