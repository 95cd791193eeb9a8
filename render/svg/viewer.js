// Brings a flame graph SVG to life: width, hover, zoom, search, and a URL that keeps the view.
// render/svg/writer.c joins these modules into one script, in CDATA under any encoding: they must stay
// ASCII, and each import must stay on one line.
import { fitLabel, fittingLength, useFont } from "./labels.js";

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
 *
 * @typedef {object} Panel
 * @property {SVGElement} element
 * @property {Box[]} boxes callers first
 * @property {number} span the weight that its width stands for, unzoomed
 * @property {number} left
 * @property {number} width
 * @property {Box | undefined} focus its counterpart of the zoomed box
 */

// These match render/scene/backend.h.
const MARGIN = 16;
const LABEL_INSET = 4;
const THIN_BOX = 3;

const svg = /** @type {SVGSVGElement} */ (document.currentScript?.closest("svg"));
const standalone = svg.parentNode === document;
const all = (/** @type {string} */ selector) =>
  /** @type {SVGElement[]} */ ([...svg.querySelectorAll(selector)]);
const number = (/** @type {Element} */ element, /** @type {string} */ name) =>
  Number(element.getAttribute(name));
const [header] = all(".header");
const [body] = all(".body");
const [marks] = all(".marks");
const drawnWidth = number(svg, "width") - 2 * MARGIN;
const drawnHeight = number(svg, "height");
const fontSize = number(svg, "font-size");
const headerHeight = Math.ceil(number(/** @type {Element} */ (header.lastElementChild), "y1"));
const timed = "origin" in svg.dataset;
let width = drawnWidth;
/** @type {Box | undefined} */
let zoomed;

/**
 * @param {Element} element
 * @param {Record<string, string | number>} attributes
 */
function set(element, attributes) {
  for (const name in attributes) element.setAttribute(name, String(attributes[name]));
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function add(parent, tag, attributes = {}, text = "") {
  const inHtml = parent instanceof HTMLElement || parent instanceof SVGForeignObjectElement;
  const space = inHtml ? "http://www.w3.org/1999/xhtml" : "http://www.w3.org/2000/svg";
  const element = /** @type {HTMLElement} */ (document.createElementNS(space, tag));
  set(element, attributes);
  element.textContent = text;
  return parent.appendChild(element);
}

// Reading the picture

/** @param {string} escaped */
function decodeName(escaped) {
  const bytes = Uint8Array.from(escaped.match(/%..|[^]/g) ?? [], (part) =>
    part.length > 1 ? parseInt(part.slice(1), 16) : part.charCodeAt(0),
  );
  return new TextDecoder().decode(bytes).replace(/(?<=.)_\[[kjiw01]\]$/, "");
}

/** @type {Map<Element, Box>} */
const boxOf = new Map();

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
      shown: true,
      matches: false,
    };
    panel.boxes.push(path[depth]);
    boxOf.set(child, path[depth]);
  }
  return panel;
}

const panels = all(".panel").map(readPanel);

// Drawing

/**
 * @param {Box} box
 * @param {number} left
 * @param {number} right
 */
function place(box, left, right) {
  const wide = right - left >= THIN_BOX;
  const x = wide ? Math.round(left) : left;
  const length = wide ? Math.round(right) - x - 1 : right - left;
  const { rects } = box;
  for (const rect of rects) {
    rect.x.baseVal.value = x;
    rect.width.baseVal.value = length;
    if (wide || box.wide) rect.rx.baseVal.value = wide ? 2 : 0;
    if (rect.hasAttribute("stroke")) set(rect, { "stroke-width": Math.min(length / 4, 1) });
  }
  // Most boxes are thin and stay so.
  if (!wide && !box.wide) return;
  box.wide = wide;
  const room = length - 1.5 * LABEL_INSET;
  const height = number(rects[0], "height");
  const label = room >= 0.6 * fontSize && height >= 0.75 * fontSize ? fitLabel(box.name, room) : "";
  const text = box.element.querySelector("text");
  if (!label) {
    text?.remove();
    return;
  }
  const y = Math.round(number(rects[0], "y") + height / 2 + 0.36 * fontSize);
  const shown = text ?? add(box.element, "text", { y });
  set(shown, { x: x + LABEL_INSET });
  shown.textContent = label;
}

/**
 * The part of a panel's span that is in view. In time, every panel shows the same part.
 * @param {Panel} panel
 */
function viewOf(panel) {
  const focus = timed ? zoomed : panel.focus;
  return focus ? [focus.start, focus.start + focus.weight] : [0, panel.span];
}

/**
 * How much of a box lies in view. Offsets beyond 2^53 are rounded, so a sliver is no overlap.
 * @param {Box} box
 */
function overlap(box) {
  const [from, to] = viewOf(box.panel);
  const length = Math.min(box.start + box.weight, to) - Math.max(box.start, from);
  return length > (to - from) * 1e-9 ? length : 0;
}

/**
 * @param {Panel} panel
 * @param {number} share of its span that its width now stands for
 */
function drawPanel(panel, share) {
  const stretch = width / drawnWidth;
  const scale = (panel.width * stretch) / (panel.span * share);
  const [from] = viewOf(panel);
  panel.element.classList.toggle("apart", Boolean(zoomed && !timed && !panel.focus));
  for (const box of panel.boxes) {
    const length = overlap(box);
    if (box.shown !== length > 0) box.element.style.display = length ? "" : "none";
    box.shown = length > 0;
    if (!length) continue;
    const left = panel.left * stretch + Math.max(box.start - from, 0) * scale;
    place(box, left, left + length * scale);
    box.element.classList.toggle("caller", box.depth < (panel.focus?.depth ?? 0));
  }
}

// As render/scene/axis.c does.
function drawTimeAxis() {
  const [from, to] = viewOf(panels[0]).map((offset) => offset + number(svg, "data-origin"));
  const size = Math.max(fontSize, 11);
  const least = ((to - from) * 7 * size) / width;
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  const step = power * ([1, 2, 5].find((factor) => least <= factor * power) ?? 10);
  const unit = [1e3, 1e6, 1e9].filter((limit) => to >= limit).length;
  const y = headerHeight - 1;
  for (const old of all(".time")) old.remove();
  const grid = marks.insertBefore(add(marks, "g", { class: "time" }), marks.firstChild);
  const axis = add(header, "g", { class: "time", "font-size": size - 1 });
  for (let tick = Math.ceil(from / step); tick * step < to; tick++) {
    const x = Math.floor(((tick * step - from) / (to - from)) * width) + 0.5;
    const line = { x1: x, x2: x, style: "stroke:var(--rule)" };
    const label = `${(tick * step) / 1000 ** unit} ${["ns", "\u00b5s", "ms", "s"][unit]}`;
    add(grid, "line", { ...line, y1: 0, y2: drawnHeight - headerHeight - MARGIN });
    add(axis, "line", { ...line, y1: y - size - 2, y2: y });
    if (fittingLength(label, width - x - 4) === label.length)
      add(axis, "text", { x: x + 4, y: y - 5, style: "fill:var(--muted)" }, label);
  }
}

const lengths = all(":is(.marks, .header) :is(rect, line, text)").flatMap((element) =>
  element.closest(".left, .right, .time")
    ? []
    : ["x", "x1", "x2", "width"]
        .filter((name) => element.hasAttribute(name))
        .map((name) => ({ element, name, drawn: number(element, name) })),
);

// In a window too narrow for the header's texts, they shrink rather than run into each other.
function drawHeader() {
  const boxes = (/** @type {string} */ side) =>
    all(`.header > ${side}`).map((element) => /** @type {SVGGraphicsElement} */ (element).getBBox());
  const ends = boxes(".left").map((box) => box.x + box.width);
  const [legend] = boxes(".right");
  const beside = legend ? ends[ends.length - 1] + MARGIN + drawnWidth - legend.x : 0;
  const scale = Math.min(width / Math.max(...ends, beside), 1);
  for (const element of all(".header > .left")) set(element, { transform: `scale(${scale})` });
  for (const element of all(".header > .right"))
    set(element, { transform: `translate(${width - drawnWidth * scale}) scale(${scale})` });
}

function draw() {
  drawHeader();
  for (const { element, name, drawn } of lengths) set(element, { [name]: (drawn * width) / drawnWidth });
  for (const element of all(".marks > .right")) set(element, { transform: `translate(${width - drawnWidth})` });
  const shareOf = (/** @type {Panel} */ panel) => (panel.focus?.weight ?? 0) / panel.span;
  const share = panels.reduce((most, panel) => Math.max(most, shareOf(panel)), 0);
  for (const panel of panels) drawPanel(panel, zoomed && (timed || panel.focus) ? share : 1);
  if (timed) drawTimeAxis();
}

// Controls

const backing = add(header, "rect", { x: -MARGIN, width: "100%", height: headerHeight, fill: "none" });
header.prepend(backing);
const controlLayer = add(header, "foreignObject", { y: 10, width, height: 30 });
const controls = add(controlLayer, "div", { class: "controls" });
const matched = add(controls, "output");
const resetButton = add(controls, "button", { title: "Show everything again (Esc)" }, "Reset");
const searchBox = /** @type {HTMLInputElement} */ (
  add(controls, "input", {
    type: "search",
    placeholder: "Search (regex)",
    "aria-label": "Search by regular expression",
    spellcheck: "false",
  })
);
const caseButton = add(controls, "button", { title: "Match case", "aria-pressed": "false" }, "Aa");
const tipLayer = add(svg, "foreignObject", { width, height: 1 });
const tip = add(tipLayer, "div", { class: "tip", role: "tooltip", hidden: "" });
const matchesCase = () => caseButton.getAttribute("aria-pressed") === "true";

/** @param {number} share */
function percent(share) {
  const digits = share === 0 || share === 1 ? 0 : share < 5e-5 ? 4 : 2;
  return `${(100 * share).toFixed(digits)}%`;
}

// Zoom and search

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
  // Roots are alike whatever they are called.
  for (const other of panel.boxes)
    if (other.caller === found && (!found || other.name === path[other.depth])) found = other;
  return found?.depth === box.depth ? found : undefined;
}

/** @param {Box | undefined} box */
function zoom(box) {
  zoomed = box && (timed || box.depth) ? box : undefined;
  for (const panel of panels) {
    const linked = zoomed && !timed ? counterpart(zoomed, panel) : undefined;
    panel.focus = zoomed?.panel === panel ? zoomed : linked;
  }
  draw();
}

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

function search() {
  /** @type {RegExp | undefined} */
  let pattern;
  try {
    if (searchBox.value) pattern = new RegExp(searchBox.value, matchesCase() ? "" : "i");
  } catch {
    // A pattern is often wrong while it is being typed; the box shows that below.
  }
  const invalid = Boolean(searchBox.value && !pattern);
  for (const box of boxOf.values()) {
    const matches = Boolean((timed || box.depth) && pattern?.test(box.name));
    if (matches !== box.matches) box.element.classList.toggle("match", matches);
    box.matches = matches;
  }
  svg.classList.toggle("searching", Boolean(pattern));
  set(searchBox, { "aria-invalid": String(invalid) });
  const groups = timed ? [panels] : panels.filter((p) => !zoomed || p.focus).map((p) => [p]);
  const shares = groups.map((group) => percent(matchedShare(group))).join(" | ");
  const report = `Matched ${shares}${zoomed ? " of zoom" : ""}`;
  matched.textContent = pattern ? report : invalid ? "Not a valid regex" : "";
  resetButton.hidden = !zoomed && !searchBox.value;
}

// The view in the URL: #zoom=PANEL,DEPTH,OFFSET&s=REGEX&case=1

/** @param {Box} box */
const address = (box) => [panels.indexOf(box.panel), box.depth, box.start].join();

/** @param {boolean} isStep whether Back should return to the view before */
function saveView(isStep) {
  if (!standalone) return;
  const parts = [
    zoomed && `zoom=${address(zoomed)}`,
    searchBox.value && new URLSearchParams({ s: searchBox.value }),
    matchesCase() && "case=1",
  ];
  const url = new URL(location.href);
  url.hash = parts.filter(Boolean).join("&");
  url.searchParams.delete("s");
  try {
    if (url.href !== location.href) history[isStep ? "pushState" : "replaceState"](null, "", url);
  } catch {
    // A sandboxed frame may not change its URL, and works as well without.
  }
}

function loadView() {
  // flamegraph.pl keeps its search in the query, and links to that keep working.
  const view = new URLSearchParams(standalone ? location.hash.slice(1) || location.search : "");
  const wanted = view.get("zoom") ?? "";
  searchBox.value = view.get("s") ?? "";
  set(caseButton, { "aria-pressed": String(view.has("case")) });
  zoom(panels[parseInt(wanted)]?.boxes.find((box) => address(box) === wanted));
  search();
}

/** @param {Box | undefined} box */
function go(box) {
  hover(undefined);
  zoom(box);
  search();
  saveView(true);
}

function reset() {
  searchBox.value = "";
  go(undefined);
}

// Hover

/** @type {{box: Box, title: Element | null} | undefined} */
let hovered;

/** @param {Box} box */
function describe(box) {
  const [heading, ...lines] = box.title.split("\n");
  const summary = heading.endsWith(")") && heading.startsWith(`${box.name} (`);
  const rows = lines.map((line) => /^(.*?): (.*)/.exec(line)?.slice(1) ?? ["", line]);
  const focus = box.panel.focus;
  if (focus && box.depth >= focus.depth) {
    const self = number(box.element, "data-s") / focus.weight;
    const shares = percent(box.weight / focus.weight) + (self ? `, self ${percent(self)}` : "");
    rows.splice(rows.findIndex(([key]) => key === "Self") + 1, 0, ["Of zoom", shares]);
  }
  const isDiff = svg.dataset.flamefold === "diff";
  if (summary) rows.unshift([isDiff ? "" : "Total", heading.slice(box.name.length + 2, -1)]);
  tip.textContent = "";
  add(tip, "b", {}, `${svg.dataset.nametype ?? ""} ${summary ? box.name : heading}`.trim());
  const list = add(tip, "dl");
  for (const [key, value] of rows) {
    if (key) add(list, "dt", {}, key);
    add(list, "dd", key ? {} : { style: "grid-column:span 2" }, value);
  }
}

/** @param {Box | undefined} box */
function hover(box) {
  if (box === hovered?.box) return;
  hovered?.box.element.classList.remove("hovered");
  if (hovered?.title) hovered.box.element.prepend(hovered.title);
  hovered = box && { box, title: box.element.querySelector("title") };
  tip.hidden = !box;
  if (!box) return;
  // While the title is there, the browser shows a tip of its own over ours.
  hovered?.title?.remove();
  box.element.classList.add("hovered");
  describe(box);
}

/** @param {MouseEvent} event */
function moveTip({ clientX, clientY }) {
  const frame = svg.getBoundingClientRect();
  const right = Math.min(frame.right, innerWidth) - tip.offsetWidth - 8;
  const below = clientY + 18 + tip.offsetHeight < Math.min(frame.bottom, innerHeight);
  set(tipLayer, {
    x: Math.max(Math.min(clientX + 14, right) - frame.left, 0),
    y: Math.max(below ? clientY + 18 : clientY - 12 - tip.offsetHeight, 0) - frame.top,
  });
}

/** @param {Event} event */
function boxAt({ target }) {
  const element = target instanceof Element ? target.closest("[data-d]") : null;
  return element ? boxOf.get(element) : undefined;
}

// The window

// The header stays in sight above a graph that is taller than the window.
function followScroll() {
  const y = standalone ? Math.max(scrollY, 0) : 0;
  set(header, { transform: `translate(${MARGIN} ${y})` });
  backing.style.fill = y ? "var(--page)" : "";
}

// Says whether the width changed.
function fitWindow() {
  const before = width;
  if (standalone) set(svg, { height: Math.max(drawnHeight, innerHeight - 20) });
  if (!("fixed" in svg.dataset)) {
    set(svg, { width: "100%" });
    width = Math.max(Math.floor(svg.getBoundingClientRect().width) - 2 * MARGIN, 1);
  }
  set(controlLayer, { width });
  set(tipLayer, { width });
  return width !== before;
}

// A tall graph opens at its root, or at the box that the URL zooms into.
function scrollToStart() {
  const box = (zoomed ?? panels[0].boxes[0])?.element.getBoundingClientRect();
  if (!box || scrollY || box.bottom <= innerHeight) return;
  scrollTo(0, box.bottom - innerHeight * (zoomed ? 0.75 : 1) + 3 * MARGIN);
}

svg.addEventListener("mousemove", (event) => {
  hover(boxAt(event));
  if (hovered) moveTip(event);
});
svg.addEventListener("mouseleave", () => hover(undefined));
svg.addEventListener("click", (event) => {
  const box = boxAt(event);
  if (box && box.element.localName !== "a") go(box);
});
resetButton.addEventListener("click", reset);
searchBox.addEventListener("input", () => {
  search();
  saveView(false);
});
caseButton.addEventListener("click", () => {
  set(caseButton, { "aria-pressed": String(!matchesCase()) });
  searchBox.dispatchEvent(new Event("input"));
});
addEventListener("resize", () => fitWindow() && draw());
if (standalone) {
  addEventListener("popstate", loadView);
  addEventListener("scroll", followScroll);
  addEventListener("load", scrollToStart);
  addEventListener("keydown", (event) => {
    const find = event.key === "f" && (event.ctrlKey || event.metaKey);
    if (event.key === "Escape") reset();
    if (!find && (event.key !== "/" || event.target === searchBox)) return;
    event.preventDefault();
    searchBox.focus({ preventScroll: true });
    searchBox.select();
  });
  document.title = header.querySelector("text")?.textContent ?? "";
}

useFont(`${fontSize}px ${svg.getAttribute("font-family")}`, number(svg, "data-fontwidth") * fontSize);
svg.removeAttribute("viewBox");
svg.classList.add("live");
// Measuring the window would otherwise lay out every box, just before all of them move.
body.style.display = "none";
fitWindow();
loadView();
body.style.display = "";
