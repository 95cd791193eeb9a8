// The subsecond-offset heatmap, on which time ranges are selected.
import { byId, clamp, sizeCanvas } from "../controls/dom.js";
import { sumOf } from "../data/stacks.js";
import { amount, elapsed, quantity } from "../text/format.js";

/**
 * @typedef {import("../data/stacks.js").TimeRange} TimeRange
 * @typedef {ReturnType<typeof import("./timeline.js").heatScale>} Scale
 *
 * @typedef {object} Heat
 * @property {import("./timeline.js").Grid} grid
 * @property {import("./timeline.js").TimeAxis} axis
 * @property {TimeRange} span
 * @property {Float64Array} all By cell.
 * @property {Float64Array | null} found By cell, while there is a search.
 * @property {TimeRange | null} range
 * @property {TimeRange | null} second
 * @property {boolean} chosen Whether the user selected the range; only then is the rest dimmed.
 * @property {import("./theme.js").Theme} theme
 * @property {string[]} shades From least weight to most.
 * @property {Scale} scale Of `all`.
 * @property {Scale | null} foundScale
 *
 * @typedef {object} HeatListener
 * @property {(range: TimeRange, isSecond: boolean, done: boolean) => void} select
 * @property {() => void} paired A drag has chosen a second range.
 * @property {(heat: Heat, cell: number, x: number, y: number) => void} point The cell may be -1.
 */

const PLOT = { left: 60, right: 12, top: 4, height: 80, axis: 20 };

/** @param {number} level */
function foundOpacity(level) {
  return 0.25 + 0.75 * level;
}

/**
 * A ramp for each half of the scale; during a search, of the matches' scale.
 * @param {Heat} heat
 * @param {string} unit
 * @returns {import("../text/describe.js").LegendKey[]}
 */
export function heatKeys({ grid, theme, shades, scale, foundScale }, unit) {
  const { middle, top } = foundScale ?? scale;
  if (!top) return [];
  const colors = shades.map((shade, at) => {
    const opacity = Math.round(100 * foundOpacity((at + 1) / shades.length));
    return foundScale ? `color-mix(in srgb, ${theme.found} ${opacity}%, transparent)` : shade;
  });
  const half = colors.length / 2;
  return [
    { from: "0", colors: colors.slice(0, half), label: amount(middle, unit) },
    { colors: colors.slice(half), label: `${quantity(top, unit)} in ${elapsed(grid.cell)}` },
  ];
}

/**
 * The mean weight of the cells that a range touches.
 * @param {Heat} heat
 * @param {TimeRange} range
 */
export function meanHeat({ grid: { start, cell }, all }, [from, to]) {
  const cells = all.subarray(Math.max(0, Math.floor((from - start) / cell)), Math.max(0, Math.ceil((to - start) / cell)));
  return sumOf(cells) / cells.length;
}

export class Heatmap {
  canvas = byId("heatmap", HTMLCanvasElement);
  /** @type {Heat | null} */
  heat = null;
  /** @type {{from: TimeRange, isSecond: boolean, moved: boolean} | null} */
  drag = null;
  /** Whether the next selection is the second of a diff. */
  comparing = false;

  /** @param {HeatListener} listener */
  constructor(listener) {
    this.listener = listener;
    const { canvas } = this;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button || !this.heat) return;
      canvas.setPointerCapture(event.pointerId);
      const isSecond = Boolean(this.heat.range) && (event.shiftKey || this.comparing);
      this.drag = { from: this.timeAt(this.heat, event), isSecond, moved: false };
    });
    canvas.addEventListener("pointermove", (event) => this.follow(event, false));
    canvas.addEventListener("pointerup", (event) => this.follow(event, true));
    canvas.addEventListener("pointercancel", (event) => this.follow(event, true));
    canvas.addEventListener("pointerleave", () => this.heat && listener.point(this.heat, -1, 0, 0));
    canvas.addEventListener("keydown", (event) => this.heat && this.press(this.heat, event));
  }

  get plotWidth() {
    return Math.max(1, byId("time").clientWidth - PLOT.left - PLOT.right);
  }

  /**
   * The cell under the pointer; on the axis, its whole column.
   * @param {Heat} heat
   * @param {MouseEvent} event
   * @returns {TimeRange}
   */
  timeAt({ grid: { start, cell, rows, columns } }, event, wholeColumn = false) {
    const bounds = this.canvas.getBoundingClientRect();
    const across = (event.clientX - bounds.left - PLOT.left) / this.plotWidth;
    const up = 1 - (event.clientY - bounds.top - PLOT.top) / PLOT.height;
    const column = start + clamp(Math.floor(across * columns), 0, columns - 1) * rows * cell;
    if (wholeColumn || up < 0 || across < 0 || across >= 1) return [column, column + rows * cell];
    const from = column + Math.min(Math.floor(up * rows), rows - 1) * cell;
    return [from, from + cell];
  }

  /**
   * @param {PointerEvent} event
   * @param {boolean} done
   */
  follow(event, done) {
    const { heat, drag } = this;
    if (!heat) return;
    const [from, to] = this.timeAt(heat, event);
    const isCell = !drag && to - from === heat.grid.cell;
    const cell = isCell ? Math.round((from - heat.grid.start) / heat.grid.cell) : -1;
    this.listener.point(heat, cell, event.clientX, event.clientY);
    if (!drag) return;
    drag.moved ||= from !== drag.from[0];
    if (done) this.drag = null;
    if (done && drag.isSecond) queueMicrotask(this.listener.paired);
    if (drag.moved) {
      const [start, end] = [Math.min(from, drag.from[0]), Math.max(to, drag.from[1])];
      this.select(heat, [start, end], drag.isSecond, done);
    } else if (done) {
      this.select(heat, this.timeAt(heat, event, true), drag.isSecond, true);
    }
  }

  /**
   * @param {Heat} heat
   * @param {TimeRange} range
   * @param {boolean} isSecond
   * @param {boolean} done
   */
  select({ span }, [from, to], isSecond, done) {
    if (done) this.comparing = false;
    from = Math.round(Math.max(from, span[0]));
    if (from < to) this.listener.select([from, Math.round(to)], isSecond, done);
  }

  /**
   * Arrows move the newer selection; with Shift they move only its end.
   * @param {Heat} heat
   * @param {KeyboardEvent} event
   */
  press(heat, event) {
    const { start, cell, rows, columns } = heat.grid;
    const cells = { ArrowLeft: -rows, ArrowRight: rows, ArrowDown: -1, ArrowUp: 1 }[event.key];
    if (!cells || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    const range = heat.second ?? heat.range;
    if (!range) return this.select(heat, [start, start + rows * cell], false, true);
    const earliest = event.shiftKey ? range[0] + cell - range[1] : start - range[0];
    const shift = clamp(cells * cell, earliest, start + rows * columns * cell - range[1]);
    const from = range[0] + (event.shiftKey ? 0 : shift);
    this.select(heat, [from, range[1] + shift], Boolean(heat.second) || this.comparing, true);
  }

  /** @param {Heat} heat */
  show(heat) {
    this.heat = heat;
    const { grid, theme } = heat;
    const ratio = devicePixelRatio;
    const width = this.plotWidth;
    const height = PLOT.top + PLOT.height + PLOT.axis;
    const context = sizeCanvas(this.canvas, PLOT.left + width + PLOT.right, height, ratio);
    context.clearRect(0, 0, this.canvas.width, this.canvas.height);
    /** @type {HeatPen} */
    const pen = {
      context,
      ratio,
      x: (column) => Math.round((PLOT.left + (column * width) / grid.columns) * ratio),
      y: (row) => Math.round((PLOT.top + PLOT.height * (1 - row / grid.rows)) * ratio),
    };
    paintCells(pen, heat);
    context.font = `${11 * ratio}px ${theme.font}`;
    paintHeatAxes(pen, heat, width);
    if (heat.range) paintSelection(pen, heat, heat.range, heat.second ? "before" : "");
    if (heat.second) paintSelection(pen, heat, heat.second, "after");
  }
}

/**
 * @typedef {object} HeatPen In device pixels.
 * @property {CanvasRenderingContext2D} context
 * @property {number} ratio
 * @property {(column: number) => number} x
 * @property {(row: number) => number} y
 */

/**
 * @param {HeatPen} pen
 * @param {Heat} heat
 */
function paintCells(
  { context, ratio, x, y },
  { grid, span, all, found, range, second, chosen, theme, shades, scale, foundScale },
) {
  const gap = Math.max(1, Math.floor(ratio));
  for (let cell = 0; cell < all.length; cell++) {
    const from = grid.start + cell * grid.cell;
    /** @param {TimeRange | null} other */
    const touches = (other) => other && from < other[1] && from + grid.cell > other[0];
    if (!touches(span)) continue;
    const [column, row] = [Math.floor(cell / grid.rows), cell % grid.rows];
    const strength = !chosen || touches(range) || touches(second) ? 1 : found?.[cell] ? 0.7 : 0.35;
    /** @type {(color: string, alpha: number) => void} */
    const fill = (color, alpha) => {
      context.fillStyle = color;
      context.globalAlpha = alpha;
      context.fillRect(
        x(column),
        y(row + 1),
        x(column + 1) - x(column) - gap,
        y(row) - y(row + 1) - gap,
      );
    };
    const level = scale.level(all[cell]);
    if (!level) fill(theme.well, 1);
    else if (!found) fill(shades[Math.ceil(level * shades.length) - 1], strength);
    else if (!found[cell]) fill(theme.muted, (0.12 + 0.18 * level) * strength);
    else fill(theme.found, foundOpacity(foundScale?.level(found[cell]) ?? 1) * strength);
  }
  context.globalAlpha = 1;
}

/**
 * @param {HeatPen} pen
 * @param {Heat} heat
 * @param {number} width
 */
function paintHeatAxes({ context, ratio, x, y }, { grid, axis, theme }, width) {
  const column = grid.cell * grid.rows;
  context.fillStyle = theme.muted;
  context.textAlign = "right";
  context.fillText(`+${elapsed(column)}`, x(0) - 6 * ratio, y(grid.rows) + 9 * ratio);
  context.fillText("+0", x(0) - 6 * ratio, y(0) - 2 * ratio);
  context.textAlign = "left";
  for (const tick of axis.ticks([grid.start, grid.start + grid.columns * column], width, column)) {
    const left = x((tick.x / width) * grid.columns);
    context.fillRect(left, y(0) + 2 * ratio, Math.max(1, Math.floor(ratio)), 5 * ratio);
    context.fillText(tick.text, left + 4 * ratio, y(0) + 14 * ratio);
  }
}

/**
 * @param {HeatPen} pen
 * @param {Heat} heat
 * @param {TimeRange} range
 * @param {string} label
 */
function paintSelection({ context, ratio, x, y }, { grid, theme }, range, label) {
  const { rows } = grid;
  const first = Math.max(0, Math.floor((range[0] - grid.start) / grid.cell + 1e-6));
  const last =
    Math.min(rows * grid.columns, Math.ceil((range[1] - grid.start) / grid.cell - 1e-6)) - 1;
  if (last < first) return;
  const [left, low] = [Math.floor(first / rows), first % rows];
  const [right, high] = [Math.floor(last / rows), (last % rows) + 1];
  const corners =
    left === right
      ? [
          [left, low],
          [left, high],
          [left + 1, high],
          [left + 1, low],
        ]
      : [
          [left, low],
          [left, rows],
          [right, rows],
          [right, high],
          [right + 1, high],
          [right + 1, 0],
          [left + 1, 0],
          [left + 1, low],
        ];
  context.beginPath();
  for (const [column, row] of corners) context.lineTo(x(column), y(row));
  context.closePath();
  context.lineJoin = "round";
  context.strokeStyle = context.fillStyle = theme.accent;
  context.lineWidth = 2 * Math.round(ratio);
  context.stroke();
  if (!label) return;
  const width = context.measureText(label).width + 12 * ratio;
  const start = Math.min((x(left) + x(right + 1) - width) / 2, x(grid.columns) - width);
  context.beginPath();
  context.roundRect(start, y(0) + 3 * ratio, width, 16 * ratio, 4 * ratio);
  context.fill();
  context.fillStyle = theme.page;
  context.fillText(label, start + 6 * ratio, y(0) + 15 * ratio);
}
