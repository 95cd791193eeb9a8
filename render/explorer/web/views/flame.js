// The scrolling canvas that shows a scene, and finds the box under the pointer or the arrow keys.
// The canvas is only as large as the window, however deep the stacks are.
import { byId, clamp, sizeCanvas } from "../controls/dom.js";
import { ROW_HEIGHT } from "./layout.js";
import { RULER_HEIGHT, paintRows, paintRuler } from "./paint.js";

/**
 * @typedef {import("./layout.js").Box} Box
 * @typedef {object} FlameListener
 * @property {(box: Box | null, x: number, y: number) => void} point
 * @property {(box: Box) => void} open
 * @property {(box: Box, x: number, y: number) => void} menu
 */

const MARGIN = 12;
/** How many callers stay in sight under a zoomed frame. */
const CALLERS_IN_SIGHT = 3;

export class FlameView {
  scroller = byId("flame");
  canvas = byId("boxes", HTMLCanvasElement);
  outline = byId("outline");
  /** @type {{view: import("../data/model.js").View, scene: import("./layout.js").Scene,
   *   theme: import("./theme.js").Theme} | null} */
  shown = null;
  /** @type {Box | null} Under the pointer, or reached with the arrow keys. */
  current = null;
  /** @type {MouseEvent | null} */
  pointer = null;
  /** How far the view is scrolled from the root's edge. */
  offset = 0;
  place = "";
  height = 0;
  overflow = 0;

  /** @param {FlameListener} listener */
  constructor(listener) {
    this.listener = listener;
    const { scroller, canvas } = this;
    scroller.addEventListener("scroll", () => {
      const offset = this.inverted ? scroller.scrollTop : this.overflow - scroller.scrollTop;
      if (Math.abs(offset - this.offset) < 1) return;
      this.offset = offset;
      this.paint();
      if (this.pointer) this.followPointer(this.pointer);
      else this.mark(this.current);
    });
    // A card that the keys brought up belongs to the focus, and would cover what gets it next.
    scroller.addEventListener("blur", () => {
      if (!this.pointer && byId("menu").hidden) this.moveTo(null);
    });
    canvas.addEventListener("mousemove", (event) => this.followPointer(event));
    canvas.addEventListener("mouseleave", () => this.followPointer(null));
    canvas.addEventListener("click", (event) => {
      const box = this.boxAt(event);
      if (box) listener.open(box);
    });
    canvas.addEventListener("contextmenu", (event) => {
      const box = this.boxAt(event);
      if (!box?.frame || box.role === "dust") return;
      event.preventDefault();
      listener.menu(box, event.clientX, event.clientY);
    });
  }

  get inverted() {
    return this.shown?.view.state.inverted ?? false;
  }

  /** The width that a scene may fill. */
  get width() {
    return Math.max(1, this.scroller.clientWidth - 2 * MARGIN);
  }

  get edge() {
    return this.shown?.scene.ticks ? RULER_HEIGHT + 4 : MARGIN / 2;
  }

  /** @param {number} row */
  top = (row) => {
    const distance = this.edge + row * ROW_HEIGHT - this.offset;
    return this.inverted ? distance : this.height - distance - ROW_HEIGHT;
  };

  /**
   * The share of the scene's width that lies left of the pointer.
   * @param {MouseEvent} event
   */
  shareAt(event) {
    return clamp(
      (event.clientX - this.canvas.getBoundingClientRect().left - MARGIN) / this.width,
      0,
      1,
    );
  }

  /** @param {MouseEvent} event */
  boxAt(event) {
    const bounds = this.canvas.getBoundingClientRect();
    const x = event.clientX - bounds.left - MARGIN;
    const y = event.clientY - bounds.top;
    const row = Math.floor(
      ((this.inverted ? y : this.height - y) + this.offset - this.edge) / ROW_HEIGHT,
    );
    return this.shown?.scene.rows[row]?.find((box) => x >= box.x && x < box.x + box.width) ?? null;
  }

  /**
   * @param {import("../data/model.js").View} view
   * @param {import("./layout.js").Scene} scene
   * @param {import("./theme.js").Theme} theme
   */
  show(view, scene, theme) {
    const { current } = this;
    this.shown = { view, scene, theme };
    this.height = this.scroller.clientHeight;
    const extent = scene.rows.length * ROW_HEIGHT + this.edge + MARGIN;
    this.overflow = Math.max(0, extent - this.height);
    const { chart, reverse, zoom } = view.state;
    const place = `${chart} ${reverse} ${zoom} ${scene.rowsAbove ? this.height : ""}`;
    const above = scene.rowsAbove ?? CALLERS_IN_SIGHT;
    if (place !== this.place) this.offset = (scene.zoomRow - above) * ROW_HEIGHT;
    this.place = place;
    byId("extent").style.height = `${this.height + this.overflow}px`;
    this.scrollTo(this.offset);
    if (this.pointer || !current) return this.followPointer(this.pointer);
    const same = scene.rows[current.row]?.find(
      (box) => box.node === current.node && box.frame === current.frame && box.role !== "dust",
    );
    this.moveTo(same ?? null);
  }

  /** @param {number} offset */
  scrollTo(offset) {
    this.offset = clamp(offset, 0, this.overflow);
    this.scroller.scrollTop = this.inverted ? this.offset : this.overflow - this.offset;
    this.paint();
  }

  paint() {
    if (!this.shown) return;
    const { view, scene, theme } = this.shown;
    const ratio = devicePixelRatio;
    const context = sizeCanvas(this.canvas, scene.width + 2 * MARGIN, this.height, ratio);
    context.clearRect(0, 0, this.canvas.width, this.canvas.height);
    const surface = { context, ratio, left: MARGIN, top: this.top, theme };
    const first = Math.max(0, Math.floor((this.offset - this.edge) / ROW_HEIGHT));
    paintRows(surface, view, scene.rows.slice(first, first + this.height / ROW_HEIGHT + 2));
    if (scene.ticks) paintRuler(surface, scene.ticks, 0);
  }

  /** @param {Box | null} box */
  mark(box) {
    this.current = box;
    this.outline.hidden = !box;
    this.canvas.style.cursor = box ? "pointer" : "";
    if (!box) return;
    this.outline.style.translate = `${Math.round(MARGIN + box.x)}px ${this.top(box.row)}px`;
    this.outline.style.width = `${Math.round(box.width) - 1}px`;
  }

  /** @param {MouseEvent | null} event */
  followPointer(event) {
    this.pointer = event;
    const box = event && this.boxAt(event);
    this.mark(box);
    this.listener.point(box, event?.clientX ?? 0, event?.clientY ?? 0);
  }

  /** @param {Box} box */
  anchorOf(box) {
    const { left, top } = this.canvas.getBoundingClientRect();
    const x = left + MARGIN + box.x + Math.min(box.width / 2, 160);
    return /** @type {const} */ ([x, top + this.top(box.row) + ROW_HEIGHT / 2]);
  }

  /** @param {Box | null} box */
  moveTo(box) {
    this.pointer = null;
    if (box) {
      const distance = box.row * ROW_HEIGHT;
      const offset = clamp(this.offset, distance + 3 * ROW_HEIGHT - this.height, distance);
      if (offset !== this.offset) this.scrollTo(offset);
    }
    this.mark(box);
    const [x, y] = box ? this.anchorOf(box) : [0, 0];
    this.listener.point(box, x, y);
  }

  /** @param {string} key An arrow's. */
  step(key) {
    if (!this.shown) return;
    const { rows, zoomRow } = this.shown.scene;
    const from = this.current;
    if (!from) return this.moveTo(rows[zoomRow]?.[0] ?? null);
    /** @param {number} row */
    const boxes = (row) => rows[row]?.filter((box) => box.role !== "dust") ?? [];
    let next;
    if (key === "ArrowLeft") next = boxes(from.row).findLast((box) => box.x < from.x);
    else if (key === "ArrowRight") next = boxes(from.row).find((box) => box.x > from.x);
    else {
      const direction = (key === "ArrowDown") === this.inverted ? 1 : -1;
      const row = from.row + direction * (rows[from.row + direction]?.length === 0 ? 2 : 1);
      /** @param {Box} box */
      const overlap = (box) =>
        Math.min(box.x + box.width, from.x + from.width) - Math.max(box.x, from.x);
      const touching = boxes(row).filter((box) => overlap(box) > 0.01);
      next = touching.sort((a, b) => overlap(b) - overlap(a))[0];
    }
    this.moveTo(next ?? from);
  }
}
