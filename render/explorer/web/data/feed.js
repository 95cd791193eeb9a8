// Where the data comes from: the page itself, or the API of `flamefold serve`.
import { decodeProfile } from "./decode.js";

/**
 * @typedef {import("./stacks.js").TimeRange} TimeRange
 * @typedef {import("../views/timeline.js").Grid} Grid
 *
 * @typedef {object} Status The answer of /api/status. Times are nanoseconds after `origin`.
 * @property {number} version Grows when the data changes.
 * @property {string} origin
 * @property {string} error
 * @property {{start: number, end: number, recent: number, count: number, read: number}} [chunks]
 * @property {{pid: number, running: boolean, event: string, events: string[]}} [recorder]
 */

const POLL_MILLISECONDS = 1000;

/** @param {string} text */
function bytesOfBase64(text) {
  const native = /** @type {{fromBase64?: (text: string) => Uint8Array<ArrayBuffer>}} */ (
    Uint8Array
  );
  if (native.fromBase64) return native.fromBase64(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

export class EmbeddedFeed {
  /** @type {import("./decode.js").Profile | null} */
  profile = null;
  /** @type {Status | null} */
  status = null;
  busy = false;
  fault = "";
  onChange = () => {};

  /** @param {string} text */
  async open(text) {
    this.profile = await decodeProfile(bytesOfBase64(text));
  }
}

/** A directory of chunks is fetched a range at a time; anything else, whole. */
export class ServedFeed extends EmbeddedFeed {
  token = new URLSearchParams(location.search).get("token");
  /** @type {TimeRange[]} */
  wanted = [];
  /** What `profile` holds: its ranges, and the status at the time. */
  loaded = { ranges: /** @type {TimeRange[]} */ ([]), status: /** @type {Status | null} */ (null) };
  failed = "";
  overview = { key: "", grid: "", cells: new Float64Array(0), pending: false };

  /**
   * @param {string} path
   * @param {string} [method]
   */
  async request(path, method) {
    const headers = this.token ? { Authorization: `Bearer ${this.token}` } : undefined;
    const response = await fetch(`api/${path}`, { method, headers }).catch(() => {
      throw new Error("The server does not answer");
    });
    if (!response.ok) throw new Error((await response.text()).trim());
    return response;
  }

  /** @param {() => Promise<void>} work */
  async attempt(work) {
    try {
      await work();
    } catch (error) {
      this.fault = error instanceof Error ? error.message : String(error);
    }
    this.onChange();
  }

  async open() {
    this.status = await (await this.request("status")).json();
    const { chunks } = /** @type {Status} */ (this.status);
    if (chunks) this.wanted = [[chunks.recent, chunks.end]];
    await this.load();
    const poll = async () => {
      if (!document.hidden) await this.refresh("status");
      setTimeout(poll, POLL_MILLISECONDS);
    };
    setTimeout(poll, POLL_MILLISECONDS);
  }

  /**
   * @param {string} path Of a request that answers with the status.
   * @param {string} [method]
   */
  async refresh(path, method) {
    try {
      const status = await (await this.request(path, method)).json();
      const fault = this.failed ? this.fault : "";
      if (JSON.stringify(status) === JSON.stringify(this.status) && fault === this.fault) return;
      this.status = status;
      this.fault = fault;
    } catch (error) {
      if (method) throw error;
      this.fault = /** @type {Error} */ (error).message;
    }
    this.onChange();
  }

  async load() {
    const { status, wanted: ranges } = this;
    const query = ranges.map(([from, to]) => `range=${Math.floor(from)}~${Math.ceil(to)}`);
    const bytes = await (await this.request(`data?${query.join("&")}`)).arrayBuffer();
    const origin = status?.origin ? BigInt(status.origin) : undefined;
    this.profile = await decodeProfile(new Uint8Array(bytes), origin);
    this.loaded = { ranges, status };
    this.failed = this.fault = "";
  }

  /** @param {TimeRange} range */
  holds([from, to]) {
    const { ranges, status } = this.loaded;
    const [then, now] = [status?.chunks, this.status?.chunks];
    if (!then || !now) return true;
    const grew = status?.version !== this.status?.version && to > then.end;
    const [first, last] = [Math.max(from, now.start), Math.min(to, now.end)];
    return !grew && ranges.some((range) => range[0] <= first && last <= range[1]);
  }

  /**
   * Fetches what is missing or out of date, one request at a time.
   * @param {TimeRange[]} ranges
   */
  require(ranges) {
    const current = this.status?.chunks
      ? this.loaded.status?.chunks && ranges.every((range) => this.holds(range))
      : this.loaded.status?.version === this.status?.version;
    this.wanted = this.status?.chunks ? ranges : [];
    const attempt = JSON.stringify([this.wanted, this.status?.version]);
    if (current || this.busy || attempt === this.failed) return;
    this.busy = true;
    this.attempt(async () => {
      this.failed = attempt;
      await this.load().finally(() => (this.busy = false));
    });
  }

  /**
   * The server's weights for the cells of a grid; zeros until they arrive.
   * @param {Grid} grid
   * @param {string} event
   */
  cells({ start, cell, rows, columns }, event) {
    const { overview } = this;
    const grid = `start=${start}&step=${cell}&cells=${rows * columns}&event=${encodeURIComponent(event)}`;
    const key = `${grid} ${this.status?.version} ${this.status?.chunks?.read}`;
    if (key !== overview.key && !overview.pending) {
      Object.assign(overview, { key, pending: true });
      this.attempt(async () => {
        const response = await this.request(`heatmap?${grid}`).finally(
          () => (overview.pending = false),
        );
        Object.assign(overview, {
          grid,
          cells: Float64Array.from((await response.json()).weights),
        });
      });
    }
    return overview.grid === grid ? overview.cells : new Float64Array(rows * columns);
  }
}
