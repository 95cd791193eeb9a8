// Numbers, times and names as text for people. Quantities read as they do on the command line.
import { withoutSuffix } from "../../../shared/suffix.js";

const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const MAX_PATH_LENGTH = 48;
const SMALL = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 2 });

/** @param {number} value */
export function grouped(value) {
  return (Math.abs(value) < 0.1 ? SMALL : GROUPED).format(value);
}

/**
 * Three significant digits in the largest of `names` that the value reaches.
 * @param {number} value
 * @param {number} step
 * @param {string[]} names
 */
function scaled(value, step, names) {
  let level = 0;
  for (; Math.abs(value) >= 999.5 && level < names.length - 1; level++) value /= step;
  return grouped(Number(value.toPrecision(Math.abs(value) < 999.5 ? 3 : 15))) + names[level];
}

/**
 * A quantity without the name of a unit that has no symbol.
 * @param {number} value
 * @param {string} unit
 */
export function amount(value, unit) {
  if (unit === "nanoseconds") return scaled(value, 1000, [" ns", " µs", " ms", " s"]);
  if (unit === "bytes") return scaled(value, 1024, [" B", " KiB", " MiB", " GiB", " TiB", " PiB"]);
  if (!unit || unit === "samples" || Math.abs(value) < 1e7) return grouped(value);
  return scaled(value, 1000, ["", " k", " M", " G", " T", " P"]);
}

/**
 * @param {number} value
 * @param {string} unit
 */
export function quantity(value, unit) {
  if (!unit || unit === "nanoseconds" || unit === "bytes") return amount(value, unit);
  return `${amount(value, unit)} ${unit === "samples" && value === 1 ? "sample" : unit}`;
}

/**
 * @param {number} change
 * @param {(size: number) => string} format
 */
export function signed(change, format) {
  return (change > 0 ? "+" : change < 0 ? "−" : "") + format(Math.abs(change));
}

/**
 * A length of time or an offset, exactly: 250 ms, 12.5 s, 1h 30m.
 * @param {number} nanoseconds
 */
export function elapsed(nanoseconds) {
  const seconds = nanoseconds / 1e9;
  if (nanoseconds && seconds < 1) return amount(nanoseconds, "nanoseconds");
  if (seconds < 120) return `${Number(seconds.toFixed(3))} s`;
  const whole = Math.round(seconds);
  const parts = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60, whole % 60];
  return parts.flatMap((part, i) => (part ? part + "hms"[i] : [])).join(" ");
}

/**
 * The local time of day, as fine as `step` needs.
 * @param {bigint} origin
 * @param {number} offset
 * @param {number} step
 */
export function timeOfDay(origin, offset, step) {
  const date = new Date(Number((origin + BigInt(Math.round(offset))) / 1000000n));
  const text = `${date.toTimeString().slice(0, 8)}.${String(date.getMilliseconds()).padStart(3, "0")}`;
  return text.slice(0, step >= 60e9 ? 5 : step >= 1e9 ? 8 : 12);
}

/** @type {string[]} */
let hiddenSuffixes = [];

/** @param {string[]} suffixes Those that shownName drops from now on. */
export function hideSuffixes(suffixes) {
  hiddenSuffixes = suffixes;
}

/**
 * A name without the suffix that marks its kind, and with control characters made visible.
 * @param {string} name
 */
export function shownName(name) {
  const bare = withoutSuffix(name, hiddenSuffixes);
  return bare.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) =>
    character < " " ? String.fromCharCode(0x2400 + character.charCodeAt(0)) : "\ufffd",
  );
}

/**
 * The ends of two paths, from the first part in which they differ, and never very long.
 * @param {string[]} paths
 */
export function shortPaths(paths) {
  const parts = paths.map((path) => path.split("/"));
  const tail = (/** @type {string[]} */ path, /** @type {number} */ count) => path.slice(-count);
  let count = 1;
  while (count < parts[0].length && String(tail(parts[0], count)) === String(tail(parts[1], count))) count++;
  if (paths[0] === paths[1]) count = 1;
  return parts.map((path) => {
    const kept = tail(path, count);
    const text = kept.length > 2 ? `${kept[0]}/…/${kept.at(-1)}` : kept.join("/");
    return text.length > MAX_PATH_LENGTH ? `${text.slice(0, MAX_PATH_LENGTH / 2)}…${text.slice(-MAX_PATH_LENGTH / 2)}` : text;
  });
}
