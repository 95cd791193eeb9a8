// Fits names into boxes: the longest form of a name that fits, or else the start of its shortest.
import { shorterForms } from "./names.js";

const MIN_CUT_LENGTH = 2;

export class LabelFitter {
  /** @type {Map<string, {text: string, width?: number}[]>} */
  forms = new Map();

  /** @param {(text: string) => number} measure Gives a text's width. Its results are cached. */
  constructor(measure) {
    this.measure = measure;
  }

  /**
   * The label for a box with `room` for text, or "" if nothing useful fits.
   * @param {string} name
   * @param {number} room
   */
  fit(name, room) {
    const forms =
      this.forms.get(name) ??
      [...new Set(shorterForms(name))].map((text) => ({ text, width: undefined }));
    this.forms.set(name, forms);
    const whole = forms.find((form) => (form.width ??= this.measure(form.text)) <= room);
    if (whole) return whole.text;
    const { text, width = room } = forms[forms.length - 1];
    const characters = [...text];
    const cut = (/** @type {number} */ count) => `${characters.slice(0, count).join("")}\u2026`;
    // Measuring is slow, so start from the length that characters of average width would give.
    const estimate = Math.floor((characters.length * room) / width) - 1;
    let count = Math.max(estimate, MIN_CUT_LENGTH - 1);
    const start = count;
    while (count + 1 < characters.length && this.measure(cut(count + 1)) <= room) count++;
    if (count === start) while (count >= MIN_CUT_LENGTH && this.measure(cut(count)) > room) count--;
    return count < MIN_CUT_LENGTH ? "" : cut(count);
  }
}
