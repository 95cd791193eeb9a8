// The card that follows the pointer, and the menu of what can be done.
import { byId, element, placeBeside } from "./dom.js";

/** @typedef {{label: string, key?: string, run: () => void}} MenuItem */

/**
 * @param {import("../text/describe.js").Card | null} card
 * @param {number} x
 * @param {number} y
 */
export function showCard(card, x, y) {
  const box = byId("card");
  box.hidden = !card || !byId("menu").hidden;
  if (!card || box.hidden) return;
  const rows = card.facts.map(([label, ...values]) =>
    element("tr", {}, element("th", {}, label), ...values.map((value) => element("td", {}, value))),
  );
  box.replaceChildren(
    element("strong", {}, card.title.length > 600 ? `${card.title.slice(0, 600)}…` : card.title),
    card.note && element("small", {}, card.note),
    rows.length ? element("table", {}, ...rows) : "",
  );
  placeBeside(box, x, y, 16);
}

export class Menu {
  box = byId("menu");
  /** @type {Element | null} */
  opener = null;

  constructor() {
    addEventListener("pointerdown", ({ target }) => {
      if (!(target instanceof Node && this.box.contains(target))) this.close();
    });
    this.box.addEventListener("keydown", (event) => {
      event.stopPropagation();
      const items = [...this.box.querySelectorAll("button")];
      const at = items.findIndex((item) => item === document.activeElement);
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step) items.at((at + step) % items.length)?.focus();
      else if (event.key === "Escape" || event.key === "Tab") this.close();
      else items.find((item) => item.dataset.key === event.key)?.click();
      if (event.key !== "Enter" && event.key !== " ") event.preventDefault();
    });
  }

  /**
   * @param {(MenuItem | null)[]} items null is a dividing line.
   * @param {number} x
   * @param {number} y
   */
  open(items, x, y) {
    this.opener = document.activeElement;
    const buttons = items.map((item) => {
      if (!item) return element("hr", {});
      const { label, key = "", run } = item;
      const button = element("button", { role: "menuitem", "data-key": key }, label);
      if (key) button.append(element("kbd", {}, key));
      button.addEventListener("click", () => {
        this.close();
        run();
      });
      return button;
    });
    this.box.replaceChildren(...buttons);
    placeBeside(this.box, x, y, 2);
    showCard(null, 0, 0);
    buttons[0].focus();
  }

  close() {
    if (this.box.hidden) return;
    this.box.hidden = true;
    if (this.opener instanceof HTMLElement) this.opener.focus({ preventScroll: true });
  }
}
