// Shows the tooltip for the box under the pointer.
import { percent } from "../../shared/percent.js";
import { tip, tipLayer } from "./controls.js";
import { add, set } from "./dom.js";
import { boxOf, number, svg } from "./picture.js";

/** @typedef {import("./picture.js").Box} Box */

/** @type {{box: Box, title: Element | null} | undefined} */
export let hovered;

/** @param {Box} box */
function describe(box) {
  const [heading, ...lines] = box.title.split("\n");
  const summary = !box.first && heading.endsWith(")") && heading.startsWith(`${box.name} (`);
  const rows = lines.map((line) => /^(.*?): (.*)/.exec(line)?.slice(1) ?? ["", line]);
  const focus = box.panel.focus;
  if (focus && box.depth >= focus.depth) {
    const self = number(box.element, "data-s");
    const shares = percent(box.weight, focus.weight) + (self ? `, self ${percent(self, focus.weight)}` : "");
    rows.splice(rows.findIndex(([key]) => key === "Self") + 1, 0, ["Of zoom", shares]);
  }
  const isDiff = svg.dataset.flamefold === "diff";
  if (summary) rows.unshift([isDiff ? "" : "Total", heading.slice(box.name.length + 2, -1)]);
  tip.textContent = "";
  add(tip, "b", {}, `${svg.dataset.nametype ?? ""} ${summary ? box.name : heading}`.trim());
  const list = add(tip, "dl");
  for (const [key, value] of rows) {
    if (key) add(list, "dt", {}, key);
    add(list, "dd", key ? {} : { style: "grid-column:span 2" }, value);
  }
}

/** @param {Box | undefined} box */
export function hover(box) {
  if (box === hovered?.box) return;
  hovered?.box.element.classList.remove("hovered");
  if (hovered?.title) hovered.box.element.prepend(hovered.title);
  hovered = box && { box, title: box.element.querySelector("title") };
  tip.hidden = !box;
  if (!box) return;
  // While the title is there, the browser shows a tip of its own over ours.
  hovered?.title?.remove();
  box.element.classList.add("hovered");
  describe(box);
}

/** @param {MouseEvent} event */
export function moveTip({ clientX, clientY }) {
  const frame = svg.getBoundingClientRect();
  const right = Math.min(frame.right, innerWidth) - tip.offsetWidth - 8;
  const below = clientY + 18 + tip.offsetHeight < Math.min(frame.bottom, innerHeight);
  set(tipLayer, {
    x: Math.max(Math.min(clientX + 14, right) - frame.left, 0),
    y: Math.max(below ? clientY + 18 : clientY - 12 - tip.offsetHeight, 0) - frame.top,
  });
}

/** @param {Event} event */
export function boxAt({ target }) {
  const element = target instanceof Element ? target.closest("[data-d], .band") : null;
  return element ? boxOf.get(element) : undefined;
}
