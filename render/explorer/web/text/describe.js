// The words that the header, the legend, the hover card and a saved picture share.
import { waitingLegend } from "../views/colors.js";
import { percent } from "../../../shared/percent.js";
import { amount, elapsed, grouped, quantity, shortPaths, shownName, signed } from "./format.js";
import { frameName, isDiff, recordedLength } from "../data/model.js";
import { Sandwich } from "../data/sandwich.js";
import { sumOf } from "../data/stacks.js";
import { cssColor } from "../views/theme.js";

/**
 * @typedef {import("../data/model.js").View} View
 * @typedef {import("../diff/compare.js").Comparison} Comparison
 * @typedef {{title: string, note: string, facts: string[][]}} Card
 * @typedef {{colors: string[], label: string, from?: string, hatched?: boolean}} LegendKey A ramp
 *   has `from` at its left end.
 */

const MAX_SOURCE_LENGTH = 40;

/**
 * Rounds means and scaled counts, whose decimals are not meaningful.
 * @param {number} value
 */
export function roundedMean(value) {
  const size = Math.abs(value);
  return size >= 100 ? Math.round(value) : size >= 1 ? Math.round(value * 10) / 10 : value;
}

/**
 * @param {number} before
 * @param {number} after
 * @param {boolean} [partial] Whether it is a part of something that both sides have.
 */
export function relativeChange(before, after, partial) {
  if (after && !before) return partial ? "from 0" : "new";
  if (before && !after && !partial) return "removed";
  return signed(after - before, (size) => percent(size, before));
}

/**
 * The result comes first, so that a narrow window cuts off only names.
 * @param {View} view
 * @param {Comparison} comparison
 */
function diffSummary({ profile, unit, state }, { sides, normalized, judged }) {
  const { range, second } = state;
  const byRate = range && second && state.normalize === "rate";
  const seconds = byRate ? [range, second].map((own) => recordedLength(profile, own) / 1e9) : [1, 1];
  const totals = sides.map(({ recorded }, at) => recorded / seconds[at]);
  const [before, after] = totals.map(
    (total, at) => quantity(roundedMean(total), unit) + (sides[at].runs > 1 ? " a run" : ""),
  );
  if (state.versus) {
    const [own, rest] = [totals[1], totals[0]].map((total) => quantity(roundedMean(total), unit));
    const others = sides[0].runs > 1 ? `the ${sides[0].runs} others (${rest} each on average)` : `the rest (${rest})`;
    return [`${state.versus} (${own}) against ${others}`, "shares are compared"];
  }
  const sources = ["before", "after"].map(
    (side) => profile.columns.find((column) => column.side === side)?.source ?? "",
  );
  const names = shortPaths(sources).map((name, at) =>
    sides[at].runs > 1 ? `${name} and ${sides[at].runs - 1} more` : name,
  );
  return [
    `${relativeChange(totals[0], totals[1])}: ${before} → ${after}${byRate ? " a second" : ""}`,
    judged ? "" : "sample counts unknown, so any change may be noise",
    byRate ? "before is scaled to the length of after" : normalized ? "normalised to the after total" : "not normalised",
    sources.some(Boolean) ? names.join(" → ") : "",
  ];
}

/**
 * @param {View} view
 * @param {boolean} partial Whether the profile is only a part of what the server has.
 */
export function summaryOf(view, partial) {
  const { profile, comparison, total, unit, state } = view;
  const column = profile.columns[view.column];
  const source = profile.source.length > MAX_SOURCE_LENGTH ? shortPaths([profile.source, profile.source])[0] : profile.source;
  const parts = [isDiff(profile) ? "" : source, column.name];
  if (comparison) {
    parts.unshift(...diffSummary(view, comparison));
  } else {
    const whole = column.unfiltered || column.total;
    const counts = view.counts();
    const share =
      !partial && total < whole * (1 - 1e-9) ? ` (${percent(total, whole)} of all)` : "";
    parts.push(quantity(total, unit) + share, counts ? quantity(counts.total(0), "samples") : "");
    const [from, to] = state.range ?? profile.span ?? [0, 0];
    if (to > from)
      parts.push(`over ${elapsed(Number((to - from).toPrecision(to - from < 120e9 ? 3 : 15)))}`);
  }
  if (profile.lost) parts.push(`${quantity(profile.lost, "samples")} lost`);
  return [profile.subtitle, ...parts].filter(Boolean).map(shownName).join("  ·  ");
}

/**
 * The share of the stacks with a match; in a diff, that of each side.
 * @param {View} view
 */
export function matchedShare({ hits, matched, total, comparison }) {
  if (!hits) return "";
  const after = percent(matched, total);
  if (!comparison) return after;
  return `${percent(sumOf(comparison.weights.before, hits), comparison.before.total(0))} → ${after}`;
}

/**
 * What the zoom holds, or "".
 * @param {View} view
 */
export function zoomShare({ zoom, costs, total, unit, comparison }) {
  if (!zoom) return "";
  if (!comparison) return `${quantity(costs.total(zoom), unit)}, ${percent(costs.total(zoom), total)}`;
  const { before, after } = comparison.change(zoom, "total");
  return [before, after].map((side) => quantity(roundedMean(side), unit)).join(" → ");
}

/**
 * What a saved picture says under its title: all that the page shows around the graph.
 * @param {View} view
 * @param {string} summary
 * @param {import("../state/flags.js").Flag[]} flags
 */
export function captionsOf(view, summary, flags) {
  const { zoom, graph, hits, state } = view;
  const applied = flags.map(({ text, side }) => (side ? `${side}: ${text}` : text));
  return [
    zoom ? `Zoomed to ${frameName(view, graph.frame[zoom])}: ${zoomShare(view)}` : "",
    zoom ? `Without the zoom: ${summary}` : summary,
    flags.length ? `Filters: ${applied.join(" ")}` : "",
    hits ? `Matching “${state.search}”: ${matchedShare(view)}${zoom ? " without the zoom" : ""}` : "",
  ]
    .filter(Boolean)
    .map(shownName);
}

/**
 * @param {View} view
 * @param {string} theme
 * @returns {LegendKey[]}
 */
export function legendOf(view, theme) {
  const { profile, comparison } = view;
  const palette = profile.palettes[theme];
  if (!comparison) {
    const legend = waitingLegend(view, theme) ?? palette.legend;
    return legend.map(([label, color]) => ({ colors: [cssColor(color)], label }));
  }
  const { growth, shrinkage, self } = profile.diff;
  const colors = palette.changes.map(([fill]) => cssColor(fill));
  return [
    {
      colors,
      from: `${self ? "Self" : "Total"} cost: −${shrinkage.at(-1)}%`,
      label: `+${growth.at(-1)}%${self ? " of the frame" : ""}`,
    },
    { colors: [colors[growth.length]], label: comparison.judged ? "within noise" : "no change" },
    { colors: colors.slice(-1), label: "new", hatched: true },
    { colors: colors.slice(0, 1), label: "removed", hatched: true },
  ];
}

/**
 * @param {Comparison} comparison
 * @param {import("../diff/compare.js").Change} change
 */
function verdictOf({ judged }, { significant, confidence }) {
  if (!significant) return judged ? "within noise" : "unknown";
  return confidence > 0.999 ? ">99.9%" : `${(Math.floor(confidence * 1000) / 10).toFixed(1)}%`;
}

/**
 * @param {View} view
 * @param {Comparison} comparison
 * @param {number} node
 */
function changeFacts({ unit }, comparison, node) {
  const [total, self] = [comparison.change(node, "total"), comparison.change(node, "self")];
  /** @param {number} value */
  const show = (value) => amount(roundedMean(value), unit);
  /** @type {(label: string, fact: (change: typeof total) => string) => string[]} */
  const row = (label, fact) => [label, fact(total), fact(self)];
  return [
    ["", "total", "self"],
    row("Before", ({ before }) => show(before)),
    row("After", ({ after }) => show(after)),
    row("Change", ({ before, after }) =>
      before === after
        ? "none"
        : `${signed(after - before, show)} (${relativeChange(before, after, total.before > 0 && total.after > 0)})`,
    ),
    row("Confidence", (change) =>
      change.before === change.after ? "" : verdictOf(comparison, change),
    ),
  ];
}

/**
 * @param {View} view
 * @param {number} node
 */
function costFacts(view, node) {
  const { costs, total, unit, zoom, graph } = view;
  const [all, own, counts] = [costs.total(node), costs.self(node), view.counts()];
  const facts = [
    ["Total", quantity(all, unit), percent(all, total)],
    ["Self", quantity(own, unit), percent(own, total)],
  ];
  if (graph instanceof Sandwich && graph.isCaller[node] && graph.parent[node]) facts.pop();
  if (counts) facts.push(["Samples", grouped(counts.total(node)), ""]);
  if (zoom && all <= costs.total(zoom))
    facts.push(["Of the zoom", "", percent(all, costs.total(zoom))]);
  return facts;
}

/**
 * @param {View} view
 * @param {import("../views/layout.js").Box} box
 * @param {import("../views/timeline.js").TimeAxis} axis
 * @returns {Card | null}
 */
export function cardOf(view, box, axis) {
  if (box.role === "heading") return box.card ? { ...box.card, title: shownName(box.card.title) } : null;
  if (box.role === "dust") {
    const note = view.state.sandwich ? "The table lists them" : "Zoom in to see them";
    return { title: "Frames too narrow to draw", note, facts: [] };
  }
  const { frames, modules, kinds } = view.profile;
  const title = shownName(frameName(view, box.frame));
  const origin = [
    modules[frames.module[box.frame]],
    frames.kind[box.frame] && kinds[frames.kind[box.frame]],
  ];
  const note = shownName(
    [...origin, box.removed && "in the strip of removed frames"].filter(Boolean).join(" · "),
  );
  if (!box.during) {
    const { comparison } = view;
    return {
      title,
      note,
      facts: comparison ? changeFacts(view, comparison, box.node) : costFacts(view, box.node),
    };
  }
  const [from, to] = box.during;
  const facts = [
    ["From", axis.name(from, 1e5), ""],
    ["For", quantity(to - from, "nanoseconds"), ""],
  ];
  return { title, note, facts };
}
