// The values of a label, such as hosts, with those that `flamefold outliers` names first. Each is
// one click from its diff against the rest.
import { Answer, shownQuery, unfilteredNote } from "./answers.js";
import { byId, element, setText } from "../controls/dom.js";
import { ServedFeed } from "../data/feed.js";
import { grouped, quantity, shownName } from "../text/format.js";
import { Memo } from "../data/model.js";

/**
 * @typedef {{value: string, function: string, cost: string, share: number, rest: number,
 *   confidence: number}} Outlier Shares are from 0 to 1.
 * @typedef {{outliers: Outlier[], totals: [value: string, total: number][]}} Ranking
 */

/** With fewer, there is no rest to differ from. */
const MIN_RANKED = 3;
const MAX_HOST_LINES = 500;

/** @param {Outlier} outlier */
function findingOf({ function: name, cost, share, rest, confidence }) {
  const [own, usual] = [share, rest].map((part) => `${(100 * part).toFixed(1)}%`);
  const sure = confidence > 0.999 ? ">99.9" : (Math.floor(confidence * 1000) / 10).toFixed(1);
  return [
    element("b", { class: share > rest ? "more" : "less" }, own),
    element("span", { class: "usual" }, `rest ${usual}`),
    element("span", { class: "name" }, shownName(name)),
    element("small", {}, `${cost} cost, ${sure}% confidence`),
  ];
}

/**
 * @param {string} label As KEY=VALUE.
 * @param {string} total
 * @param {Outlier} [outlier]
 */
function hostLine(label, total, outlier) {
  const value = shownName(label.slice(label.indexOf("=") + 1));
  return element(
    "button",
    {
      class: "line",
      "data-label": label,
      "data-function": outlier?.function ?? "",
      title: `Compare ${value} with the rest`,
    },
    element("span", { class: "value" }, value),
    element("span", { class: "amount" }, total),
    ...(outlier ? findingOf(outlier) : [element("span", { class: "alike" }, "like the rest")]),
  );
}

/**
 * @param {string} key
 * @param {Ranking} ranking
 */
function rankingNote(key, { outliers, totals }) {
  const values = key === "host" ? "hosts" : `values of ${shownName(key)}`;
  if (totals.length < MIN_RANKED) return `A ranking needs ${MIN_RANKED} ${values} with samples`;
  const count = outliers.length;
  return `${count || "None"} of ${grouped(totals.length)} ${values} stand${count > 1 ? "" : "s"} out`;
}

export class HostsPanel {
  memo = new Memo();
  /** @type {Answer<Ranking>} */
  answer = new Answer();

  /** @param {(change: Partial<import("../state/state.js").State>) => void} change */
  constructor(change) {
    byId("ranking").addEventListener("click", ({ target }) => {
      const line = target instanceof Element && target.closest("button");
      if (!line) return;
      const { label: versus, function: selected } = line.dataset;
      if (line.ariaPressed === "true") change({ versus: "" });
      else change({ versus, second: null, chart: false, zoom: "", ...(selected && { selected }) });
    });
    const choice = byId("hosts-label", HTMLSelectElement);
    choice.addEventListener("change", () => change({ hostsBy: choice.value, versus: "" }));
  }

  /**
   * @param {import("../data/model.js").View} view
   * @param {import("../data/feed.js").EmbeddedFeed} feed
   */
  show(view, feed) {
    const { state, profile, column, unit } = view;
    const keys = profile.peerLabels;
    const key = keys.includes(state.hostsBy) ? state.hostsBy : keys[0];
    const labels = state.labels.filter((label) => !label.startsWith(`${key}=`));
    const served = feed instanceof ServedFeed;
    if (served) this.answer.follow(feed, "ranking", key, shownQuery(view, labels));
    const ranking = served ? this.answer.value : profile.rankings[column][keys.indexOf(key)];
    const choice = byId("hosts-label", HTMLSelectElement);
    this.memo.get("keys", [keys], () =>
      choice.replaceChildren(...keys.map((value) => element("option", { value }, shownName(value)))),
    );
    choice.value = key;
    choice.hidden = keys.length < 2;
    setText("hosts-name", ranking ? rankingNote(key, ranking) : this.answer.fault || "Loading…");
    const note = served ? "" : unfilteredNote(view, labels);
    setText("hosts-note", (byId("hosts-note").title = note || "Click one to compare it with the rest"));
    const lines = this.memo.get("lines", [ranking, unit], () => {
      const totals = new Map(ranking?.totals);
      const found = new Map(ranking?.outliers.map((outlier) => [outlier.value, outlier]));
      const made = [...new Set([...found.keys(), ...totals.keys()])]
        .slice(0, MAX_HOST_LINES)
        .map((value) =>
          hostLine(`${key}=${value}`, quantity(totals.get(value) ?? 0, unit), found.get(value)),
        );
      const focused = document.activeElement?.getAttribute("data-label");
      byId("ranking").replaceChildren(...made);
      if (totals.size > made.length) {
        byId("ranking").append(element("p", {}, `and ${grouped(totals.size - made.length)} more`));
      }
      made.find((line) => line.dataset.label === focused)?.focus();
      return made;
    });
    for (const line of lines) line.ariaPressed = String(line.dataset.label === state.versus);
  }
}
