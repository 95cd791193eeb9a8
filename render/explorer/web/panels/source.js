// The selected function's source, with the cost of each line.
import { Answer, shownQuery, unfilteredNote } from "./answers.js";
import { byId, element, setText } from "../controls/dom.js";
import { ServedFeed } from "../data/feed.js";
import { shownName } from "../text/format.js";
import { Memo } from "../data/model.js";

/**
 * @typedef {[kind: string, depth: number, label: string, text: string, heat: number,
 *   callee: string, ...cells: string[]]} ListingRow As in src/analysis/lines/listing.h.
 * @typedef {{name: string, headings: string[], rows: ListingRow[]}} Listing
 */

/**
 * @param {ListingRow} row
 * @param {number} columns
 */
function sourceRow([kind, depth, label, text, heat, callee, ...cells], columns) {
  const figures = Array.from({ length: columns }, (_, at) => element("td", {}, cells[at] ?? ""));
  const code = element("td", { class: "text" }, kind === "gap" ? "⋯" : text);
  if (kind === "call") code.prepend("→ ");
  code.style.paddingLeft = `${12 + 20 * depth}px`;
  if (callee && text) {
    const title = `Select ${shownName(callee)}`;
    code.append(element("button", { class: "link", "data-callee": callee, title }, "open"));
  }
  // The class "line" is the table's.
  const style = kind === "line" ? "code" : kind;
  const row = element("tr", { class: style, "data-depth": depth }, ...figures, element("th", {}, label), code);
  if (kind === "line" && cells.length) row.style.setProperty("--heat", `${8 + 42 * heat}%`);
  return row;
}

export class SourcePanel {
  memo = new Memo();
  /** @type {Answer<Listing>} */
  answer = new Answer();

  /** @param {(selected: string) => void} select */
  constructor(select) {
    byId("listing").addEventListener("click", ({ target }) => {
      const callee = target instanceof HTMLElement && target.dataset.callee;
      if (callee) select(callee);
    });
  }

  /**
   * @param {import("../data/model.js").View} view
   * @param {import("../data/feed.js").EmbeddedFeed} feed
   * @returns {{listing?: Listing | null, note: string, absence: string}}
   */
  find(view, feed) {
    const { state, profile, column } = view;
    if (!state.selected) return { note: "", absence: "Select a function to see its source." };
    const labels = state.versus ? [...state.labels, state.versus] : state.labels;
    if (!(feed instanceof ServedFeed)) {
      return {
        listing: profile.listings?.[column].find(({ name }) => name === state.selected),
        note: unfilteredNote(view, labels),
        absence: "The page holds the source of only the costliest functions of this event.",
      };
    }
    const { answer } = this;
    answer.follow(feed, "source", state.selected, shownQuery(view, labels));
    return {
      listing: answer.value,
      note: state.versus || state.second ? "Costs of the after side" : "",
      absence: answer.value ? "This function has no samples here." : answer.fault || "Loading…",
    };
  }

  /**
   * @param {import("../data/model.js").View} view
   * @param {import("../data/feed.js").EmbeddedFeed} feed
   */
  show(view, feed) {
    const { listing, note, absence } = this.find(view, feed);
    const { headings, rows } = listing ?? { headings: [], rows: [] };
    setText("source-name", shownName(view.state.selected) || "Source");
    setText("source-note", (byId("source-note").title = note));
    setText("source-absence", rows.length ? "" : shownName(absence));
    this.memo.get("rows", [listing], () => {
      const heads = headings.map((text) => element("td", {}, text));
      const head = element("tr", {}, ...heads, element("th", {}), element("td", { class: "text" }));
      const lines = rows.map((row) => sourceRow(row, headings.length));
      const parts = [element("thead", {}, head), element("tbody", {}, ...lines)];
      byId("listing").replaceChildren(...(rows.length ? parts : []));
      this.memo.get("scrolled", [listing?.name], () => {
        const heat = rows.map(([kind, , , , share]) => (kind === "line" ? share : 0));
        const hottest = lines[heat.indexOf(Math.max(...heat))];
        const scroller = byId("source-body");
        const bottom = (hottest?.offsetTop ?? 0) + 3 * (hottest?.offsetHeight ?? 0);
        scroller.scrollTo(0, bottom > scroller.clientHeight ? bottom - scroller.clientHeight / 2 : 0);
      });
    });
  }
}
