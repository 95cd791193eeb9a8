// What the user can do, with the key for each. The help and the menus are made from this table.
import { captionsOf } from "../text/describe.js";
import { byId, clamp, copyText, toast } from "./dom.js";
import { flagsText } from "../state/flags.js";
import { pathTo } from "../data/graph.js";
import { frameName } from "../data/model.js";
import { exactPattern } from "../data/patterns.js";
import { Sandwich } from "../data/sandwich.js";
import { saveFolded, savePicture } from "./save.js";
import { hottestName } from "../views/sandwich.js";
import { themeName } from "../views/theme.js";
import { zoomPath } from "../state/zoom.js";

/**
 * @typedef {import("../explorer.js").Explorer} Explorer
 * @typedef {import("../views/layout.js").Box} Box
 * @typedef {import("../state/state.js").State} State
 * @typedef {import("../data/stacks.js").TimeRange} TimeRange
 * @typedef {{key: string, label: string, run: (app: Explorer) => void}} Command
 * @typedef {{key: string, label: string, run: (app: Explorer, name: string, box: Box | null) => void}}
 *   FunctionCommand
 */

/**
 * Focusing replaces: beside an earlier pattern, an inner frame would never be the outermost match.
 * @param {Explorer} app
 * @param {"include" | "exclude" | "focus" | "hide"} filter
 * @param {string} pattern
 */
export function addFilter({ store }, filter, pattern) {
  if (filter === "focus") store.commit({ focus: [pattern], zoom: "" });
  else store.commit({ [filter]: [...new Set([...store.state[filter], pattern])] });
}

/**
 * @param {Explorer} app
 * @param {number} node
 */
function zoomTo({ store, view }, node) {
  store.commit({ zoom: zoomPath(view.profile, view.graph, node) });
}

/**
 * @param {TimeRange} during
 * @returns {TimeRange}
 */
function wholeNanoseconds([from, to]) {
  return [Math.floor(from), Math.ceil(to)];
}

/**
 * In a flame chart: the shortest call that holds the range and more, or else all of time.
 * @param {Explorer} app
 */
function callerRange({ flame, view: { state } }) {
  const [from, to] = state.range ?? [-Infinity, Infinity];
  const holding = (flame.shown?.scene.rows.flat() ?? []).flatMap(({ during }) =>
    during && during[0] <= from + 1 && during[1] >= to - 1 && during[1] - during[0] > to - from + 2
      ? [wholeNanoseconds(during)]
      : [],
  );
  return holding.sort((a, b) => a[1] - a[0] - (b[1] - b[0]))[0] ?? null;
}

/**
 * @param {Explorer} app
 * @param {boolean} allTheWay
 */
function zoomOut(app, allTheWay) {
  const { state, graph, zoom } = app.view;
  if (state.chart) app.store.commit({ range: allTheWay ? null : callerRange(app) });
  else zoomTo(app, allTheWay ? 0 : graph.parent[zoom]);
}

/**
 * @param {Explorer} app
 * @param {Box} box
 */
export function openBox({ store, view }, box) {
  if (box.role === "heading") {
    if (box.label) store.commit({ labels: [...new Set([...store.state.labels, box.label])] });
    return;
  }
  const selected = box.frame ? frameName(view, box.frame) : "";
  if (box.during) store.commit({ selected, range: wholeNanoseconds(box.during) });
  else if (view.state.sandwich) store.commit({ selected });
  else store.commit({ selected, zoom: zoomPath(view.profile, view.graph, box.node) });
}

/**
 * @param {Explorer} app
 * @param {number} direction 1 or -1.
 * @param {boolean} [ofFunction]
 */
export function stepToMatch(app, direction, ofFunction = false) {
  if (!app.matches(ofFunction).length) return toast("Nothing matches");
  app.store.preview({ sandwich: false });
  const matches = app.matches(ofFunction);
  const at = matches.indexOf(app.view.zoom);
  const next = matches.at(at < 0 ? Math.min(direction, 0) : (at + direction) % matches.length) ?? 0;
  app.store.preview({ chart: false });
  zoomTo(app, next);
}

/**
 * Scales and shifts the time range, both in units of its length.
 * @param {Explorer} app
 * @param {{scale?: number, around?: number, shift?: number}} move
 */
export function moveRange({ store, view, span }, { scale = 1, around = 0.5, shift = 0 }) {
  if (!span) return;
  const [from, to] = view.state.range ?? span;
  const length = Math.round(clamp((to - from) * scale, 1000, span[1] - span[0]));
  const wanted = from + (to - from) * (around + shift) - length * around;
  const start = Math.round(clamp(wanted, span[0], span[1] - length));
  const replace = Boolean(store.state.range);
  store.commit({ range: [start, start + length] }, { replace, undoable: !replace });
}

/**
 * Clears one part of the view's state, starting with the most temporary.
 * @param {Explorer} app
 */
function retreat(app) {
  const { store, heatmap } = app;
  const { zoom, search, selected, second, range, versus } = store.state;
  if (heatmap.comparing) COMMANDS.compare.run(app);
  else if (app.view.state.sandwich) store.commit({ sandwich: false });
  else if (zoom || selected) store.commit({ zoom: "", selected: "" });
  else if (search) store.commit({ search: "" });
  else if (second || versus) store.commit({ second: null, versus: "" });
  else if (range) store.commit({ range: null, span: null });
}

/** @param {Explorer} app */
export function visitTable({ store }) {
  store.commit({ table: true });
  byId("side").hidden = false;
  byId("functions").focus();
}

/**
 * @param {keyof State} key
 * @returns {Command["run"]}
 */
export function toggling(key) {
  return ({ store }) =>
    store.commit({ [key]: !store.state[key], ...(key === "reverse" && { zoom: "" }) });
}

/**
 * @param {Explorer} app
 * @param {string} [selected] By default the one that is, or else the hottest.
 */
export function showSandwich({ store, view }, selected = view.state.selected || hottestName(view)) {
  store.commit({ sandwich: true, chart: false, selected });
}

/**
 * @param {Explorer} app
 * @param {string} selected
 */
function showSource({ store, profile }, selected) {
  if (profile.hasSource) store.commit({ source: true, selected });
  else toast("This page has no source. Write it with --source, or use flamefold serve");
}

/** @type {Record<string, Command>} */
export const COMMANDS = {
  search: { key: "/", label: "Search", run: () => byId("search", HTMLInputElement).select() },
  next: { key: "n", label: "Next match, heaviest first", run: (app) => stepToMatch(app, 1) },
  previous: { key: "N", label: "Previous match", run: (app) => stepToMatch(app, -1) },
  out: {
    key: "Backspace",
    label: "Zoom out one frame",
    run: (app) => zoomOut(app, false),
  },
  unzoom: { key: "0", label: "Zoom all the way out", run: (app) => zoomOut(app, true) },
  retreat: { key: "Escape", label: "Clear the zoom, search, then range", run: retreat },
  filter: { key: "F", label: "Type a filter", run: () => byId("pattern").focus() },
  recursion: { key: "r", label: "Fold recursion", run: toggling("foldRecursion") },
  undo: { key: "u", label: "Undo a filter or range", run: ({ store }) => store.undo() },
  time: { key: "T", label: "Go to the heatmap", run: () => byId("heatmap").focus() },
  compare: {
    key: "b",
    label: "Compare with a second range",
    run: (app) => {
      if (!app.view.state.range) return toast("Select a range on the heatmap first");
      app.heatmap.comparing = !app.heatmap.comparing;
      app.schedule();
    },
  },
  swap: {
    key: "B",
    label: "Swap before and after",
    run: ({ store, view: { state } }) => {
      if (state.second) store.commit({ range: state.second, second: state.range });
      else toast("Compare two ranges first");
    },
  },
  magnify: {
    key: "z",
    label: "Fit the heatmap to the range, or back",
    run: ({ store, view: { state } }) => {
      const ends = [...(state.range ?? []), ...(state.second ?? [])];
      store.commit({
        span: state.span || !ends.length ? null : [Math.min(...ends), Math.max(...ends)],
      });
    },
  },
  narrow: { key: "+", label: "Narrow the range", run: (app) => moveRange(app, { scale: 0.5 }) },
  widen: { key: "-", label: "Widen the range", run: (app) => moveRange(app, { scale: 2 }) },
  chart: { key: "v", label: "Flame graph or flame chart", run: toggling("chart") },
  sandwich: {
    key: "m",
    label: "Flame graph or sandwich",
    run: (app) => (app.view.state.sandwich ? app.store.commit({ sandwich: false }) : showSandwich(app)),
  },
  source: {
    key: "a",
    label: "Show or hide the source",
    run: (app) => {
      const { view } = app;
      if (view.state.source) app.store.commit({ source: false });
      else showSource(app, view.state.selected || hottestName(view));
    },
  },
  hosts: {
    key: "H",
    label: "Show or hide the ranking of hosts",
    run: (app) =>
      app.profile.peerLabels.length ? toggling("hosts")(app) : toast("No label has three values to rank"),
  },
  inverted: { key: "o", label: "Flame or icicle", run: toggling("inverted") },
  reverse: { key: "l", label: "Root first or leaf first", run: toggling("reverse") },
  sort: {
    key: "s",
    label: "By name or by weight",
    run: ({ store }) => store.commit({ sort: store.state.sort === "weight" ? "name" : "weight" }),
  },
  table: { key: "t", label: "Show or hide the table", run: toggling("table") },
  visit: {
    key: "g",
    label: "Go to the table, or back to the graph",
    run: (app) => (byId("side").contains(document.activeElement) ? byId("flame").focus() : visitTable(app)),
  },
  theme: {
    key: "d",
    label: "Light or dark",
    run: ({ store }) =>
      store.commit({ theme: themeName(store.state.theme) === "dark" ? "light" : "dark" }),
  },
  picture: {
    key: "p",
    label: "Save as PNG",
    run: ({ flame: { shown }, flags }) => {
      if (!shown) return;
      const captions = captionsOf(shown.view, byId("summary").textContent, flags);
      savePicture(shown, byId("title").textContent, captions);
    },
  },
  folded: { key: "e", label: "Save as folded text", run: ({ view }) => saveFolded(view) },
  flags: {
    key: "y",
    label: "Copy the command-line flags",
    run: ({ flags }) => copyText(flagsText(flags), "the flags"),
  },
  help: {
    key: "?",
    label: "Show this help",
    run: () => byId("help", HTMLDialogElement).showModal(),
  },
};

/**
 * A box's stack, or the heaviest one that leads to the selected function; outermost frame first.
 * @param {Explorer} app
 * @param {string} name
 * @param {Box | null} box
 */
function copyStack(app, name, box) {
  if (!box) app.store.commit({ selected: name });
  const view = (box && app.flame.shown?.view) || app.view;
  const path = pathTo(view.graph, box?.node ?? app.matches(true)[0] ?? 0);
  if (view.graph instanceof Sandwich && view.graph.isCaller[path[0]]) path.reverse();
  copyText(path.map((node) => frameName(view, view.graph.frame[node])).join("\n"), "the stack");
}

/**
 * @param {"include" | "exclude" | "focus" | "hide"} filter
 * @returns {FunctionCommand["run"]}
 */
function filtering(filter) {
  return (app, name) => addFilter(app, filter, exactPattern(name));
}

/** @type {FunctionCommand[][]} */
export const FUNCTION_COMMANDS = [
  [
    {
      key: "w",
      label: "Show callers and callees",
      run: ({ store }, selected) => store.commit({ selected, table: true }),
    },
    { key: "M", label: "Show its sandwich", run: (app, name) => showSandwich(app, name) },
    { key: "A", label: "Show its source", run: showSource },
    {
      key: "*",
      label: "Search for this function",
      run: ({ store }, name) => store.commit({ search: exactPattern(name) }),
    },
  ],
  [
    { key: "f", label: "Focus on this function", run: filtering("focus") },
    { key: "i", label: "Keep only stacks with it", run: filtering("include") },
    { key: "x", label: "Drop stacks with it", run: filtering("exclude") },
    { key: "h", label: "Hide its frames", run: filtering("hide") },
  ],
  [
    { key: "c", label: "Copy the name", run: (_, name) => copyText(name, "the name") },
    { key: "C", label: "Copy the stack", run: copyStack },
  ],
];

/**
 * @param {Explorer} app
 * @param {string} name
 * @param {Box | null} box
 */
export function functionMenu(app, name, box) {
  return FUNCTION_COMMANDS.flatMap((group) => [
    null,
    ...group.map(({ key, label, run }) => ({ key, label, run: () => run(app, name, box) })),
  ]).slice(1);
}
