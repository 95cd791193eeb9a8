// Connects the keyboard, the buttons and the fields to the commands.
import { patternError } from "../../../shared/search.js";
import {
  COMMANDS,
  FUNCTION_COMMANDS,
  addFilter,
  moveRange,
  openBox,
  showSandwich,
  stepToMatch,
  toggling,
  visitTable,
} from "./commands.js";
import { byId, element, toast } from "./dom.js";
import { ServedFeed } from "../data/feed.js";
import { frameName } from "../data/model.js";

/** @typedef {import("../explorer.js").Explorer} Explorer */

/**
 * Runs a command on the frame under the pointer or the arrow keys, else on the selected function.
 * @param {Explorer} app
 * @param {import("./commands.js").FunctionCommand} command
 */
function runOnFunction(app, command) {
  const { current } = app.flame;
  const inTable = byId("side").contains(document.activeElement) && !app.flame.pointer;
  const box = current?.frame && current.role !== "dust" && !inTable ? current : null;
  const name = box ? frameName(app.view, box.frame) : app.view.state.selected;
  if (name) command.run(app, name, box);
  else toast("Point at a frame or select a function first");
}

/**
 * @param {Explorer} app
 * @param {KeyboardEvent} event
 */
function pressKey(app, event) {
  const { key, target } = event;
  if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) {
    if (key === "Escape") byId("flame").focus();
    // An empty field has no typing to take back.
    if (key === "z" && (event.ctrlKey || event.metaKey) && target.id === "pattern" && !target.value) {
      event.preventDefault();
      app.store.undo();
    }
    return;
  }
  if (byId("help", HTMLDialogElement).open || event.altKey) return;
  const command = Object.values(COMMANDS).find((known) => known.key === key);
  const onFunction = FUNCTION_COMMANDS.flat().find((known) => known.key === key);
  const { flame } = app;
  if (event.ctrlKey || event.metaKey) {
    if (key === "f") COMMANDS.search.run(app);
    else if (key === "z") COMMANDS.undo.run(app);
    else return;
  } else if (key.startsWith("Arrow")) {
    if (target instanceof Element && target.closest(".drawer")) return;
    byId("flame").focus();
    flame.step(key);
  } else if (key === "Enter" && flame.current && !(target instanceof HTMLButtonElement)) {
    openBox(app, flame.current);
  } else if (command) {
    command.run(app);
  } else if (onFunction) {
    runOnFunction(app, onFunction);
  } else {
    return;
  }
  event.preventDefault();
}

/** @param {Explorer} app */
function connectButtons(app) {
  for (const button of document.querySelectorAll("button")) {
    const { set, toggle, command } = button.dataset;
    button.addEventListener("click", () => {
      const change = set && JSON.parse(set);
      const turns = change && "reverse" in change && change.reverse !== app.store.state.reverse;
      if (change) app.store.commit(turns ? { ...change, zoom: "" } : change);
      if (toggle) toggling(/** @type {keyof import("../state/state.js").State} */ (toggle))(app);
      if (command) COMMANDS[command].run(app);
    });
    if (command && !button.title)
      button.title = `${COMMANDS[command].label} (${COMMANDS[command].key})`;
  }
  byId("to-sandwich").addEventListener("click", () => showSandwich(app));
  byId("to-graph").addEventListener("click", () => byId("flame").focus());
  byId("to-table").addEventListener("click", () => visitTable(app));
  byId("unselect").addEventListener("click", () => app.store.commit({ selected: "" }));
  byId("save").addEventListener("click", () => {
    const { left, bottom } = byId("save").getBoundingClientRect();
    const items = [COMMANDS.picture, COMMANDS.folded, COMMANDS.flags];
    app.menu.open(
      items.map((item) => ({ ...item, run: () => item.run(app) })),
      left,
      bottom + 2,
    );
  });
}

/** @param {Explorer} app */
function connectFields(app) {
  const search = byId("search", HTMLInputElement);
  let typing = false;
  search.addEventListener("focus", () => (typing = false));
  search.addEventListener("input", () => {
    app.store.commit({ search: search.value }, { replace: typing });
    typing = true;
  });
  search.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !search.value) return;
    const fault = patternError(search.value);
    if (fault) toast(fault);
    else stepToMatch(app, event.shiftKey ? -1 : 1);
  });
  const pattern = byId("pattern", HTMLInputElement);
  pattern.addEventListener("input", () => (pattern.ariaInvalid = "false"));
  pattern.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !pattern.value) return;
    const fault = patternError(pattern.value);
    pattern.ariaInvalid = String(Boolean(fault));
    if (fault) return toast(fault);
    const filter = /** @type {Parameters<typeof addFilter>[1]} */ (
      byId("filter", HTMLSelectElement).value
    );
    addFilter(app, filter, pattern.value);
    pattern.value = "";
  });
}

/**
 * In a flame chart, a pinch or Ctrl and the wheel zoom, and scrolling sideways pans.
 * @param {Explorer} app
 * @param {WheelEvent} event
 */
function turnWheel(app, event) {
  const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
  if (!app.view.state.chart || !(event.ctrlKey || sideways)) return;
  event.preventDefault();
  if (sideways) moveRange(app, { shift: event.deltaX / app.flame.width });
  else moveRange(app, { scale: 2 ** (event.deltaY / 200), around: app.flame.shareAt(event) });
}

/** @param {ServedFeed} feed */
function connectRecorder(feed) {
  const choice = byId("record-event", HTMLSelectElement);
  /** @param {string} path */
  const post = (path) => feed.refresh(path, "POST").catch((error) => toast(error.message));
  const start = () => post(`start?event=${encodeURIComponent(choice.value)}`);
  byId("record").addEventListener("click", () =>
    feed.status?.recorder?.running ? post("stop") : start(),
  );
  choice.addEventListener("change", () => feed.status?.recorder?.running && start());
}

function fillHelp() {
  /** @param {{key: string, label: string}[]} commands */
  const entries = (commands) =>
    commands.map(({ key, label }) =>
      element("p", {}, label, element("kbd", {}, key.replace("Escape", "Esc"))),
    );
  const { search, next, previous, out, unzoom, retreat, filter, recursion, undo, ...rest } =
    COMMANDS;
  const { time, compare, swap, magnify, narrow, widen, visit, ...view } = rest;
  byId("help-move").append(...entries([out, unzoom, visit, search, next, previous, retreat]));
  byId("help-function").append(...entries(FUNCTION_COMMANDS.flat()));
  byId("help-filter").append(...entries([filter, recursion, undo]));
  byId("help-time").append(...entries([time, compare, swap, magnify, narrow, widen]));
  byId("help-view").append(...entries(Object.values(view)));
  const help = byId("help", HTMLDialogElement);
  help.addEventListener("click", ({ target }) => {
    if (target === help || target === byId("help-close")) help.close();
  });
}

/** @param {Explorer} app */
export function connectInput(app) {
  addEventListener("keydown", (event) => pressKey(app, event));
  byId("flame").addEventListener("wheel", (event) => turnWheel(app, event), { passive: false });
  connectButtons(app);
  connectFields(app);
  if (app.feed instanceof ServedFeed) connectRecorder(app.feed);
  fillHelp();
}
