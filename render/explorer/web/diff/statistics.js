// The arithmetic of src/analysis/statistics.c. The browser tests hold the two to the same numbers.

/**
 * By how many standard deviations a frame's samples lean to the after side.
 * @param {number} before
 * @param {number} after
 * @param {number} share Of samples that would fall on the after side had nothing changed.
 */
export function samplingZ(before, after, share) {
  const all = before + after;
  const expected = all * share;
  const sign = Math.sign(after - expected);
  if (Math.abs(after - expected) <= 0.5) return 0;
  after -= sign / 2;
  /** @type {(seen: number, usual: number) => number} */
  const term = (seen, usual) => (seen > 0 ? 2 * seen * Math.log(seen / usual) : 0);
  return sign * Math.sqrt(Math.max(term(after, expected) + term(all - after, all - expected), 0));
}

/**
 * Two-sided: a power series near 0, and Laplace's continued fraction in the tails.
 * @param {number} z
 */
export function normalP(z) {
  const x = Math.abs(z);
  const density = Math.exp((-x * x) / 2) / Math.sqrt(2 * Math.PI);
  if (x < 3) {
    let sum = 0;
    for (let n = 3, term = x; term > 1e-17; term *= (x * x) / n, n += 2) sum += term;
    return 1 - 2 * density * sum;
  }
  let fraction = x;
  for (let n = 60; n > 0; n--) fraction = x + n / fraction;
  return (2 * density) / fraction;
}

/**
 * Two-sided.
 * @param {number} t
 * @param {number} freedom A whole number, at least 1.
 */
export function studentP(t, freedom) {
  const angle = Math.atan(Math.abs(t) / Math.sqrt(freedom));
  const cosine = Math.cos(angle);
  let term = freedom % 2 ? cosine : 1;
  let sum = 0;
  for (let power = freedom % 2; power + 2 <= freedom; power += 2) {
    sum += term;
    term *= (cosine * cosine * (power + 1)) / (power + 2);
  }
  const series = Math.sin(angle) * sum;
  return Math.max(1 - (freedom % 2 ? (angle + series) / (Math.PI / 2) : series), 0);
}

/**
 * The step of the colour scale: negative for shrinkage, 0 for no change.
 * @param {number} change
 * @param {number} before
 * @param {{growth: number[], shrinkage: number[]}} starts The percentages at which steps begin.
 */
export function changeStep(change, before, { growth, shrinkage }) {
  const starts = change > 0 ? growth : shrinkage;
  const reached = starts.filter((start) => Math.abs(change) * 100 >= start * before).length;
  return Math.sign(change) * reached;
}
