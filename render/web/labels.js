// Shortens names to fit, by the rules of render/label.c: the source location and the arguments go
// first, then qualifiers from the left, and only then the end.

const OPENS = "(<[{";
const CLOSES = ")>]}";
const LOCATION = /(?<=[\w>\P{ASCII}])(?: \/| \(| (?:file|node):(?!:)|:\/(?!\/))/uy;
const ARGUMENTS = /(?<=[\w>\P{ASCII}])(?<!operator)[(<]/uy;
/** A dot before an extension or a compiler's suffix ends no qualifier; V8 puts a tier after its. */
const QUALIFIER_END =
  /(?:(?<!:):[*~^+]|[/:`!]|\.(?!(?:c|cc|cold|constprop|cpp|dll|exe|func|go|h|isra|java|js|llvm|mjs|part|php|py|rb|rs|so|ts)(?![a-zA-Z_])))(?=[a-zA-Z_(<~$#\P{ASCII}])/uy;
const LONGEST_MEASURED = 1000;

/**
 * Ever shorter forms of a name.
 * @param {string} name
 */
function shorterForms(name) {
  /** @type {(regex: RegExp, at: number) => boolean} */
  const startsAt = (regex, at) => ((regex.lastIndex = at), regex.test(name));
  let essence = "";
  const starts = [0];
  for (let i = 0, depth = 0, skipping = false; i < name.length; i++) {
    if (!skipping && startsAt(LOCATION, i)) break;
    if (!depth) skipping = startsAt(ARGUMENTS, i);
    if (!depth && startsAt(QUALIFIER_END, i))
      starts.push(essence.length + QUALIFIER_END.lastIndex - i);
    if (!skipping) essence += name[i];
    depth = Math.max(0, depth + Number(OPENS.includes(name[i])) - Number(CLOSES.includes(name[i])));
    skipping &&= depth > 0;
  }
  return [name, ...starts.map((start) => essence.slice(start))];
}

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
      shorterForms(name.slice(0, LONGEST_MEASURED)).map((text) => ({ text, width: undefined }));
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
