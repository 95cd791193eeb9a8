// Percentages as text, by the rule of src/base/percent.c. shared.test.js compares the two.

const DEFAULT_DECIMALS = 2;
const MAX_DECIMALS = 6;
/** Division can leave an exact half just below itself. This lifts it, so that it always rounds up. */
const ROUND_HALF_UP = 1 + 1e-14;

/**
 * Two decimals, or more where two would show only zeros. None for 0%, nor from 100% up.
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  const value = whole > 0 ? Math.min(100 * (part / whole) * ROUND_HALF_UP, 1e15) : 0;
  const size = Math.abs(value);
  let decimals = size === 0 || size >= 100 ? 0 : DEFAULT_DECIMALS;
  while (decimals && decimals < MAX_DECIMALS && size * 10 ** decimals < 0.5) decimals++;
  return `${value.toFixed(decimals)}%`;
}
