// Tells change from noise as src/analysis does, but for whatever the live filters and time ranges
// leave. The constants and colours come from the C code; docs/diff.md gives the method.
import { changeStep, normalP, samplingZ, studentP } from "./statistics.js";
import { sumOf } from "../data/stacks.js";

/**
 * @typedef {object} DiffOptions
 * @property {boolean} self Whether colour shows the change in self cost.
 * @property {number} confidence
 * @property {number} leastSamples
 * @property {number} nominalSamples This and the next three are explained in analysis/statistics.h.
 * @property {number} leastUncountedShare
 * @property {number} leastShareForSpread
 * @property {number} floorWorth
 * @property {number[]} growth
 * @property {number[]} shrinkage
 *
 * @typedef {import("../data/stacks.js").Run & {column: number}} Run
 * @typedef {{before: number, after: number, confidence: number, significant: boolean}} Change
 * @typedef {{mean: number[], sampling: number[], deviations: number}} Summary By side.
 * @typedef {"total" | "self"} Scope
 */

const MIN_REMOVED_SHARE = 0.0005;

/**
 * Gives each run its scale, and each side the weight of its mean sample.
 * @param {import("../data/decode.js").Profile} profile
 * @param {Run[][]} sides
 * @param {boolean} normalize
 */
function describeSides({ columns, diff }, sides, normalize) {
  const totals = sides.map((runs) => runs.map(({ weight }) => sumOf(weight)));
  const recorded = totals.map((side) => side.reduce((a, b) => a + b) / side.length);
  const described = sides.map((runs, side) => {
    const scales = totals[side].map((total) => (normalize && total && recorded[1] / total) || 1);
    let samples = 0;
    runs.forEach(({ count, column }, run) => {
      const { counted, period } = columns[column];
      if (period) samples += counted ? sumOf(count) : Math.round(totals[side][run] / period);
    });
    const sum = scales.reduce((all, scale, run) => all + scale * totals[side][run], 0);
    return { runs: runs.length, recorded: recorded[side], sum, samples, scales };
  });
  return described.map((side, at) => {
    const model = side.samples ? side : described[1 - at];
    const nominal = (described[0].sum + described[1].sum) / diff.nominalSamples;
    return { ...side, sampleWeight: (model.samples ? model.sum / model.samples : nominal) || 1 };
  });
}

export class Comparison {
  /**
   * @param {import("../data/decode.js").Profile} profile
   * @param {import("../data/graph.js").Graph} graph
   * @param {{before: Run[], after: Run[]}} runs
   * @param {boolean} normalized
   */
  constructor(profile, graph, { before, after }, normalized) {
    const countsKnown = profile.columns[after[0].column].period > 0;
    this.countsKnown = countsKnown;
    this.profile = profile;
    this.graph = graph;
    this.normalized = normalized;
    this.sides = describeSides(profile, [before, after], normalized);
    this.runs = [before, after].flatMap((runs, side) =>
      runs.map((run, at) => this.tally(run, side, this.sides[side].scales[at])),
    );
    this.judged = countsKnown || this.runs.length > 2;
    this.leastSize = countsKnown
      ? profile.diff.leastSamples
      : profile.diff.nominalSamples * profile.diff.leastUncountedShare;
    /** By stack: the weight in the mean run of each side. */
    this.weights = { before: this.meanRun(0), after: this.meanRun(1) };
    this.before = graph.costs(this.weights.before);
    this.after = graph.costs(this.weights.after);
    this.spread = this.runs.length > 2 ? this.typicalSpread() : 0;
    /** @type {Partial<Record<Scope, number>>} */
    this.tests = {};
  }

  /**
   * A run's scaled weights and squared sample weights, by stack and by node.
   * @param {Run} run
   * @param {number} side
   * @param {number} scale
   */
  tally({ weight: recorded, count, column }, side, scale) {
    const { counted, period } = this.profile.columns[column];
    const { countsKnown } = this;
    const fixed = countsKnown ? period * scale : this.sides[side].sampleWeight;
    const weight = new Float64Array(recorded.length);
    const squares = new Float64Array(recorded.length);
    for (let i = 0; i < weight.length; i++) {
      weight[i] = recorded[i] * scale;
      squares[i] = weight[i] * (countsKnown && counted ? weight[i] / Math.max(count[i], 1) : fixed);
    }
    const { graph } = this;
    return { side, weight, squares, weights: graph.costs(weight), variances: graph.costs(squares) };
  }

  /** @param {number} side */
  meanRun(side) {
    const mean = new Float64Array(this.runs[0].weight.length);
    const { runs } = this.sides[side];
    for (const run of this.runs) {
      if (run.side === side) for (let i = 0; i < mean.length; i++) mean[i] += run.weight[i] / runs;
    }
    return mean;
  }

  /**
   * @param {(run: number) => number} weightOf
   * @param {(run: number) => number} squaresOf
   * @returns {Summary}
   */
  summarize(weightOf, squaresOf) {
    const sum = { mean: [0, 0], sampling: [0, 0], deviations: 0 };
    this.runs.forEach(({ side }, run) => {
      sum.mean[side] += weightOf(run) / this.sides[side].runs;
      sum.sampling[side] += squaresOf(run) / this.sides[side].runs;
    });
    this.runs.forEach(({ side }, run) => (sum.deviations += (weightOf(run) - sum.mean[side]) ** 2));
    return sum;
  }

  /** @param {Summary} sum */
  noiseOf({ mean, sampling }) {
    return {
      sampling: this.countsKnown ? (sampling[0] + sampling[1]) / 2 : 0,
      meanSquare: (mean[0] ** 2 + mean[1] ** 2) / 2,
    };
  }

  /** The median, over functions with a large self cost, of what sampling does not explain. */
  typicalSpread() {
    const { tree, nameOf, leaf } = this.graph.stacks;
    /** @param {Float64Array} values */
    const byFunction = (values) => {
      const sums = new Float64Array(this.profile.names.length);
      values.forEach((value, stack) => (sums[nameOf[tree.frame[leaf[stack]]]] += value));
      return sums;
    };
    const weights = this.runs.map((run) => byFunction(run.weight));
    const squares = this.runs.map((run) => byFunction(run.squares));
    const least =
      this.sides.reduce((all, side) => all + side.sum / side.runs, 0) *
      this.profile.diff.leastShareForSpread;
    const spreads = this.profile.names.flatMap((_, name) => {
      const sum = this.summarize(
        (run) => weights[run][name],
        (run) => squares[run][name],
      );
      if (sum.mean[0] + sum.mean[1] <= least) return [];
      const { sampling, meanSquare } = this.noiseOf(sum);
      return (sum.deviations / (this.runs.length - 2) - sampling) / meanSquare;
    });
    return Math.max(spreads.sort((a, b) => a - b)[(spreads.length - 1) >> 1] ?? 0, 0);
  }

  /**
   * Whether a node has enough samples to be tested. Allows for rounding errors in running sums.
   * @param {number} node
   * @param {Scope} scope
   */
  isTested(node, scope) {
    let size = 0;
    for (const { side, weights } of this.runs)
      size += weights[scope](node) / this.sides[side].sampleWeight;
    return size * (1 + 1e-9) >= this.leastSize;
  }

  /** @param {Scope} scope */
  countTests(scope) {
    let tests = 0;
    const pending = [0];
    for (let node; (node = pending.pop()) !== undefined;) {
      if (!this.isTested(node, "total")) continue;
      if (scope === "total" || this.isTested(node, scope)) tests++;
      for (const child of this.graph.children(node)) pending.push(child);
    }
    return tests;
  }

  /** @param {Summary} sum */
  samplingP({ mean, sampling }) {
    const rates = this.sides.map(({ runs, sampleWeight }) => runs / sampleWeight);
    const [before, after] = mean.map((weight, side) => weight * rates[side]);
    let variance = 0;
    this.sides.forEach((side, at) => (variance += (sampling[at] * rates[at]) / side.sampleWeight));
    const worth = variance > 0 ? (before + after) / variance : 1;
    return normalP(samplingZ(before * worth, after * worth, rates[1] / (rates[0] + rates[1])));
  }

  /** @param {Summary} sum */
  betweenRunsP(sum) {
    const freedom = this.runs.length - 2;
    const { sampling, meanSquare } = this.noiseOf(sum);
    const variance = Math.max(sum.deviations / freedom, sampling + this.spread * meanSquare);
    const error = Math.sqrt(variance * (1 / this.sides[0].runs + 1 / this.sides[1].runs));
    const { floorWorth } = this.profile.diff;
    return error > 0 ? studentP((sum.mean[1] - sum.mean[0]) / error, floorWorth * freedom) : 0;
  }

  /**
   * @param {number} node
   * @param {Scope} scope
   * @returns {Change}
   */
  change(node, scope) {
    const { runs, profile } = this;
    const sum = this.summarize(
      (run) => runs[run].weights[scope](node),
      (run) => runs[run].variances[scope](node),
    );
    const after = sum.mean[1];
    const before = Math.abs(after - sum.mean[0]) <= after * 1e-9 ? after : sum.mean[0];
    let confidence = 0;
    if (this.judged && before !== after && this.isTested(node, scope)) {
      let p = this.countsKnown ? this.samplingP(sum) : 0;
      if (runs.length > 2) p = Math.max(p, this.betweenRunsP(sum));
      confidence = 1 - Math.min(p * Math.max((this.tests[scope] ??= this.countTests(scope)), 1), 1);
    }
    return { before, after, confidence, significant: confidence >= profile.diff.confidence };
  }

  /**
   * The widths of the strip of removed frames under `top`: for such a frame its weight before, and
   * for a caller the sum of those beneath it. As in pictures, frames too small to see are left out.
   * @param {number} top
   * @returns {(node: number) => number}
   */
  removedUnder(top) {
    const { graph, before, after } = this;
    const least = MIN_REMOVED_SHARE * (after.total(top) || before.total(top));
    const callers = after.total(top) ? [top] : [];
    /** @type {Map<number, number>} */
    const sums = new Map();
    /** @type {(node: number, weight: number) => void} */
    const add = (node, weight) => void sums.set(node, (sums.get(node) ?? 0) + weight);
    for (const caller of callers) {
      for (const child of graph.children(caller)) {
        if (before.total(child) < least) continue;
        if (after.total(child)) callers.push(child);
        else add(caller, before.total(child));
      }
    }
    for (const caller of callers.slice(1).reverse()) {
      if (sums.has(caller)) add(graph.parent[caller], sums.get(caller) ?? 0);
    }
    return (node) => (after.total(node) ? (sums.get(node) ?? 0) : before.total(node));
  }

  /**
   * @param {import("../views/layout.js").Box} box
   * @param {string} theme
   */
  colors({ node, removed }, theme) {
    const { diff, palettes } = this.profile;
    const total = this.change(node, "total");
    const change = diff.self ? this.change(node, "self") : total;
    const shown = !(removed && total.after) && (change.significant || !this.judged);
    const step = shown ? changeStep(change.after - change.before, total.before, diff) : 0;
    const [fill, ink] = palettes[theme].changes[step + diff.growth.length];
    return { fill, ink, hatched: !total.before || !total.after };
  }
}
