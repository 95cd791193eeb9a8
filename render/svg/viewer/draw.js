// Moves the boxes, labels, time axis and header to suit the current width and zoom.
import { LabelFitter, MIN_SHORTENED_ROOM } from "../../shared/labels.js";
import { add, set } from "./dom.js";
import { placeTag } from "./extras.js";
import { textWidth } from "./font.js";
import { drawHeader } from "./header.js";
import {
  LABEL_INSET,
  THIN_BOX,
  all,
  drawnHeight,
  drawnWidth,
  fontSize,
  header,
  headerHeight,
  pageHeight,
  lengths,
  marks,
  number,
  panels,
  setPageHeight,
  svg,
  timed,
  width,
  zoomed,
} from "./picture.js";
import { arrange, makeRoom, rowTop } from "./rows.js";

/** @typedef {import("./picture.js").Box} Box */
/** @typedef {import("./picture.js").Panel} Panel */

const gridHeight = number(all(".marks > .time")[0] ?? marks, "y2");
const labels = new LabelFitter(textWidth);
/** @type {{box: Box, x: number, room: number}[]} A label depends on the others, so they come last. */
let unlabelled = [];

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
    if (box.panel.extras) rect.y.baseVal.value = rowTop(box.panel, box.row);
    rect.width.baseVal.value = length;
    if (wide || box.wide) rect.rx.baseVal.value = wide ? 2 : 0;
    if (rect.hasAttribute("stroke")) set(rect, { "stroke-width": Math.min(length / 4, 1) });
  }
  // A box that was thin and still is has no label to update.
  if (!wide && !box.wide) return;
  box.wide = wide;
  unlabelled.push({ box, x, room: length - 1.5 * LABEL_INSET });
}

const mayShorten = (/** @type {{room: number}} */ { room }) => room >= MIN_SHORTENED_ROOM * fontSize;

/**
 * A band's label loses the names of its ends, and then its words.
 * @param {string} name such as "14 start-up frames: _start -> main"
 * @param {number} room
 */
function bandLabel(name, room) {
  const [count] = name.split(" ", 1);
  return [name, name.split(":", 1)[0], `${count} frames`, `+${count}`].find((form) => textWidth(form) <= room);
}

/** @param {{box: Box, x: number, room: number}} spot */
function labelOf(spot) {
  const { box, room } = spot;
  if (box.first) return bandLabel(box.name, room);
  if (box.panel.tag && !box.depth) return "";
  return mayShorten(spot) ? labels.fit(box.name, room) : labels.width(box.name) <= room && box.name;
}

/** @param {{box: Box, x: number, room: number}} spot */
function drawLabel(spot) {
  const { box, x, room } = spot;
  const { rects } = box;
  const height = number(rects[0], "height");
  const label = room >= 0.6 * fontSize && height >= 0.75 * fontSize && labelOf(spot);
  const text = box.element.querySelector("text");
  if (!label) {
    text?.remove();
    return;
  }
  const y = Math.round(number(rects[0], "y") + height / 2 + 0.36 * fontSize);
  const shown = text ?? add(box.element, "text");
  set(shown, { x: x + LABEL_INSET, y });
  shown.textContent = label;
}

/**
 * The part of a panel's span that is in view. In a flame chart, every panel shows the same part.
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
export function overlap(box) {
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
  if (panel.extras) arrange(panel, (box) => overlap(box) * scale);
  for (const box of panel.boxes.concat(panel.bands)) {
    const length = overlap(box);
    const shown = length > 0 && box.state === "drawn";
    if (box.shown !== shown) {
      box.element.style.display = shown ? "" : "none";
      box.element.removeAttribute("display");
    }
    box.shown = shown;
    box.left = panel.left * stretch + Math.max(box.start - from, 0) * scale;
    box.right = box.left + length * scale;
    if (!shown) continue;
    place(box, box.left, box.right);
    box.element.classList.toggle("caller", box.depth < (panel.focus?.depth ?? 0));
  }
  placeTag(panel);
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
    add(grid, "line", { ...line, y1: 0, y2: gridHeight + pageHeight - drawnHeight });
    add(axis, "line", { ...line, y1: y - size - 2, y2: y });
    if (textWidth(label) <= width - x - 4)
      add(axis, "text", { x: x + 4, y: y - 5, style: "fill:var(--muted)" }, label);
  }
}

export function draw() {
  drawHeader();
  for (const { element, name, drawn } of lengths) set(element, { [name]: (drawn * width) / drawnWidth });
  const shareOf = (/** @type {Panel} */ panel) => (panel.focus?.weight ?? 0) / panel.span;
  const share = panels.reduce((most, panel) => Math.max(most, shareOf(panel)), 0);
  for (const panel of panels) drawPanel(panel, zoomed && (timed || panel.focus) ? share : 1);
  setPageHeight(drawnHeight + makeRoom(width - drawnWidth));
  labels.among(unlabelled.filter((spot) => !spot.box.first && mayShorten(spot)).map(({ box }) => box.name));
  unlabelled.forEach(drawLabel);
  unlabelled = [];
  if (timed) drawTimeAxis();
}
