// Fits names into boxes on a canvas.
import { shorterForms } from "./names.js";

const LONGEST_MEASURED = 1000;

export class Labeller {
  /** @type {Map<string, {text: string, width?: number}[]>} */
  forms = new Map();
  font = "";
  context = /** @type {OffscreenCanvasRenderingContext2D} */ (
    new OffscreenCanvas(1, 1).getContext("2d")
  );

  /** @param {string} font */
  setFont(font) {
    if (font !== this.font) this.forms.clear();
    this.font = this.context.font = font;
  }

  /**
   * @param {string} name
   * @param {number} room
   */
  fit(name, room) {
    const { context } = this;
    const forms =
      this.forms.get(name) ??
      [...new Set(shorterForms(name.slice(0, LONGEST_MEASURED)))].map((text) => ({
        text,
        width: undefined,
      }));
    this.forms.set(name, forms);
    const whole = forms.find(
      (form) => (form.width ??= context.measureText(form.text).width) <= room,
    );
    if (whole) return whole.text;
    const { text, width = room } = forms[forms.length - 1];
    const characters = [...text];
    for (let count = Math.floor((characters.length * room) / width) - 1; count >= 2; count--) {
      const cut = `${characters.slice(0, count).join("")}…`;
      if (context.measureText(cut).width <= room) return cut;
    }
    return "";
  }
}
