// Percentages as text.

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  const share = whole ? (100 * part) / whole : 0;
  if (share > 0 && share < 0.005) return "<0.01%";
  return `${share.toFixed(share >= 99.95 || !share ? 0 : share >= 9.995 ? 1 : 2)}%`;
}
