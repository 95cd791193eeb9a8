// Frames have the colours that a picture of the event on show would give them.
import { TRAITS } from "../data/decode.js";
import { functionCosts } from "../data/functions.js";
import { weighStacks } from "../data/stacks.js";

/** @typedef {import("../data/model.js").View} View */

/**
 * @param {View} view
 * @param {string} theme
 * @returns {import("./theme.js").Palette["legend"] | null} Null unless colours tell waiting apart.
 */
export function waitingLegend({ profile, column, comparison }, theme) {
  const legend = profile.palettes[theme].waitingLegends[column];
  return legend?.length && !comparison ? legend : null;
}

/**
 * By stack: the weight off the CPU, less the share of all weight that it must reach. A sum of these
 * is positive if the stacks count as waiting.
 * @param {View} view
 */
function waitingSurplus({ profile, stacks, selected, state }) {
  // A chart also draws waits that reach into the range but were logged outside it.
  const range = state.chart ? null : state.range;
  const waits = selected.map((stack, row) => (profile.rows.traits[row] & TRAITS.waiting ? stack : -1));
  const [all, waiting] = [selected, waits].map((rows) => weighStacks(profile, stacks, rows, range).weight);
  return waiting.map((weight, stack) => weight - profile.rules.minWaitingShare * all[stack]);
}

/**
 * @param {View} view
 * @param {string} theme
 * @param {(surplus: Float64Array) => (key: number) => number} sumBy
 * @returns {(key: number) => import("../data/decode.js").FrameColors}
 */
function colorsBy(view, theme, sumBy) {
  const { plain, running = plain, waiting = plain } = view.profile.colors[theme];
  if (!waitingLegend(view, theme)) return () => plain;
  const surplusOf = sumBy(waitingSurplus(view));
  return (key) => (surplusOf(key) > 0 ? waiting : running);
}

/**
 * By node of the view's graph.
 * @param {View} view
 * @param {string} theme
 */
export function colorsByNode(view, theme) {
  return colorsBy(view, theme, (surplus) => view.graph.costs(surplus).total);
}

/**
 * By the name of a function.
 * @param {View} view
 * @param {string} theme
 */
export function colorsByName(view, theme) {
  return colorsBy(view, theme, (surplus) => {
    const { total } = functionCosts(view.stacks, surplus, view.profile.names.length);
    return (name) => total[name];
  });
}
