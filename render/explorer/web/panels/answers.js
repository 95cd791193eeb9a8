// What a panel asks a server, about the samples that the page shows.

/** @typedef {import("../data/model.js").View} View */

/**
 * The page's filters as parameters. Of two ranges, it takes the after side.
 * @param {View} view
 * @param {string[]} labels
 */
export function shownQuery({ state, profile, column }, labels) {
  const query = new URLSearchParams();
  const range = state.second ?? state.range;
  if (range) query.set("range", `${Math.floor(range[0])}~${Math.ceil(range[1])}`);
  if (column !== profile.primary) query.set("event", state.event);
  for (const label of labels) query.append("label", label);
  for (const name of /** @type {const} */ (["include", "exclude", "focus", "hide"])) {
    for (const pattern of state[name]) query.append(name, pattern);
  }
  if (state.foldRecursion) query.set("fold-recursion", "");
  return query;
}

/**
 * The caveat for figures that were worked out as the page was written; "" if none is due.
 * @param {View} view
 * @param {string[]} labels
 */
export function unfilteredNote(view, labels) {
  const query = shownQuery(view, labels);
  query.delete("event");
  return query.size ? "Of the whole profile: the page's filters and range do not apply here" : "";
}

/**
 * The latest answer to a question that keeps changing, with one request under way at a time.
 * @template Value
 */
export class Answer {
  /** @type {Value | null} */
  value = null;
  fault = "";
  pending = false;
  /** @type {{subject: string, path: string, profile: unknown}} */
  asked = { subject: "", path: "", profile: null };

  /**
   * @param {import("../data/feed.js").ServedFeed} feed
   * @param {string} name Of the request.
   * @param {string} subject An answer about another subject is never shown meanwhile.
   * @param {URLSearchParams} query
   */
  follow(feed, name, subject, query) {
    const path = `${name}?of=${encodeURIComponent(subject)}&${query}`;
    const { asked } = this;
    if (subject !== asked.subject) this.value = null;
    if (this.pending || (path === asked.path && feed.profile === asked.profile && (this.value || this.fault))) return;
    this.asked = { subject, path, profile: feed.profile };
    this.pending = true;
    feed
      .request(path)
      .then((response) => response.json())
      .then(
        (value) => Object.assign(this, { value, fault: "" }),
        (error) => Object.assign(this, { value: null, fault: error.message }),
      )
      .finally(() => {
        this.pending = false;
        feed.onChange();
      });
  }
}
