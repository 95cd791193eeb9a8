// Creates elements and sets their attributes.

/**
 * @param {Element} element
 * @param {Record<string, string | number>} attributes
 */
export function set(element, attributes) {
  for (const name in attributes) element.setAttribute(name, String(attributes[name]));
}

/**
 * @param {Element} parent
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
export function add(parent, tag, attributes = {}, text = "") {
  const inHtml = parent instanceof HTMLElement || parent instanceof SVGForeignObjectElement;
  const space = inHtml ? "http://www.w3.org/1999/xhtml" : "http://www.w3.org/2000/svg";
  const element = /** @type {HTMLElement} */ (document.createElementNS(space, tag));
  set(element, attributes);
  element.textContent = text;
  return parent.appendChild(element);
}
