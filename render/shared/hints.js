// The few words that tell a name from others that would read the same once shortened, as in
// src/analysis/names/hints.c.

/** @typedef {import("./names.js").Form} Form */
/** @typedef {"text" | "qualifiers" | "name"} Source */

const MAX_HINTS = 3;
const MAX_SEARCHED_LENGTH = 4096;
const HINT_SOURCES = ["text", "qualifiers", "name"];

const isDigit = (/** @type {string} */ c) => c >= "0" && c <= "9";
const isCapital = (/** @type {string} */ c) => c >= "A" && c <= "Z";
const isLetter = (/** @type {string} */ c) => isCapital(c) || (c >= "a" && c <= "z");
const searched = (/** @type {Form} */ form, /** @type {Source} */ source) =>
  form[source].slice(0, MAX_SEARCHED_LENGTH);

class HintSearch {
  /** @type {{source: Source, at: number, word: string}[]} */
  hints = [];

  /**
   * @param {Form} own
   * @param {Form[]} rivals Those that no hint has ruled out yet.
   * @param {boolean} fine Words are parts of identifiers.
   */
  constructor(own, rivals, fine) {
    this.own = own;
    this.rivals = rivals;
    this.fine = fine;
  }

  /** @param {string} c */
  inWord(c) {
    return isLetter(c) || isDigit(c) || c >= "\u0080" || (c === "_" && !this.fine);
  }

  /**
   * Whether the characters at `at` and before it belong to one word.
   * @param {string} text
   * @param {number} at
   */
  continues(text, at) {
    if (!at || at >= text.length) return false;
    const before = text[at - 1];
    const c = text[at];
    if (!this.inWord(before) || !this.inWord(c)) return false;
    // Digits from the middle of an address would be taken for its end, so it is one word.
    if (!this.fine || /0x[\da-fA-F]{0,16}$/.test(text.slice(Math.max(at - 17, 0), at + 1))) return true;
    return isDigit(before) === isDigit(c) && (isCapital(before) || !isCapital(c));
  }

  /**
   * The first word, or rest of a word, from `at` on.
   * @param {Source} source
   * @param {number} at
   */
  wordFrom(source, at) {
    const text = searched(this.own, source);
    while (at < text.length && !this.inWord(text[at])) at++;
    let end = at + 1;
    while (this.continues(text, end)) end++;
    return { source, at, word: text.slice(at, end) };
  }

  /**
   * @param {Form} rival
   * @param {{source: Source, word: string}} hint
   */
  has(rival, { source, word }) {
    const text = searched(rival, source);
    for (let at = 0; (at = text.indexOf(word, at)) >= 0; at++)
      if (!this.continues(text, at) && !this.continues(text, at + word.length)) return true;
    return false;
  }

  /** @param {Source} source */
  rarestWord(source) {
    let best;
    let limit = this.rivals.length;
    let next = this.wordFrom(source, 0);
    for (; next.word && limit; next = this.wordFrom(source, next.at + next.word.length)) {
      if (source === "text" && !next.at) continue;
      if (source === "name" && searched(this.own, source).startsWith("::", next.at + next.word.length)) continue;
      let sharing = 0;
      for (let i = 0; i < this.rivals.length && sharing < limit; i++)
        sharing += Number(this.has(this.rivals[i], next));
      if (sharing >= limit) continue;
      best = next;
      limit = sharing + Number(source === "qualifiers");
    }
    return best;
  }

  /** @param {{source: Source, at: number, word: string}} hint */
  add(hint) {
    if (this.hints.some(({ source, at }) => source === hint.source && at === hint.at)) return;
    this.hints.push(hint);
    this.hints.sort((a, b) => HINT_SOURCES.indexOf(a.source) - HINT_SOURCES.indexOf(b.source) || a.at - b.at);
  }

  /** @param {Source} source */
  addRareWords(source) {
    while (this.hints.length < MAX_HINTS) {
      const hint = this.rarestWord(source);
      if (!hint) return;
      this.add(hint);
      this.rivals = this.rivals.filter((rival) => this.has(rival, hint));
    }
  }

  /** @param {Source} source */
  addFirstDifference(source) {
    const text = searched(this.own, source);
    let at = 0;
    for (const other of this.rivals.map((rival) => searched(rival, source))) {
      let same = 0;
      while (same < text.length && text[same] === other[same]) same++;
      if (other !== text) at = Math.max(at, same);
    }
    this.rivals = this.rivals.filter((rival) => searched(rival, source) === text);
    while (this.continues(text, at) && (source === "name" || !isLetter(text[at]))) at--;
    const hint = this.wordFrom(source, at);
    if (at && hint.word && this.hints.length < MAX_HINTS) this.add(hint);
  }
}

/**
 * The form and the hints in the order in which to show them, and which piece is the form or its start.
 * @param {Form} own
 * @param {Form[]} rivals
 * @param {boolean} willCut Only the start of the form will show.
 */
export function findHints(own, rivals, willCut) {
  const hunt = new HintSearch(own, rivals, willCut);
  if (willCut) {
    hunt.addRareWords("text");
    hunt.addFirstDifference("text");
  }
  hunt.addRareWords("qualifiers");
  hunt.rivals = hunt.rivals.filter((rival) => rival.qualifiers === own.qualifiers);
  hunt.addRareWords("name");
  hunt.addFirstDifference("name");
  const [before, after] = [true, false].map((wanted) =>
    hunt.hints.filter(({ source }) => (source === "qualifiers") === wanted).map(({ word }) => word),
  );
  const start = hunt.hints[0]?.source === "text" ? own.text.slice(0, hunt.hints[0].at) : own.text;
  return { pieces: [...before, start, ...after], form: before.length };
}
