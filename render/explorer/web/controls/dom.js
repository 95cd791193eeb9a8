// Small helpers for the page. Text from a profile only ever becomes a text node or an attribute.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * @template {HTMLElement} [Type=HTMLElement]
 * @param {string} id
 * @param {new () => Type} [type]
 * @returns {Type}
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof (type ?? HTMLElement))) throw new Error(`the page lacks #${id}`);
  return /** @type {Type} */ (found);
}

/**
 * Skips unchanged text, since writing it would trigger a layout.
 * @param {string} id
 * @param {string} text
 */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/**
 * Sizes a canvas in device pixels, and returns a context that draws in them.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width In CSS pixels.
 * @param {number} height
 * @param {number} ratio
 */
export function sizeCanvas(canvas, width, height, ratio) {
  const [across, down] = [width, height].map((size) => Math.max(1, Math.floor(size * ratio)));
  if (canvas.width !== across || canvas.height !== down) {
    canvas.width = across;
    canvas.height = down;
  }
  canvas.style.width = `${across / ratio}px`;
  canvas.style.height = `${down / ratio}px`;
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}

/**
 * Puts a floating element beside a point, inside the window.
 * @param {HTMLElement} floating
 * @param {number} x
 * @param {number} y
 * @param {number} gap
 */
export function placeBeside(floating, x, y, gap) {
  floating.hidden = false;
  const { offsetWidth: width, offsetHeight: height } = floating;
  const left = Math.max(8, Math.min(x + gap, innerWidth - width - 8));
  const top = y + gap + height > innerHeight - 8 ? Math.max(8, y - gap - height) : y + gap;
  floating.style.translate = `${Math.round(left)}px ${Math.round(top)}px`;
}

let toastTimer = 0;

/** @param {string} text */
export function toast(text) {
  const box = byId("toast");
  box.textContent = text;
  box.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (box.hidden = true), 1500 + 40 * text.length);
}

/**
 * @param {string} text
 * @param {string} what
 */
export async function copyText(text, what) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // Plain HTTP from another host has no clipboard API.
    const field = element("textarea", { class: "offscreen" }, text);
    document.body.append(field);
    field.select();
    const copied = document.execCommand("copy");
    field.remove();
    if (!copied) return toast("The browser does not allow copying");
  }
  toast(`Copied ${what}`);
}

/**
 * @param {Blob} contents
 * @param {string} name
 */
export function download(contents, name) {
  const href = URL.createObjectURL(contents);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
  return Math.max(low, Math.min(value, high));
}
