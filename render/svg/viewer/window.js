// Fits the picture to the window, and follows its scrolling.
import { backing, controlLayer, tipLayer } from "./controls.js";
import { set } from "./dom.js";
import {
  MARGIN,
  header,
  pageHeight,
  panels,
  setWidth,
  standalone,
  svg,
  width,
  zoomed,
} from "./picture.js";

// The header stays in sight above a graph that is taller than the window.
export function followScroll() {
  const y = standalone ? Math.max(scrollY, 0) : 0;
  set(header, { transform: `translate(${MARGIN} ${y})` });
  backing.style.fill = y ? "var(--page)" : "";
}

export function fitHeight() {
  set(svg, { height: standalone ? Math.max(pageHeight, innerHeight - 20) : pageHeight });
}

// Returns whether the width changed.
export function fitWindow() {
  const before = width;
  fitHeight();
  if (!("fixed" in svg.dataset)) {
    set(svg, { width: "100%" });
    setWidth(Math.max(Math.floor(svg.getBoundingClientRect().width) - 2 * MARGIN, 1));
  }
  set(controlLayer, { width });
  set(tipLayer, { width });
  return width !== before;
}

// A tall graph opens at its root, or at the box that the URL zooms into.
export function scrollToStart() {
  const box = (zoomed ?? panels[0].boxes[0])?.element.getBoundingClientRect();
  if (!box || scrollY || box.bottom <= innerHeight) return;
  scrollTo(0, box.bottom - innerHeight * (zoomed ? 0.75 : 1) + 3 * MARGIN);
}
