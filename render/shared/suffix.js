// Suffixes that mark a frame's kind. Their list is in src/profile/kind.c and comes with the data.

/**
 * @param {string} name
 * @param {string[]} suffixes
 */
export function withoutSuffix(name, suffixes) {
  const found = suffixes.find((suffix) => name.length > suffix.length && name.endsWith(suffix));
  return found ? name.slice(0, -found.length) : name;
}
