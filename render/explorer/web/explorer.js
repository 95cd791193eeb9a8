// Ties the parts together: any change of state or data leads to one redraw, at the next frame.
import { Menu, showCard } from "./controls/card.js";
import { findLanes, layOutChart } from "./views/chart.js";
import { Chrome } from "./controls/chrome.js";
import { functionMenu, openBox, stepToMatch } from "./controls/commands.js";
import { cardOf } from "./text/describe.js";
import { byId, setText } from "./controls/dom.js";
import { ServedFeed } from "./data/feed.js";
import { FlameView } from "./views/flame.js";
import { quantity } from "./text/format.js";
import { findMarked } from "./data/graph.js";
import { Heatmap, heatKeys, meanHeat } from "./views/heatmap.js";
import { HostsPanel } from "./panels/hosts.js";
import { layOutGraph } from "./views/layout.js";
import { Memo, deriveView, feasibleState, frameName } from "./data/model.js";
import { layOutSandwich, sandwichOf } from "./views/sandwich.js";
import { absenceOf } from "./text/server.js";
import { SourcePanel } from "./panels/source.js";
import { selectHits } from "./data/stacks.js";
import { flagsOf } from "./state/flags.js";
import { DEFAULT_STATE, Store } from "./state/state.js";
import { FunctionTable } from "./views/table.js";
import { DARK_SYSTEM, cssColor, readTheme, themeName } from "./views/theme.js";
import { TimeAxis, heatNote, heatScale, weighCells } from "./views/timeline.js";

/**
 * @typedef {import("./data/model.js").View} View
 * @typedef {import("./data/stacks.js").TimeRange} TimeRange
 */

const WIDE_ENOUGH_FOR_TABLE = 1000;
const CLOCK_TIMES_FROM = 600e9;
const MIN_COLUMN_WIDTH = 7;
/** With fewer samples in a column, the heatmap shows only noise. */
const SAMPLES_PER_COLUMN = 25;
/** A range that costs this many times as much as another is taken to be the one in question. */
const CLEARLY_BUSIER = 1.2;
const TABLE_PAUSE_MILLISECONDS = 150;

export class Explorer {
  memo = new Memo();
  menu = new Menu();
  scheduled = false;
  tableTimer = 0;

  chrome = new Chrome((change) => this.store.commit(change));

  flame = new FlameView({
    point: (box, x, y) =>
      showCard(box && cardOf(this.flame.shown?.view ?? this.view, box, this.axis), x, y),
    open: (box) => openBox(this, box),
    menu: (box, x, y) =>
      this.menu.open(functionMenu(this, frameName(this.view, box.frame), box), x, y),
  });

  table = new FunctionTable({
    change: (change, replace) => this.store.commit(change, { replace }),
    menu: (name, x, y) => this.menu.open(functionMenu(this, name, null), x, y),
    reveal: () => stepToMatch(this, 1, true),
  });

  source = new SourcePanel((selected) => this.store.commit({ selected }));
  hosts = new HostsPanel((change) => this.store.commit(change));

  heatmap = new Heatmap({
    select: (range, isSecond, done) => {
      const change = isSecond
        ? { range: this.view.state.range, second: range, chart: false, versus: "" }
        : { range, second: null };
      if (done) this.store.commit(change);
      else this.store.preview(change);
    },
    paired: () => this.putBusierAfter(),
    point: ({ grid, all, found }, cell, x, y) => {
      if (cell < 0) return showCard(null, x, y);
      const facts = [["Total", quantity(all[cell], this.view.unit)]];
      if (found) facts.push(["Matched", quantity(found[cell], this.view.unit)]);
      showCard(
        { title: this.axis.name(grid.start + cell * grid.cell, grid.cell), note: "", facts },
        x,
        y,
      );
    },
  });

  /** @param {import("./data/feed.js").EmbeddedFeed} feed With its first profile loaded. */
  constructor(feed) {
    this.feed = feed;
    const table = innerWidth >= WIDE_ENOUGH_FOR_TABLE;
    this.store = new Store({ ...DEFAULT_STATE, ...this.profile.look, table }, this.schedule);
    feed.onChange = this.schedule;
    DARK_SYSTEM.addEventListener("change", this.schedule);
    this.draw();
    let watching = false;
    const observer = new ResizeObserver(() => {
      if (watching) this.schedule();
      watching = true;
    });
    observer.observe(byId("flame"));
    this.followPixelDensity();
  }

  followPixelDensity() {
    const changed = () => {
      this.followPixelDensity();
      this.schedule();
    };
    matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener("change", changed, {
      once: true,
    });
  }

  get profile() {
    return /** @type {import("./data/decode.js").Profile} */ (this.feed.profile);
  }

  get chunks() {
    return this.feed.status?.chunks;
  }

  /** @returns {TimeRange | null} All the time that there is data for. */
  get span() {
    return this.chunks ? [this.chunks.start, this.chunks.end] : this.profile.span;
  }

  get axis() {
    const [from, to] = this.span ?? [0, 0];
    const long =
      to - from >= CLOCK_TIMES_FROM || Boolean(this.chunks ?? this.feed.status?.recorder);
    return new TimeAxis(this.profile.origin, long && Boolean(this.profile.time?.wall));
  }

  /** @returns {View} */
  get view() {
    const { profile, chunks } = this;
    return this.memo.get("view", [profile, this.store.state, chunks], () => {
      let { state } = this.store;
      if (chunks && !state.range) state = { ...state, range: [chunks.recent, chunks.end] };
      return deriveView(this.memo, profile, feasibleState(profile, state));
    });
  }

  get flags() {
    return flagsOf(this.view, { byClock: this.axis.byClock, span: this.span });
  }

  /** Whichever was dragged first, the cause of a spike should read as growth. */
  putBusierAfter() {
    const { range, second } = this.store.state;
    const { heat } = this.heatmap;
    if (heat && range && second && meanHeat(heat, range) > CLEARLY_BUSIER * meanHeat(heat, second)) {
      this.store.commit({ range: second, second: range }, { replace: true, undoable: false });
    }
  }

  /**
   * The frames that next and previous visit: the search's, or else the selected function's.
   * @param {boolean} ofFunction
   */
  matches(ofFunction) {
    const { graph, costs, extent, marks, chosen, profile } = this.view;
    const wanted = ofFunction || !marks ? chosen : marks;
    return this.memo.get("matches", [costs, wanted], () =>
      findMarked(
        graph,
        { total: extent },
        typeof wanted === "number"
          ? Uint8Array.from(profile.frames.name, (name) => +(name === wanted))
          : wanted,
      ),
    );
  }

  schedule = () => {
    document.body.ariaBusy = "true";
    if (this.scheduled) return;
    this.scheduled = true;
    requestAnimationFrame(() => {
      this.scheduled = false;
      this.draw();
    });
  };

  draw() {
    const { view, feed, chrome, memo } = this;
    const { state } = view;
    const name = themeName(state.theme);
    const theme = memo.get("theme", [name], () => readTheme(name));
    if (feed instanceof ServedFeed && !this.heatmap.drag) {
      feed.require([state.range, state.second].filter((range) => range !== null));
    }
    chrome.showHeading(view, Boolean(this.chunks));
    chrome.showSwitches(view);
    chrome.showPickers(view, this.chunks?.labels ?? []);
    chrome.showFlags(this.flags);
    chrome.showSearch(view, this.matchPosition());
    chrome.showLegend(view, name);
    chrome.showServer(feed, view);
    byId("undo").hidden = !this.store.undoable.length;
    byId("side").hidden = !state.table;
    byId("source").hidden = !state.source;
    byId("hosts").hidden = !state.hosts;
    byId("time").hidden = !view.profile.span;
    if (view.profile.span && this.span) this.drawHeatmap(view, this.span, theme);
    this.drawFlame(view, theme);
    // The table may need a pass over the whole tree. The graph does not wait for it, nor does a drag.
    clearTimeout(this.tableTimer);
    this.tableTimer = setTimeout(
      () => this.drawTable(),
      this.heatmap.drag ? TABLE_PAUSE_MILLISECONDS : 0,
    );
  }

  drawTable() {
    if (this.scheduled) return;
    const { view } = this;
    if (view.state.table) this.table.show(view, themeName(view.state.theme));
    const { feed, source, hosts } = this;
    if (view.state.source && !this.heatmap.drag) source.show(view, feed);
    if (view.state.hosts && !this.heatmap.drag) hosts.show(view, feed);
    document.body.ariaBusy = String(feed.busy || source.answer.pending || hosts.answer.pending);
  }

  matchPosition() {
    const { marks, graph, zoom } = this.view;
    const matches = marks?.[graph.frame[zoom]] ? this.matches(false) : [];
    return matches.includes(zoom) ? `${matches.indexOf(zoom) + 1} of ${matches.length}` : "";
  }

  /**
   * @param {View} view
   * @param {import("./views/theme.js").Theme} theme
   */
  drawFlame(view, theme) {
    if (view.state.sandwich) view = sandwichOf(this.memo, view);
    const { state, profile } = view;
    const { width } = this.flame;
    const height = state.sandwich ? byId("flame").clientHeight : 0;
    const range = state.chart && (state.range ?? profile.span);
    const inputs = [view.costs, view.comparison, view.zoom, state.sort, range, width, height];
    const scene = this.memo.get("scene", inputs, () => {
      if (state.sandwich) return layOutSandwich(view, width, height);
      if (!range) return layOutGraph(view, width);
      const lanes = this.memo.get("lanes", [view.selected], () => findLanes(view));
      return { ...layOutChart(view, lanes, range, width), ticks: this.axis.ticks(range, width) };
    });
    const empty = !scene.rows.length && !this.feed.busy;
    const canUndo = this.store.undoable.length > 0;
    // The message offers a key, which a field would take for text.
    if (empty && byId("empty").hidden && canUndo && document.activeElement?.closest("nav")) {
      byId("flame").focus();
    }
    byId("empty").hidden = !empty;
    if (empty) setText("empty", this.whyEmpty(view, canUndo));
    this.flame.show(view, scene, theme);
  }

  /**
   * @param {View} view
   * @param {boolean} canUndo
   */
  whyEmpty(view, canUndo) {
    const { status } = this.feed;
    const { state, profile, total } = view;
    if (state.sandwich && total) {
      return state.selected
        ? "The selected function has no samples here."
        : "Select a function in the table, to see its callers and callees.";
    }
    return (
      absenceOf(status, view) ||
      (profile.rows.node.length
        ? `No samples are left. Remove a filter${canUndo ? ", or press u to undo" : ""}.`
        : `There are no samples${status ? " yet" : ""}.`)
    );
  }

  /**
   * @param {View} view
   * @param {TimeRange} whole
   * @param {import("./views/theme.js").Theme} theme
   */
  drawHeatmap(view, whole, theme) {
    const { axis, feed, heatmap } = this;
    const { state, selected, hits } = view;
    const span = state.span ?? whole;
    const columns = Math.min(
      heatmap.plotWidth / MIN_COLUMN_WIDTH,
      Math.max(24, view.profile.log.time.length / SAMPLES_PER_COLUMN),
    );
    const grid = axis.grid(span, this.chunks ? heatmap.plotWidth / MIN_COLUMN_WIDTH : columns);
    const { cells, unplaced } = this.memo.get("cells", [selected, Object.values(grid)], () =>
      weighCells(view, selected, grid),
    );
    const found = this.memo.get(
      "found",
      [cells, hits],
      () => hits && weighCells(view, selectHits(selected, hits), grid).cells,
    );
    const remote = feed instanceof ServedFeed && !feed.holds(span);
    const host = state.labels.find((label) => label.startsWith("host="));
    const all = remote ? feed.cells(grid, state.event, host) : cells;
    const { range, second } = state;
    const shades = view.profile.palettes[theme.name].heat.map(cssColor);
    const { cellsPerOutlier } = view.profile.rules;
    const chosen = Boolean(this.store.state.range);
    const inputs = [
      all,
      found,
      span,
      range,
      second,
      chosen,
      theme,
      heatmap.plotWidth,
      devicePixelRatio,
    ];
    const scales = this.memo.get("scales", [all, found], () => ({
      scale: heatScale(all, cellsPerOutlier),
      foundScale: found && heatScale(found, cellsPerOutlier),
    }));
    const heat = { grid, axis, span, all, found, range, second, chosen, theme, shades, ...scales };
    this.memo.get("heatmap", inputs, () => heatmap.show(heat));
    this.chrome.showHeatKey(heatKeys(heat, view.unit), remote ? "" : heatNote(view, unplaced));
    byId("compare").ariaPressed = String(heatmap.comparing);
    byId("compare").hidden = !chosen || Boolean(second);
    byId("magnify").hidden = !chosen && !state.span;
    byId("magnify").ariaPressed = String(Boolean(state.span));
    setText(
      "time-hint",
      heatmap.comparing
        ? "Drag over the range to compare with"
        : chosen
          ? ""
          : "Drag to select a range",
    );
  }
}
