// The ever shorter ways to write one name, as in src/analysis/names/forms.c.

/**
 * @typedef {object} Form
 * @property {string} name
 * @property {string} text
 * @property {string} qualifiers What `text` has lost on its left, such as a package or a class.
 */

const MAX_QUALIFIERS = 16;
const NAME_END = /[\w>)\u0080-\uffff]/;
const LOCATION = /^(:\/(?!\/)| \/| \((?!anonymous namespace\))| <frozen | (?!\()[^ ]*(:\d+|\.py)( |$))/;
const OPERATOR = /^(\(\)|\[\]|[<>=!+\-*/%&|^~,]+)/;
const NAME_START = /^[a-z_(<~$#\u0080-\uffff]/i;
const APPENDAGE =
  /^(abi|c|cc|cold|constprop|cpp|deferwrap|dll|exe|func|go|gowrap|h|isra|java|js|llvm|mjs|part|php|py|rb|rs|so|ts)(?![a-zA-Z_])/;
const PROFILE_FILE = /\.(collapsed|cpuprofile|folded|gz|jfr|pb|pprof|svg|txt|xz|zst)$/;
const DOMAIN = /\.(cloud|com|corp|data|dev|edu|gov|internal|io|json|lan|local|localdomain|net|org|perf)$/;

/**
 * @param {string} text
 * @param {number} at
 */
function nesting(text, at) {
  if (text[at] === ">" && text[at - 1] === "-") return 0;
  return Number("(<[{".includes(text[at])) - Number(")>]}".includes(text[at]));
}

/**
 * The index after the bracket that closes the one at `at`, or 0.
 * @param {string} text
 * @param {number} at
 */
function groupEnd(text, at) {
  for (let depth = 0; at < text.length; at++) if (!(depth += nesting(text, at))) return at + 1;
  return 0;
}

/** @param {string} location */
function withoutDirectories(location) {
  const lead = location.startsWith(" (") ? 2 : 1;
  return location.slice(0, lead) + location.slice(Math.max(lead, location.lastIndexOf("/") + 1));
}

/**
 * Without template arguments and Rust's hash; if `bare`, without arguments and location too.
 * @param {string} name
 * @param {boolean} bare
 */
function reducedName(name, bare) {
  name = name.replace(/(?<=.)::h[0-9a-fA-F]{16}$/s, "");
  let kept = "";
  for (let i = 0, afterName = false; i < name.length; ) {
    const c = name[i];
    const symbol = name.endsWith("operator", i) && OPERATOR.exec(name.slice(i))?.[0];
    if (symbol) {
      kept += symbol;
      i += symbol.length + Number(name.startsWith(" <", i + symbol.length));
      afterName = true;
    } else if (afterName && " :".includes(c) && LOCATION.test(name.slice(i))) {
      return bare ? kept : kept + withoutDirectories(name.slice(i));
    } else if (afterName && name.startsWith("::<", i) && !name.startsWith("::<impl ", i)) {
      const end = groupEnd(name, i + "::".length);
      if (!end) return kept + name.slice(i);
      i = end;
    } else if (afterName && (bare ? "<[(" : "<[").includes(c)) {
      const end = groupEnd(name, i);
      if (!end) return kept + name.slice(i);
      i = end + (c === "(" && name.startsWith(" const", end) ? " const".length : 0);
    } else {
      kept += c;
      afterName = NAME_END.test(c);
      i++;
    }
  }
  return kept;
}

/**
 * Turns Rust's "<a::Vec as b::Drop>::drop" into "a::Vec::drop".
 * @param {string} name
 */
function withoutTrait(name) {
  const end = name[0] === "<" ? groupEnd(name, 0) : 0;
  if (!end || !name.startsWith("::", end)) return name;
  return name.slice(1, end - 1).split(" as ")[0] + name.slice(end);
}

/**
 * What follows the name's next qualifier, if it has one.
 * @param {string} name
 * @param {string} separators
 */
function afterQualifier(name, separators) {
  for (let i = 0, depth = 0; i + 1 < name.length; i++) {
    depth = Math.max(depth + nesting(name, i), 0);
    if (depth || !separators.includes(name[i])) continue;
    const tier = name[i] === ":" && i > 0 && name[i - 1] !== ":" && "*~^+".includes(name[i + 1]);
    const rest = name.slice(i + 1 + Number(tier));
    const clojureClosure = name[i] === "/" && /^fn(--|$)/.test(rest);
    if (NAME_START.test(rest) && !clojureClosure && !(name[i] === "." && APPENDAGE.test(rest))) return rest;
  }
  return undefined;
}

/** @param {string} name */
function isHostOrFile(name) {
  const country = /\..*\.[a-z]{2}$/.test(name) && !APPENDAGE.test(name.slice(-2));
  return PROFILE_FILE.test(name) || (/^[a-z\d._-]+$/.test(name) && (country || DOMAIN.test(name)));
}

/**
 * The name, and then ever shorter forms of it.
 * @param {string} name
 */
export function shorterForms(name) {
  /** @type {Form[]} */
  const forms = [];
  const add = (/** @type {string} */ text, qualifiers = "") => {
    if (text !== forms.at(-1)?.text) forms.push({ name, text, qualifiers });
  };
  const unnamed = /^\[(.*)\+(0x[\da-fA-F]+)\]$/s.exec(name);
  if (unnamed) {
    const [module] = unnamed[1].split(".");
    add(name);
    add(`${module}+${unnamed[2]}`);
    add(unnamed[2], module);
    return forms;
  }
  const bare = reducedName(name, true);
  const whole = withoutTrait(bare);
  for (const text of [name, reducedName(name, false), bare, whole]) add(text);
  let rest = whole;
  for (let next; (next = afterQualifier(rest, "/")); ) rest = next;
  const path = whole.slice(0, -rest.length);
  add(rest, path);
  const fromRight = isHostOrFile(rest);
  const lost = () => (fromRight ? path : whole.slice(0, -rest.length));
  for (let count = 1; ; count++) {
    const next = fromRight ? rest.slice(0, Math.max(rest.lastIndexOf("."), 0)) : afterQualifier(rest, ".:`!");
    if (!next) break;
    rest = next;
    if (count <= MAX_QUALIFIERS) add(rest, lost());
  }
  add(rest, lost());
  return forms;
}
