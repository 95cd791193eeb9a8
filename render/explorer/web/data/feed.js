// Where the data comes from: the page itself, or the API of `flamefold serve`.
import { decodeProfile } from "./decode.js";

/**
 * @typedef {import("./stacks.js").TimeRange} TimeRange
 * @typedef {import("../views/timeline.js").Grid} Grid
 *
 * @typedef {object} Chunks
 * @property {number} start
 * @property {number} end
 * @property {number} recent Where the range starts that the page opens on.
 * @property {number} count
 * @property {number} read
 * @property {number} unreadable
 * @property {{from: number, to: number, error: string}[]} faults The newest of the unreadable.
 * @property {string[]} labels Of all chunks, as KEY=VALUE.
 * @property {{version: number, from: number, to: number}[]} changes Where chunks came or went.
 * @property {number} changesSince The version after which `changes` is complete.
 *
 * @typedef {object} Status The answer of /api/status. Times are nanoseconds after `origin`.
 * @property {string} started Differs once the server has been restarted.
 * @property {number} version Grows when the data changes.
 * @property {string} origin
 * @property {string} error
 * @property {number} [skipped] Files that cannot be read.
 * @property {Chunks} [chunks]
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

/**
 * Differs whenever the server's data may.
 * @param {Status | null} status
 */
function stampOf(status) {
  return `${status?.started} ${status?.version}`;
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
    if (!status || !then || !now) return true;
    const changed =
      status.started !== this.status?.started ||
      status.version < now.changesSince ||
      now.changes.some(
        (change) => change.version > status.version && change.from < to && change.to >= from,
      );
    const [first, last] = [Math.max(from, now.start), Math.min(to, now.end)];
    return !changed && ranges.some((range) => range[0] <= first && last <= range[1]);
  }

  /**
   * Fetches what is missing or out of date, one request at a time.
   * @param {TimeRange[]} ranges
   */
  require(ranges) {
    const current = this.status?.chunks
      ? this.loaded.status?.chunks && ranges.every((range) => this.holds(range))
      : stampOf(this.loaded.status) === stampOf(this.status);
    this.wanted = this.status?.chunks ? ranges : [];
    const attempt = JSON.stringify([this.wanted, stampOf(this.status)]);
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
   * @param {string} [host] As a label.
   */
  cells({ start, cell, rows, columns }, event, host) {
    const { overview } = this;
    const only = new URLSearchParams({ event, ...(host && { label: host }) });
    const grid = `start=${start}&step=${cell}&cells=${rows * columns}&${only}`;
    const key = `${grid} ${stampOf(this.status)} ${this.status?.chunks?.read}`;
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
