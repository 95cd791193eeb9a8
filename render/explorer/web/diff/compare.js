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
 * @typedef {number | "total"} Scaling Of the before side: by a factor, or to the after total.
 * @typedef {(run: number) => number} ByRun
 */

const MIN_REMOVED_SHARE = 0.0005;

/**
 * Gives each run its scale, and each side the weight of its mean sample.
 * @param {import("../data/decode.js").Profile} profile
 * @param {Run[][]} sides
 * @param {Scaling} scaling
 */
function describeSides({ columns, diff }, sides, scaling) {
  const totals = sides.map((runs) => runs.map(({ weight }) => sumOf(weight)));
  const recorded = totals.map((side) => side.reduce((a, b) => a + b) / side.length);
  const factors = [scaling === "total" ? 1 : scaling, 1];
  const described = sides.map((runs, side) => {
    const scales = totals[side].map(
      (total) => (scaling === "total" && total && recorded[1] / total) || factors[side],
    );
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
    const rescale = model === side ? 1 : factors[at] / factors[1 - at];
    const sampleWeight = model.samples ? (rescale * model.sum) / model.samples : nominal;
    return { ...side, sampleWeight: sampleWeight || 1 };
  });
}

export class Comparison {
  /**
   * @param {import("../data/decode.js").Profile} profile
   * @param {import("../data/graph.js").Graph} graph
   * @param {{before: Run[], after: Run[]}} runs
   * @param {Scaling} scaling
   */
  constructor(profile, graph, { before, after }, scaling) {
    const countsKnown = profile.columns[after[0].column].period > 0;
    this.countsKnown = countsKnown;
    this.profile = profile;
    this.graph = graph;
    this.normalized = scaling === "total";
    this.sides = describeSides(profile, [before, after], scaling);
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
   * Whether a cost has enough samples to be tested. Allows for rounding errors in running sums.
   * @param {ByRun} weightOf
   */
  isLarge(weightOf) {
    let size = 0;
    for (let run = 0; run < this.runs.length; run++)
      size += weightOf(run) / this.sides[this.runs[run].side].sampleWeight;
    return size * (1 + 1e-9) >= this.leastSize;
  }

  /**
   * @param {number} node
   * @param {Scope} scope
   */
  isTested(node, scope) {
    return this.isLarge((run) => this.runs[run].weights[scope](node));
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
   * @param {ByRun} weightOf
   * @param {ByRun} squaresOf
   * @param {() => number} tests How many costs are judged with this one.
   * @returns {Change}
   */
  judge(weightOf, squaresOf, tests) {
    const sum = this.summarize(weightOf, squaresOf);
    const after = sum.mean[1];
    const before = Math.abs(after - sum.mean[0]) <= after * 1e-9 ? after : sum.mean[0];
    let confidence = 0;
    if (this.judged && before !== after && this.isLarge(weightOf)) {
      let p = this.countsKnown ? this.samplingP(sum) : 0;
      if (this.runs.length > 2) p = Math.max(p, this.betweenRunsP(sum));
      confidence = 1 - Math.min(p * Math.max(tests(), 1), 1);
    }
    return { before, after, confidence, significant: confidence >= this.profile.diff.confidence };
  }

  /**
   * @param {number} node
   * @param {Scope} scope
   */
  change(node, scope) {
    return this.judge(
      (run) => this.runs[run].weights[scope](node),
      (run) => this.runs[run].variances[scope](node),
      () => (this.tests[scope] ??= this.countTests(scope)),
    );
  }

  /**
   * Judges costs by function as one family, as the report does.
   * @template {Record<string, Float64Array>} Costs Each by name.
   * @param {(values: Float64Array) => Costs} compute From values by stack.
   * @returns {(key: keyof Costs) => Uint8Array} By name: 1 where noise explains the change.
   */
  findNoise(compute) {
    const weights = this.runs.map((run) => compute(run.weight));
    const squares = this.runs.map((run) => compute(run.squares));
    const tested = Object.keys(weights[0]).flatMap((key) =>
      [...weights[0][key].keys()]
        .filter((name) => this.isLarge((run) => weights[run][key][name]))
        .map((name) => ({ key, name })),
    );
    const real = tested.filter(
      ({ key, name }) =>
        this.judge(
          (run) => weights[run][key][name],
          (run) => squares[run][key][name],
          () => tested.length,
        ).significant,
    );
    return (wanted) => {
      const noise = new Uint8Array(weights[0][wanted].length).fill(1);
      for (const { key, name } of real) if (key === wanted) noise[name] = 0;
      return noise;
    };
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
