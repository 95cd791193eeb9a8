// The colours that the canvases use. Those of frames and changes come from the C code, with the
// data; the rest are the style sheet's.

/**
 * @typedef {object} Palette
 * @property {[label: string, color: number][]} legend
 * @property {[label: string, color: number][][]} waitingLegends By column; empty unless it waits.
 * @property {[fill: number, ink: number][]} changes From most shrunk, through none, to most grown.
 * @property {number[]} heat From least to most.
 *
 * @typedef {ReturnType<typeof readTheme>} Theme
 */

export const DARK_SYSTEM = matchMedia("(prefers-color-scheme: dark)");

/** @param {number} color As 0xRRGGBB. */
export function cssColor(color) {
  return `#${color.toString(16).padStart(6, "0")}`;
}

/** @param {string} chosen "light", "dark", or "" to follow the system. */
export function themeName(chosen) {
  return chosen === "dark" || (chosen !== "light" && DARK_SYSTEM.matches) ? "dark" : "light";
}

/**
 * Puts the page in a theme and returns its colours.
 * @param {string} name
 */
export function readTheme(name) {
  document.documentElement.dataset.theme = name;
  const style = getComputedStyle(document.documentElement);
  /** @param {string} variable */
  const read = (variable) => style.getPropertyValue(`--${variable}`).trim();
  return {
    name,
    font: read("font"),
    page: read("page"),
    text: read("text"),
    muted: read("muted"),
    rule: read("rule"),
    well: read("well"),
    thread: read("thread"),
    accent: read("accent"),
    match: read("match"),
    found: read("found"),
    onMatch: read("on-match"),
  };
}
