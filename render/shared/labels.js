// Shortens names so that they stay distinct from their neighbours, as src/analysis/names/shorten.c does.
import { findHints } from "./hints.js";
import { shorterForms } from "./names.js";

/** @typedef {import("./names.js").Form} Form */

const ELLIPSIS = "\u2026";
const MIN_CUT_LENGTH = 2;
const MIN_PIECE_LENGTH = 3;
const MAX_RIVALS = 256;
const MAX_REMEMBERED = 50000;
// In ems. A box with less room shows its whole name or nothing, as in render/scene/label.c.
export const MIN_SHORTENED_ROOM = 2;

const isNumeral = (/** @type {string} */ text) => /^\d+$/.test(text);

/**
 * Joins at most `limit` characters of each piece; a number stays whole.
 * @param {string[]} pieces
 * @param {number} limit
 */
function joinPieces(pieces, limit) {
  const kept = pieces.map((piece) => (isNumeral(piece) ? piece : [...piece].slice(0, limit).join("")));
  return kept.join(ELLIPSIS) + (kept.at(-1) === pieces.at(-1) ? "" : ELLIPSIS);
}

/**
 * @template T
 * @param {Map<string, T>} map
 * @param {string} key
 * @param {(key: string) => T} make
 */
function remembered(map, key, make) {
  if (!map.has(key)) map.set(key, make(key));
  return /** @type {T} */ (map.get(key));
}

export class LabelFitter {
  /** @type {Map<string, Form[]>} */
  forms = new Map();
  /** @type {Map<string, number>} Of texts and of single characters. */
  widths = new Map();
  /** @type {Set<string>} */
  neighbours = new Set();
  /** @type {Map<string, Form[]>} */
  byText = new Map();
  /** @type {Map<string, Form[]>} The shortest forms, by their first character. */
  byStart = new Map();

  /** @param {(text: string) => number} measure Gives a text's width. Its results are cached. */
  constructor(measure) {
    this.measure = measure;
  }

  /**
   * Sets the names that are shown together.
   * @param {Iterable<string>} names
   */
  among(names) {
    for (const list of [this.neighbours, this.byText, this.byStart]) list.clear();
    for (const cache of [this.forms, this.widths]) if (cache.size > MAX_REMEMBERED) cache.clear();
    for (const name of names) this.add(name);
  }

  /** @param {string} name */
  add(name) {
    const forms = remembered(this.forms, name, shorterForms);
    if (this.neighbours.has(name)) return forms;
    this.neighbours.add(name);
    for (const form of forms) remembered(this.byText, form.text, () => []).push(form);
    const shortest = forms[forms.length - 1];
    remembered(this.byStart, shortest.text[0], () => []).push(shortest);
    return forms;
  }

  /** @param {string} text */
  width(text) {
    return remembered(this.widths, text, this.measure);
  }

  /**
   * What a cut leaves of `text` before its ellipsis. Measuring is slow, so add up characters.
   * @param {string} text
   * @param {number} room
   */
  startOf(text, room) {
    const kept = [];
    room -= this.width(ELLIPSIS);
    for (const character of text) {
      if ((room -= this.width(character)) < 0) break;
      kept.push(character);
    }
    return kept.length < MIN_CUT_LENGTH ? "" : kept.join("");
  }

  /**
   * @param {Form} own
   * @param {Form[] | undefined} candidates
   * @param {boolean} willCut
   */
  hinted(own, candidates, willCut) {
    const rivals = (candidates ?? []).filter((form) => form !== own).slice(-MAX_RIVALS);
    return findHints(own, rivals, willCut);
  }

  /**
   * Cuts the longest pieces until all fit; "" if that would leave too little of them.
   * @param {string[]} pieces
   * @param {number} room
   */
  squeeze(pieces, room) {
    let best = "";
    for (let limit = MIN_PIECE_LENGTH; best !== pieces.join(ELLIPSIS); limit++) {
      const text = joinPieces(pieces, limit);
      if (this.width(text) > room) break;
      best = text;
    }
    return best;
  }

  /**
   * @param {Form} own
   * @param {number} room
   */
  cutShortest(own, room) {
    const start = this.startOf(own.text, room);
    const whole = this.width(own.text) <= room;
    if (!whole && !start) return "";
    const candidates = whole
      ? this.byText.get(own.text)
      : this.byStart.get(start[0])?.filter(({ text }) => text.startsWith(start));
    const { pieces, form } = this.hinted(own, candidates, true);
    const squeezed = pieces.length > 1 && this.squeeze(pieces, room);
    if (squeezed) return squeezed;
    // With room for one piece only, show what differs if it is a qualifier or a number.
    const qualifier = form ? this.startOf(pieces[form - 1], room) : "";
    if (qualifier) return qualifier + ELLIPSIS;
    const last = pieces[pieces.length - 1];
    if (pieces[form] !== own.text && isNumeral(last) && this.width(ELLIPSIS + last) <= room)
      return ELLIPSIS + last;
    return whole ? own.text : start + ELLIPSIS;
  }

  /**
   * The label for a box with `room` for text, or "" if nothing useful fits.
   * @param {string} name
   * @param {number} room
   */
  fit(name, room) {
    const forms = this.add(name);
    if (this.width(name) <= room) return name;
    for (const form of forms.slice(1)) {
      if (this.width(form.text) > room) continue;
      const text = this.hinted(form, this.byText.get(form.text), false).pieces.join(ELLIPSIS);
      if (this.width(text) <= room) return text;
    }
    return this.cutShortest(forms[forms.length - 1], room);
  }
}
