// Fits names into boxes on a canvas, measuring them in the canvas's font.
import { LabelFitter } from "../../../shared/labels.js";

const MAX_MEASURED_LENGTH = 1000;

export class Labeller {
  font = "";
  context = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(1, 1).getContext("2d")
  );
  fitter = new LabelFitter((text) =>
    text.length > MAX_MEASURED_LENGTH ? Infinity : this.context.measureText(text).width,
  );

  /** @param {string} font */
  setFont(font) {
    if (font !== this.font) this.fitter.widths.clear();
    this.font = this.context.font = font;
  }

  /** @param {string[]} names Those that are shown together. */
  among(names) {
    this.fitter.among(names);
  }

  /**
   * @param {string} name
   * @param {number} room
   */
  fit(name, room) {
    return this.fitter.fit(name, room);
  }
}
