// What the page shows, kept in the URL's fragment so that links, back and forward restore it.

/** @typedef {import("../data/stacks.js").TimeRange} TimeRange */

export const DEFAULT_STATE = {
  chart: false,
  sandwich: false,
  inverted: false,
  reverse: false,
  sort: "name",
  theme: "",
  table: true,
  source: false,
  hosts: false,
  /** The key of the label that the Hosts panel ranks. */
  hostsBy: "",
  /** The table's column, after a "+" if it is sorted the other way. */
  order: "self",
  /** The path to the zoomed frame; see zoom.js. */
  zoom: "",
  search: "",
  /** The name of the selected function. */
  selected: "",
  event: "",
  labels: /** @type {string[]} */ ([]),
  include: /** @type {string[]} */ ([]),
  exclude: /** @type {string[]} */ ([]),
  focus: /** @type {string[]} */ ([]),
  hide: /** @type {string[]} */ ([]),
  foldRecursion: false,
  range: /** @type {TimeRange | null} */ (null),
  /** If set, the page is a diff, with `range` as the before side. */
  second: /** @type {TimeRange | null} */ (null),
  /** If set, as KEY=VALUE, the page is a diff of that label against the rest of its key. */
  versus: "",
  /** How two ranges are compared: by "rate", by share ("1"), or as recorded ("0"). */
  normalize: "rate",
  /** The part of the recording that the heatmap shows. */
  span: /** @type {TimeRange | null} */ (null),
};

/** @typedef {typeof DEFAULT_STATE} State */

const MAX_UNDO_STEPS = 100;
const UNDOABLE = /** @type {const} */ ([
  "event",
  "labels",
  "include",
  "exclude",
  "focus",
  "hide",
  "foldRecursion",
  "range",
  "second",
  "versus",
]);

/** @param {string} text */
function parseRange(text) {
  const range = text.split("~").map((seconds) => Math.round(Number(seconds) * 1e9));
  return range.length === 2 && range.every(Number.isFinite) && range[0] < range[1] ? range : null;
}

export class Store {
  /**
   * @param {State} defaults
   * @param {() => void} onChange
   */
  constructor(defaults, onChange) {
    this.defaults = defaults;
    this.onChange = onChange;
    /** @type {State} */
    this.state = this.readUrl();
    /** The state without the previews made since the last commit. */
    this.committed = this.state;
    /** @type {State[]} Kept with each step of the history, so that it follows back and forward. */
    this.undoable = history.state?.undoable ?? [];
    addEventListener("popstate", () => {
      this.state = this.committed = this.readUrl();
      this.undoable = history.state?.undoable ?? [];
      onChange();
    });
  }

  readUrl() {
    const query = new URLSearchParams(location.hash.slice(1));
    const entries = Object.entries(this.defaults).map(([key, usual]) => {
      const text = query.get(key);
      if (text === null) return [key, usual];
      if (usual === null) return [key, parseRange(text)];
      if (Array.isArray(usual)) return [key, query.getAll(key)];
      return [key, typeof usual === "boolean" ? text === "1" : text];
    });
    return /** @type {State} */ (Object.fromEntries(entries));
  }

  fragment() {
    const query = new URLSearchParams();
    for (const [key, value] of Object.entries(this.state)) {
      const usual = this.defaults[/** @type {keyof State} */ (key)];
      if (value === usual || value === null) continue;
      if (!Array.isArray(value)) query.set(key, typeof value === "string" ? value : `${+value}`);
      else if (usual === null) query.set(key, value.map((time) => +time / 1e9).join("~"));
      else for (const item of value) query.append(key, String(item));
    }
    return String(query).replaceAll("%7E", "~");
  }

  /**
   * Shows a change that is still being made, such as a drag.
   * @param {Partial<State>} change
   */
  preview(change) {
    this.state = { ...this.state, ...change };
    this.onChange();
  }

  /**
   * @param {Partial<State>} change
   * @param {{replace?: boolean, undoable?: boolean}} [how] `replace` adds no step to the history.
   */
  commit(change, { replace = false, undoable = true } = {}) {
    const before = this.committed;
    const after = (this.state = this.committed = { ...this.state, ...change });
    if (undoable && UNDOABLE.some((key) => String(before[key]) !== String(after[key]))) {
      this.undoable = [...this.undoable, before].slice(-MAX_UNDO_STEPS);
    }
    const fragment = this.fragment();
    if (fragment !== location.hash.slice(1)) {
      try {
        history[replace ? "replaceState" : "pushState"](
          { undoable: this.undoable },
          "", `#${fragment}`);
      } catch {
        // A sandboxed preview has no history to keep; the page works without it.
      }
    }
    this.onChange();
  }

  /** Takes back the last change to what is counted. */
  undo() {
    const earlier = this.undoable.pop();
    if (!earlier) return;
    const change = Object.fromEntries(UNDOABLE.map((key) => [key, earlier[key]]));
    this.commit({ ...change, zoom: earlier.zoom }, { undoable: false });
  }
}
