// The table of functions, and the callers and callees of the selected one. Only the rows in sight
// are in the document.
import { colorsByName } from "./colors.js";
import { percent } from "../../../shared/percent.js";
import { relativeChange, roundedMean } from "../text/describe.js";
import { byId, clamp, element } from "../controls/dom.js";
import { amount, grouped, shownName, signed } from "../text/format.js";
import { functionCosts, neighbourCosts } from "../data/functions.js";
import { Labeller } from "./labels.js";
import { Memo } from "../data/model.js";
import { cssColor } from "./theme.js";

/**
 * @typedef {import("../data/model.js").View} View
 * @typedef {{after: Float64Array, before?: Float64Array, noise?: Uint8Array}} Figures By name.
 * @typedef {object} TableListener
 * @property {(change: Partial<import("../state/state.js").State>, replace?: boolean) => void} change
 * @property {(name: string, x: number, y: number) => void} menu
 * @property {() => void} reveal Zooms to the selected function.
 */

const LINE_HEIGHT = 26;
const SWATCH_WIDTH = 16;
const MAX_NEIGHBOURS = 50;

/**
 * The names that have weight, the largest cost or change first. Noise comes after real changes.
 * @param {Figures} ranked
 * @param {Figures} [present]
 */
function rankNames({ after, before, noise }, present = { after, before }) {
  const names = [];
  for (let name = 1; name < after.length; name++) {
    if (present.after[name] || present.before?.[name]) names.push(name);
  }
  const size = before ? after.map((weight, name) => Math.abs(weight - before[name])) : after;
  return names.sort((a, b) => (noise ? noise[a] - noise[b] : 0) || size[b] - size[a] || a - b);
}

/**
 * @template {Record<string, Float64Array>} Costs
 * @param {View} view
 * @param {(weights: Float64Array) => Costs} compute
 * @returns {(key: keyof Costs) => Figures}
 */
function bothSides({ weights, comparison }, compute) {
  const after = compute(weights);
  const before = comparison ? compute(comparison.weights.before) : undefined;
  const noise = comparison?.judged ? comparison.findNoise(compute) : undefined;
  return (key) => ({ after: after[key], before: before?.[key], noise: noise?.(key) });
}

/**
 * @param {string} figure
 * @param {string} note
 * @param {string} title
 * @param {number} share How much of the cell its bar fills.
 */
function barCell(figure, note, title, share) {
  const parts = [element("span", {}, figure), element("small", {}, note)];
  const cell = element("span", { class: "cost", role: "gridcell", title }, ...parts);
  cell.style.setProperty("--share", `${Math.min(100, 100 * share)}%`);
  return cell;
}

export class FunctionTable {
  memo = new Memo();
  list = byId("functions");
  labeller = new Labeller();
  /** By name: one of its frames. */
  frames = new Int32Array(0);
  nameWidth = 0;
  costWidth = 0;
  /** @type {{view: View, theme: string, names: number[], self: Figures, total: Figures} | null} */
  shown = null;

  /** @param {TableListener} listener */
  constructor(listener) {
    this.listener = listener;
    const side = byId("side");
    /** @param {Event} event */
    const nameAt = ({ target }) => {
      const line = target instanceof Element ? target.closest("[data-name]") : null;
      return line && this.shown?.view.profile.names[Number(line.getAttribute("data-name"))];
    };
    side.addEventListener("click", (event) => {
      const selected = nameAt(event);
      if (event.detail > 1) listener.reveal();
      else if (selected) listener.change({ selected });
    });
    side.addEventListener("contextmenu", (event) => {
      const name = nameAt(event);
      if (!name) return;
      event.preventDefault();
      listener.menu(name, event.clientX, event.clientY);
    });
    for (const key of ["name", "self", "total"]) {
      byId(`by-${key}`).addEventListener("click", () =>
        listener.change({ order: this.shown?.view.state.order === key ? `+${key}` : key }),
      );
    }
    this.list.addEventListener("scroll", () => this.fill());
    this.list.addEventListener("keydown", (event) => this.press(event));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (!this.shown) return;
    const { view, names } = this.shown;
    const page = Math.floor(this.list.clientHeight / LINE_HEIGHT);
    const moves = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -page,
      PageDown: page,
      Home: -Infinity,
      End: Infinity,
    };
    const step = moves[/** @type {keyof moves} */ (event.key)];
    if (event.key === "Enter") {
      this.listener.reveal();
    } else if (step && names.length) {
      const name = names[clamp(names.indexOf(view.chosen) + step, 0, names.length - 1)];
      this.listener.change({ selected: view.profile.names[name] }, view.chosen >= 0);
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }

  /**
   * @param {View} view
   * @param {string} theme
   */
  show(view, theme) {
    const { stacks, weights, marks, profile, state } = view;
    const costs = this.memo.get("costs", [weights], () =>
      bothSides(view, (side) => functionCosts(stacks, side, profile.names.length)),
    );
    const key = state.order.replace("+", "");
    const ordered = this.memo.get("ordered", [costs, state.order], () => {
      const ranked = rankNames(costs(key === "total" ? "total" : "self"), costs("total"));
      if (key === "name") ranked.sort((a, b) => a - b);
      return key === state.order ? ranked : ranked.reverse();
    });
    this.frames = this.memo.get("frames", [profile], () => {
      const frames = new Int32Array(profile.names.length);
      profile.frames.name.forEach((name, frame) => (frames[name] = frame));
      return frames;
    });
    const names = marks ? ordered.filter((name) => marks[this.frames[name]]) : ordered;
    const moved = view.chosen !== this.shown?.view.chosen;
    if (state.search !== this.shown?.view.state.search) this.list.scrollTop = 0;
    this.shown = { view, theme, names, self: costs("self"), total: costs("total") };
    for (const column of ["name", "self", "total"]) {
      const rising = (key !== state.order) !== (key === "name");
      byId(`by-${column}`).ariaSort = column !== key ? null : rising ? "ascending" : "descending";
    }
    byId("function-count").textContent = grouped(names.length);
    byId("side").classList.toggle("changes", Boolean(view.comparison));
    this.nameWidth = byId("by-name").offsetWidth - SWATCH_WIDTH;
    this.costWidth = byId("by-self").offsetWidth;
    this.labeller.setFont(`12px ${getComputedStyle(this.list).fontFamily}`);
    // The rows in sight, and the padding above them, would keep a shorter list scrolled past its end.
    byId("lines").replaceChildren();
    byId("lines").style.paddingTop = "0";
    byId("lines").style.height = `${names.length * LINE_HEIGHT}px`;
    this.memo.get("neighbours", [costs, view.chosen, theme, this.nameWidth], () =>
      this.showNeighbours(),
    );
    const top = names.indexOf(view.chosen) * LINE_HEIGHT;
    if (moved && top >= 0) {
      this.list.scrollTop = clamp(
        this.list.scrollTop,
        top + LINE_HEIGHT - this.list.clientHeight,
        top,
      );
    }
    this.fill();
  }

  /** @param {ArrayLike<number>} names Those of the lines that are about to be made. */
  labelAmong(names) {
    const { view } = /** @type {NonNullable<typeof this.shown>} */ (this.shown);
    this.labeller.among(Array.from(names, (name) => shownName(view.profile.names[name])));
  }

  /**
   * @param {"div" | "button"} tag
   * @param {number} name
   * @param {HTMLElement[]} cells
   */
  line(tag, name, cells) {
    const { view, theme } = /** @type {NonNullable<typeof this.shown>} */ (this.shown);
    const colorsOf = this.memo.get("colors", [view.weights, theme], () => colorsByName(view, theme));
    const text = shownName(view.profile.names[name]);
    const room = this.nameWidth + (2 - cells.length) * this.costWidth;
    const label = element(
      "span",
      { class: "name", role: "gridcell", title: text },
      this.labeller.fit(text, room),
    );
    label.style.setProperty("--fill", cssColor(colorsOf(name).fills[this.frames[name]]));
    return element(tag, { class: "line", "data-name": name }, label, ...cells);
  }

  /**
   * @param {Figures} figures
   * @param {number} name
   * @param {number} whole
   */
  cell(figures, name, whole) {
    const { view, theme, total } = /** @type {NonNullable<typeof this.shown>} */ (this.shown);
    const { unit } = view;
    const after = figures.after[name];
    if (!figures.before) {
      return barCell(
        amount(after, unit),
        percent(after, whole),
        `${grouped(after)} ${unit}`,
        after / whole,
      );
    }
    /** @param {number} value */
    const show = (value) => amount(roundedMean(value), unit);
    const before = figures.before[name];
    const title = `${show(before)} → ${show(after)}`;
    if (Math.abs(after - before) <= after * 1e-9) return barCell("", "–", title, 0);
    if (figures.noise?.[name]) {
      const cell = barCell(signed(after - before, show), "noise", title, 0);
      cell.classList.add("noise");
      return cell;
    }
    const partial = total.after[name] > 0 && Boolean(total.before?.[name]);
    const note = relativeChange(before, after, partial);
    const cell = barCell(
      signed(after - before, show),
      note,
      title,
      Math.abs(after - before) / whole,
    );
    const [color = 0] = view.profile.palettes[theme].changes.at(after > before ? -1 : 0) ?? [];
    cell.style.setProperty("--bar", `${cssColor(color)}48`);
    return cell;
  }

  fill() {
    if (!this.shown) return;
    const { view, names, self, total } = this.shown;
    const first = Math.floor(this.list.scrollTop / LINE_HEIGHT);
    const inView = names.slice(first, first + this.list.clientHeight / LINE_HEIGHT + 2);
    this.labelAmong(inView);
    const lines = inView.map((name) => {
      const cells = [self, total].map((figures) => this.cell(figures, name, view.total));
      const line = this.line("div", name, cells);
      line.role = "row";
      line.ariaSelected = String(name === view.chosen);
      return line;
    });
    byId("lines").style.paddingTop = `${first * LINE_HEIGHT}px`;
    byId("lines").replaceChildren(...lines);
  }

  showNeighbours() {
    const { view, total } = /** @type {NonNullable<typeof this.shown>} */ (this.shown);
    const { stacks, profile, chosen } = view;
    byId("neighbours").hidden = chosen < 0;
    if (chosen < 0) return;
    byId("chosen").textContent = byId("chosen").title = shownName(profile.names[chosen]);
    const costs = bothSides(view, (side) =>
      neighbourCosts(stacks, side, profile.names.length, chosen),
    );
    const whole = Math.max(total.after[chosen], total.before?.[chosen] ?? 0);
    for (const key of /** @type {const} */ (["callers", "callees"])) {
      const names = rankNames(costs(key));
      this.labelAmong(names.slice(0, MAX_NEIGHBOURS));
      const lines = names
        .slice(0, MAX_NEIGHBOURS)
        .map((name) => this.line("button", name, [this.cell(costs(key), name, whole)]));
      const rest = names.length ? `and ${grouped(names.length - lines.length)} more` : "none";
      byId(key).replaceChildren(...lines);
      if (!names.length || names.length > lines.length) byId(key).append(element("p", {}, rest));
    }
  }
}
