// Brings everything around the canvases into line with the view: heading, switches, flags, legend.
import { patternError } from "../../../shared/search.js";
import { legendOf, matchedShare, summaryOf, zoomShare } from "../text/describe.js";
import { byId, element, setText } from "./dom.js";
import { grouped, quantity, shownName } from "../text/format.js";
import { Memo, isDiff } from "../data/model.js";
import { shortfallOf } from "../text/server.js";

/**
 * @typedef {import("../data/model.js").View} View
 * @typedef {import("../state/state.js").State} State
 * @typedef {{key: string, title: string, options: [value: string, text: string][]}} Picker
 */

const MAX_CHOICES = 500;
const LABEL_ORDER = ["tid", "thread", "pid", "source", "host"];

/**
 * A picker for each label that tells samples apart, with the heaviest values first.
 * @param {import("../data/decode.js").Profile} profile
 * @param {string[]} elsewhere The labels of a server's chunks, which may not all be loaded.
 * @returns {Picker[]}
 */
function labelPickers({ labelSets, rows, primary }, elsewhere) {
  const weights = new Float64Array(labelSets.length);
  rows.labels.forEach(
    (set, row) => (weights[set] += rows.column[row] === primary ? rows.weight[row] : 0),
  );
  /** @type {Map<string, Map<string, {weight: number, sets: number, text: string}>>} */
  const keys = new Map();
  labelSets.forEach((set, id) => {
    const thread = set.find(([key]) => key === "thread")?.[1];
    for (const [key, value] of set) {
      const values = keys.get(key) ?? new Map();
      const text = key === "tid" && thread ? `${value} ${thread}` : value;
      const { weight, sets } = values.get(value) ?? { weight: 0, sets: 0 };
      keys.set(key, values.set(value, { weight: weight + weights[id], sets: sets + 1, text }));
    }
  });
  for (const label of elsewhere) {
    const [key] = label.split("=");
    const text = label.slice(key.length + 1);
    const values = keys.get(key) ?? new Map();
    if (!values.has(text)) keys.set(key, values.set(text, { weight: 0, sets: 0, text }));
  }
  return [...keys]
    .filter(([, values]) => values.size > 1 || [...values.values()][0].sets < labelSets.length)
    .sort(([a], [b]) => LABEL_ORDER.indexOf(b) - LABEL_ORDER.indexOf(a))
    .map(([key, values]) => {
      const heaviest = [...values]
        .sort(([, a], [, b]) => b.weight - a.weight)
        .slice(0, MAX_CHOICES);
      /** @type {Picker["options"]} */
      const options = heaviest.map(([value, { text }]) => [`${key}=${value}`, text]);
      return { key, title: key, options: [["", "all"], ...options] };
    });
}

/**
 * @param {import("../data/decode.js").Profile} profile
 * @param {string[]} elsewhere
 * @returns {Picker[]}
 */
function pickersOf(profile, elsewhere) {
  const events = profile.columns.map(
    ({ name }, column) =>
      /** @type {[string, string]} */ ([column === profile.primary ? "" : name, name || "unnamed"]),
  );
  const several = events.length > 1 && !isDiff(profile);
  return [
    ...(several ? [{ key: "", title: "event", options: events }] : []),
    ...labelPickers(profile, elsewhere),
  ];
}

/** @param {import("../text/describe.js").LegendKey} key */
function legendEntry({ colors, label, from, hatched }) {
  const swatches = colors.map((color) => {
    const swatch = element("i", { class: hatched ? "hatched" : "" });
    swatch.style.backgroundColor = color;
    return swatch;
  });
  return element(
    "span",
    { class: "key" },
    from ?? "",
    element("span", {}, ...swatches),
    shownName(label),
  );
}

export class Chrome {
  memo = new Memo();

  /** @param {(change: Partial<State>) => void} change */
  constructor(change) {
    this.change = change;
  }

  /**
   * @param {View} view
   * @param {boolean} partial
   */
  showHeading(view, partial) {
    const { profile, comparison, state } = view;
    const kind = comparison
      ? "Differential Flame Graph"
      : state.chart
        ? "Flame Chart"
        : state.sandwich
          ? "Callers and Callees"
          : "Flame Graph";
    setText("title", shownName(profile.title || (comparison ? "" : profile.command)) || kind);
    setText("summary", (byId("summary").title = summaryOf(view, partial)));
    const name = shownName(profile.title || `${profile.source} – flamefold`);
    this.memo.get("title", [name], () => (document.title = name));
  }

  /** @param {View} view */
  showSwitches({ state, profile }) {
    for (const button of document.querySelectorAll("button")) {
      const { set, toggle } = button.dataset;
      if (set) {
        const wanted = Object.entries(JSON.parse(set));
        const [[key]] = wanted;
        button.ariaPressed = String(
          wanted.every(([name, value]) => state[/** @type {keyof State} */ (name)] === value),
        );
        button.disabled =
          (state.chart && key !== "chart") || (state.sandwich && ["inverted", "reverse"].includes(key));
      } else if (toggle) {
        button.ariaPressed = String(state[/** @type {keyof State} */ (toggle)]);
      }
    }
    byId("to-chart").hidden = !profile.span;
    byId("to-sandwich").ariaPressed = String(state.sandwich);
    byId("show-source").hidden = !profile.hasSource;
    byId("show-source").ariaPressed = String(state.source);
    byId("show-hosts").hidden = !profile.peerLabels.length;
    byId("show-hosts").ariaPressed = String(state.hosts);
    setText("show-hosts", profile.peerLabels[0] === "host" ? "Hosts" : "Outliers");
    byId("scaling").hidden = byId("swap").hidden = !state.second;
  }

  /**
   * @param {View} view
   * @param {string[]} elsewhere
   */
  showPickers({ profile, state }, elsewhere) {
    const pickers = this.memo.get("pickers", [profile, elsewhere], () =>
      pickersOf(profile, elsewhere),
    );
    this.labels = state.labels;
    this.versus = state.versus;
    // Rebuild the list only when the choice changes, so live data cannot replace an open list.
    const choices = pickers.map(({ options }) => options.map(([value]) => value).sort());
    const selects = this.memo.get("selects", [choices], () => {
      const made = pickers.map((picker) => this.select(picker));
      byId("pickers").replaceChildren(
        ...made.map((select, i) =>
          element("label", { class: "picker" }, shownName(pickers[i].title), select),
        ),
      );
      return made;
    });
    pickers.forEach(({ key }, i) => {
      const value = key ? state.labels.find((label) => label.startsWith(`${key}=`)) : state.event;
      selects[i].value = value ?? "";
    });
  }

  /** @param {Picker} picker */
  select({ key, title, options }) {
    const items = options.map(([value, text]) => element("option", { value }, shownName(text)));
    const select = element("select", { name: title }, ...items);
    select.addEventListener("change", () => {
      const others = this.labels?.filter((label) => !label.startsWith(`${key}=`)) ?? [];
      this.change(
        key
          ? { labels: select.value ? [...others, select.value] : others, ...(this.versus?.startsWith(`${key}=`) && { versus: "" }) }
          : { event: select.value },
      );
    });
    return select;
  }

  /** @param {import("../state/flags.js").Flag[]} flags */
  showFlags(flags) {
    byId("copy-flags").hidden = !flags.length;
    this.memo.get("flags", [flags], () => {
      const chips = flags.map(({ text, off, side }) => {
        if (!off) {
          const title = `${text}\nThe page was written with this, so it cannot be taken off`;
          return element("span", { class: "flag given", title }, element("code", {}, shownName(text)));
        }
        const remove = element("button", { "aria-label": `Remove ${text}`, title: "Remove" }, "×");
        remove.addEventListener("click", () => this.change(off));
        const code = element("code", { title: text }, shownName(text));
        return element("span", { class: "flag" }, side ? element("b", {}, side) : "", code, remove);
      });
      byId("flags").replaceChildren(...chips);
    });
  }

  /**
   * @param {View} view
   * @param {string} position Which match the view is zoomed to, if any.
   */
  showSearch(view, position) {
    const { state, hits, matched, unit } = view;
    const field = byId("search", HTMLInputElement);
    if (field.value !== state.search) field.value = state.search;
    const fault = patternError(state.search);
    field.ariaInvalid = String(Boolean(fault));
    const share = hits ? [position, matchedShare(view)].filter(Boolean).join(" · ") : "";
    setText("matched", fault ? (fault.endsWith("command line") ? "unsupported" : "invalid") : share);
    byId("matched").title = fault || `${quantity(matched, unit)} in stacks with a match`;
    byId("steps").hidden = !hits;
  }

  /**
   * @param {View} view
   * @param {string} theme
   */
  showLegend(view, theme) {
    const keys = legendOf(view, theme);
    this.memo.get("legend", [keys], () => byId("legend").replaceChildren(...keys.map(legendEntry)));
    const { chart, range } = view.state;
    byId("zoomed").hidden = chart ? !range : !view.zoom;
    const share = chart && range ? quantity(range[1] - range[0], "nanoseconds") : zoomShare(view);
    setText("zoom-share", `Zoomed to ${share}`);
  }

  /**
   * @param {import("../text/describe.js").LegendKey[]} keys
   * @param {string} note
   */
  showHeatKey(keys, note) {
    this.memo.get("heat", [keys], () => byId("heat-key").replaceChildren(...keys.map(legendEntry)));
    setText("heat-note", note);
  }

  /**
   * @param {import("../data/feed.js").EmbeddedFeed} feed
   * @param {View} view
   */
  showServer({ status, fault, busy }, view) {
    const { recorder, chunks } = status ?? {};
    const error = status?.error || shortfallOf(status, view);
    const reading = chunks && chunks.read < chunks.count;
    const progress = reading
      ? `Read ${grouped(chunks.read)} of ${grouped(chunks.count)} chunks; the rest is estimated`
      : "";
    setText("notice", shownName(fault || error || (busy && chunks ? "Loading…" : progress)));
    byId("notice").classList.toggle("fault", Boolean(fault || error));
    byId("recorder").hidden = !recorder;
    if (!recorder) return;
    byId("record").ariaPressed = String(recorder.running);
    setText("record", recorder.running ? "Stop" : "Start");
    byId("record").title =
      `${recorder.running ? "Stop" : "Start"} recording process ${recorder.pid}`;
    this.memo.get("recorder", [recorder.events, recorder.event], () => {
      const select = byId("record-event", HTMLSelectElement);
      select.replaceChildren(
        ...recorder.events.map((value) => element("option", { value }, value)),
      );
      select.value = recorder.event;
    });
  }
}
