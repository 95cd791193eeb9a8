// Makes a flame graph SVG interactive. The bundle is embedded as CDATA in a document of any
// encoding, so every module that this one imports must stay ASCII.
import { caseButton, matchesCase, resetButton, searchBox } from "./controls.js";
import { set } from "./dom.js";
import { draw } from "./draw.js";
import { useFont } from "./font.js";
import { boxAt, hover, hovered, moveTip } from "./hover.js";
import { go, loadView, reset, saveView } from "./navigation.js";
import { body, fontSize, header, number, standalone, svg } from "./picture.js";
import { search } from "./search.js";
import { fitHeight, fitWindow, followScroll, scrollToStart } from "./window.js";

svg.addEventListener("mousemove", (event) => {
  hover(boxAt(event));
  if (hovered) moveTip(event);
});
svg.addEventListener("mouseleave", () => hover(undefined));
svg.addEventListener("click", (event) => {
  const box = boxAt(event);
  if (box && box.element.localName !== "a") go(box);
});
resetButton.addEventListener("click", reset);
searchBox.addEventListener("input", () => {
  search();
  saveView(false);
});
caseButton.addEventListener("click", () => {
  set(caseButton, { "aria-pressed": String(!matchesCase()) });
  searchBox.dispatchEvent(new Event("input"));
});
addEventListener("resize", () => {
  if (!fitWindow()) return;
  draw();
  fitHeight();
  search();
});
if (standalone) {
  addEventListener("popstate", loadView);
  addEventListener("scroll", followScroll);
  addEventListener("load", scrollToStart);
  addEventListener("keydown", (event) => {
    const find = event.key === "f" && (event.ctrlKey || event.metaKey);
    if (event.key === "Escape") reset();
    if (!find && (event.key !== "/" || event.target === searchBox)) return;
    event.preventDefault();
    searchBox.focus({ preventScroll: true });
    searchBox.select();
  });
  document.title = header.querySelector("text")?.textContent ?? "";
}

useFont(`${fontSize}px ${svg.getAttribute("font-family")}`, number(svg, "data-fontwidth") * fontSize);
svg.removeAttribute("viewBox");
svg.classList.add("live");
// Measuring the window would otherwise lay out every box, just before all of them move.
body.style.display = "none";
fitWindow();
loadView();
body.style.display = "";
