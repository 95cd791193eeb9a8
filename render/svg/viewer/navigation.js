// Changes the view, and keeps it in the URL: #zoom=PANEL,DEPTH,OFFSET&s=REGEX&case=1
import { caseButton, matchesCase, searchBox } from "./controls.js";
import { set } from "./dom.js";
import { hover } from "./hover.js";
import { panels, standalone, zoomed } from "./picture.js";
import { search } from "./search.js";
import { zoom } from "./zoom.js";

/** @typedef {import("./picture.js").Box} Box */

/** @param {Box} box */
const address = (box) => [panels.indexOf(box.panel), box.depth, box.start].join();

/** @param {boolean} isStep whether Back should return to the view before */
export function saveView(isStep) {
  if (!standalone) return;
  const parts = [
    zoomed && `zoom=${address(zoomed)}`,
    searchBox.value && new URLSearchParams({ s: searchBox.value }),
    matchesCase() && "case=1",
  ];
  const url = new URL(location.href);
  url.hash = parts.filter(Boolean).join("&");
  url.searchParams.delete("s");
  try {
    if (url.href !== location.href) history[isStep ? "pushState" : "replaceState"](null, "", url);
  } catch {
    // A sandboxed frame may not change its URL, and works as well without.
  }
}

export function loadView() {
  // flamegraph.pl keeps its search in the query, and links to that keep working.
  const view = new URLSearchParams(standalone ? location.hash.slice(1) || location.search : "");
  const wanted = view.get("zoom") ?? "";
  searchBox.value = view.get("s") ?? "";
  set(caseButton, { "aria-pressed": String(view.has("case")) });
  zoom(panels[parseInt(wanted)]?.boxes.find((box) => address(box) === wanted));
  search();
}

/** @param {Box | undefined} box */
export function go(box) {
  hover(undefined);
  const { panel } = box ?? zoomed ?? {};
  const shift = panel?.shift ?? 0;
  zoom(box?.first ?? box);
  // Where the zoom adds rows above, the roots stay where they were on the screen.
  if (standalone && panel && panel.shift > shift) scrollBy(0, panel.shift - shift);
  search();
  saveView(true);
}

export function reset() {
  searchBox.value = "";
  go(undefined);
}
