// Reads panels and boxes back from the SVG's markup, and holds the current width and zoom.
import { withoutSuffix } from "../../shared/suffix.js";

/**
 * @typedef {object} Box
 * @property {SVGElement} element
 * @property {Panel} panel
 * @property {Box | undefined} caller
 * @property {string} name
 * @property {string} title
 * @property {number} depth
 * @property {number} start
 * @property {number} weight
 * @property {SVGRectElement[]} rects
 * @property {boolean} wide
 * @property {boolean} shown
 * @property {boolean} matches
 * @property {number} row where it is drawn, which a band below it makes less than its depth
 * @property {"drawn" | "gathered" | "cut" | "hidden"} state
 * @property {number} left in pixels, as last drawn
 * @property {number} right
 * @property {Box} [band] the band that it is gathered in
 * @property {Box} [first] of a band: the first of its frames
 *
 * @typedef {object} Panel
 * @property {SVGElement} element
 * @property {Box[]} boxes callers first
 * @property {number} span the weight that its width stands for, unzoomed
 * @property {number} left
 * @property {number} width
 * @property {Box | undefined} focus its counterpart of the zoomed box
 * @property {boolean} inverted
 * @property {number} top as it was drawn
 * @property {number} bottom
 * @property {number} shift how far it has moved down since
 * @property {number} rows how many a fitted panel needs now
 * @property {number} keptRows how many it has for boxes without a zoom
 * @property {Element | undefined} extras the bands, cuts and tag of a fitted panel
 * @property {Box[]} bands
 * @property {{element: SVGElement, side: "before" | "after" | "on"}} [tag]
 */

export const svg = /** @type {SVGSVGElement} */ (document.currentScript?.closest("svg"));
export const standalone = svg.parentNode === document;
export const all = (/** @type {string} */ selector) =>
  /** @type {SVGElement[]} */ ([...svg.querySelectorAll(selector)]);
export const number = (/** @type {Element} */ element, /** @type {string} */ name) =>
  Number(element.getAttribute(name));
export const MARGIN = number(svg, "data-margin");
export const LABEL_INSET = number(svg, "data-label-inset");
export const THIN_BOX = number(svg, "data-thin-box");
export const ROW_HEIGHT = number(svg, "data-row-height");
export const SPARE_ROWS = number(svg, "data-spare-rows");
const SUFFIXES = svg.dataset.suffixes?.split(" ") ?? [];
export const [header] = all(".header");
export const [body] = all(".body");
export const [marks] = all(".marks");
export const drawnWidth = number(svg, "width") - 2 * MARGIN;
export const drawnHeight = number(svg, "height");
export const fontSize = number(svg, "font-size");
export const LABELLED_WIDTH = (number(svg, "data-labelled-width") * fontSize) / 12;
export const headerHeight = Math.ceil(number(/** @type {Element} */ (header.lastElementChild), "y1"));
export const timed = "origin" in svg.dataset;
export let width = drawnWidth;
export let pageHeight = drawnHeight;
/** @type {Box | undefined} */
export let zoomed;

/** @param {number} value */
export function setWidth(value) {
  width = value;
}

/** @param {number} value */
export function setPageHeight(value) {
  pageHeight = value;
}

/** @param {Box | undefined} box */
export function setZoomed(box) {
  zoomed = box;
}

/** @param {string} escaped */
function decodeName(escaped) {
  const bytes = Uint8Array.from(escaped.match(/%..|[^]/g) ?? [], (part) =>
    part.length > 1 ? parseInt(part.slice(1), 16) : part.charCodeAt(0),
  );
  return withoutSuffix(new TextDecoder().decode(bytes), SUFFIXES);
}

/** @type {Map<Element, Box>} */
export const boxOf = new Map();

/** @param {Panel} panel */
function readExtras(panel) {
  const elements = [...(panel.extras?.querySelectorAll(".band") ?? [])];
  for (const box of elements.length ? panel.boxes : []) {
    const index = number(box.element, "data-b") - 1;
    if (index < 0) continue;
    const element = /** @type {SVGElement} */ (elements[index]);
    const title = element.firstElementChild?.textContent ?? "";
    const rects = [...element.querySelectorAll("rect")];
    const shown = !element.hasAttribute("display");
    panel.bands[index] ??= { ...box, element, title, name: title.split("\n")[0], rects, wide: true, shown, first: box };
    box.band = panel.bands[index];
    boxOf.set(element, box.band);
  }
  const element = /** @type {SVGElement | null | undefined} */ (panel.extras?.querySelector(":scope > text"));
  if (!element || !panel.boxes.length) return;
  const onBar = number(element, "x") <= number(panel.boxes[0].rects[0], "x") + LABEL_INSET + 0.02;
  panel.tag = { element, side: element.hasAttribute("text-anchor") ? "before" : onBar ? "on" : "after" };
}

/** @param {SVGElement} element */
function readPanel(element) {
  /** @type {Panel} */
  const panel = {
    element,
    boxes: [],
    span: number(element, "data-span"),
    left: number(element, "data-left"),
    width: number(element, "data-width"),
    focus: undefined,
    inverted: element.hasAttribute("data-inverted"),
    top: number(element, "data-top"),
    bottom: number(element, "data-top") + number(element, "data-rows") * ROW_HEIGHT,
    shift: 0,
    rows: 0,
    keptRows: number(element, "data-kept-rows"),
    extras: (element.hasAttribute("data-kept-rows") && element.nextElementSibling) || undefined,
    bands: [],
  };
  /** @type {Box[]} */
  const path = [];
  for (const child of [...element.children]) {
    const title = child.firstElementChild?.textContent ?? "";
    const [heading] = title.split("\n", 1);
    const exact = child.getAttribute("data-n");
    const depth = number(child, "data-d");
    const rects = [];
    for (let part = child.firstElementChild; part; part = part.nextElementSibling)
      if (part instanceof SVGRectElement) rects.push(part);
    path[depth] = {
      element: /** @type {SVGElement} */ (child),
      panel,
      caller: path[depth - 1],
      name: exact === null ? heading.slice(0, heading.lastIndexOf(" (")) : decodeName(exact),
      title,
      depth,
      start: number(child, "data-x"),
      weight: number(child, "data-w"),
      rects,
      wide: rects[0].hasAttribute("rx"),
      shown: !child.hasAttribute("display"),
      matches: false,
      row: depth,
      state: "drawn",
      left: 0,
      right: 0,
    };
    panel.boxes.push(path[depth]);
    boxOf.set(child, path[depth]);
  }
  readExtras(panel);
  return panel;
}

export const panels = all(".panel").map(readPanel);

// The horizontal attributes of marks, which stretch with the window.
export const lengths = all(":is(.marks, .header) :is(rect, line, text)").flatMap((element) =>
  element.closest(".left, .right, .time")
    ? []
    : ["x", "x1", "x2", "width"]
        .filter((name) => element.hasAttribute(name))
        .map((name) => ({ element, name, drawn: number(element, name) })),
);
