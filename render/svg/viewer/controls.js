// Adds the search box, the buttons and the tooltip to the picture.
import { add } from "./dom.js";
import { MARGIN, header, headerHeight, svg, width } from "./picture.js";

export const backing = add(header, "rect", { x: -MARGIN, width: "100%", height: headerHeight, fill: "none" });
header.prepend(backing);
export const controlLayer = add(header, "foreignObject", { y: 10, width, height: 30 });
const controls = add(controlLayer, "div", { class: "controls" });
export const matched = add(controls, "output");
export const resetButton = add(controls, "button", { title: "Show everything again (Esc)" }, "Reset");
export const searchBox = /** @type {HTMLInputElement} */ (
  add(controls, "input", {
    type: "search",
    placeholder: "Search (regex)",
    "aria-label": "Search by regular expression",
    spellcheck: "false",
  })
);
export const caseButton = add(controls, "button", { title: "Match case", "aria-pressed": "false" }, "Aa");
export const tipLayer = add(svg, "foreignObject", { width, height: 1 });
export const tip = add(tipLayer, "div", { class: "tip", role: "tooltip", hidden: "" });
export const matchesCase = () => caseButton.getAttribute("aria-pressed") === "true";
