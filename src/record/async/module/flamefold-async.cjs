// Loaded into each JavaScript thread by `flamefold record --async`. It notes which stack arranged
// each callback, and when that callback runs. src/runtime/node/journal.h describes what it writes.
//
// Capturing a stack takes tens of microseconds, so it is done once for each distinct stack. The
// addon tells them apart by a hash of their return addresses, and remembers where each leads.
"use strict";

const MAX_FRAMES = 48;
// A chain that grows longer keeps its oldest and its newest stacks.
const OLDEST_STACKS = 3;
const NEWEST_STACKS = 7;
const MAX_FINGERPRINTS = 1 << 16;
const LEFT_OUT = 0;
const NO_CHAIN = 0;
const RECENT = 1024;
const CALLBACKS_BETWEEN_CHECKS = 1 << 14;

/**
 * @typedef {object} Addon
 * @property {() => number | undefined} recall
 * @property {() => number} lastPrint
 * @property {(chain: number) => void} remember
 * @property {(chain: number) => void} enter
 * @property {(text: string) => number} publish
 *
 * @typedef {object} CallSite
 * @property {() => string | null} getFunctionName
 * @property {() => string | null | undefined} getFileName
 * @property {() => number | null} getEnclosingLineNumber
 * @property {() => boolean} isAsync
 */

/**
 * Returns a function that gives the current stack, innermost first. It has an Error of its own,
 * since the program may have set or frozen the global one's limit and formatter.
 * @returns {() => CallSite[]}
 */
function makeCapture() {
  const source = `
    Error.stackTraceLimit = ${MAX_FRAMES};
    Error.prepareStackTrace = (_, sites) => sites;
    () => new Error().stack`;
  return require("vm").runInNewContext(source, {}, { filename: __filename });
}

/**
 * The text of a stack: from the program's outermost function to its innermost, and the function of
 * Node's that this one called. Empty if it is all Node's own.
 * @param {CallSite[]} sites
 */
function describe(sites) {
  const frames = sites.filter((site) => {
    const script = site.getFileName();
    const isHook = script === __filename || /^node:internal\/\w+_hooks$/.test(script ?? "");
    return !isHook && !site.isAsync() && site.getEnclosingLineNumber() !== null;
  });
  const isOwn = frames.map((site) => !site.getFileName()?.startsWith("node:"));
  if (!isOwn.includes(true)) return "";
  const isCut = sites.length >= MAX_FRAMES && !sites[sites.length - 1].isAsync();
  const texts = frames
    .slice(Math.max(isOwn.indexOf(true) - 1, 0), isOwn.lastIndexOf(true) + 1)
    .map((site) => [site.getFunctionName(), site.getFileName(), site.getEnclosingLineNumber()])
    .map((parts) => parts.map((part) => `${part ?? ""}`.replaceAll("\0", " ") + "\0").join(""));
  return (isCut ? "\0\0\0" : "") + texts.reverse().join("");
}

/**
 * Removes the last turn of a loop, if the turn before it was the same, and bounds the length.
 * @param {number[]} stacks
 */
function shorten(stacks) {
  const end = stacks.length;
  for (let turn = 1; 2 * turn <= end; turn++)
    if (stacks.slice(-turn).every((stack, i) => stack === stacks[end - 2 * turn + i]))
      return stacks.slice(0, -turn);
  if (end <= OLDEST_STACKS + 1 + NEWEST_STACKS) return stacks;
  return [...stacks.slice(0, OLDEST_STACKS), LEFT_OUT, ...stacks.slice(-NEWEST_STACKS)];
}

/**
 * A chain is the stacks that led to a callback, oldest first, and is known by its id in the journal.
 * Returns a function that adds the stack which `recall` did not know to a chain.
 * @param {Addon} addon
 * @returns {(chain: number) => number}
 */
function makeExtender({ lastPrint, remember, publish }) {
  const capture = makeCapture();
  /** @type {Map<number, number>} */
  const stackOfFingerprint = new Map();
  /** @type {Map<string, number>} */
  const stackOfText = new Map([["", 0]]);
  /** @type {Map<string, number>} */
  const chainOfText = new Map();
  /** @type {Map<number, number[]>} */
  const stacksOfChain = new Map();
  const leftOut = chainOf([LEFT_OUT]) ?? NO_CHAIN;

  /** @param {number[]} stacks Gives undefined once the journal is full. */
  function chainOf(stacks) {
    const text = stacks.join(" ");
    const id = chainOfText.get(text) ?? publish(text);
    if (!id) return undefined;
    chainOfText.set(text, id);
    stacksOfChain.set(id, stacks);
    return id;
  }

  /**
   * 0 for a stack that is all Node's, and -1 once the journal is full.
   * @param {number} print
   */
  function learnStack(print) {
    const text = describe(capture());
    const stack = stackOfText.get(text) ?? (publish(text) || -1);
    if (stack > 0) stackOfText.set(text, stack);
    if (stackOfFingerprint.size >= MAX_FINGERPRINTS) stackOfFingerprint.clear();
    if (print) stackOfFingerprint.set(print, stack);
    return stack;
  }

  /** @param {number} chain */
  function extend(chain) {
    const print = lastPrint();
    const stack = stackOfFingerprint.get(print) ?? learnStack(print);
    if (stack <= 0) return stack ? leftOut : chain;
    return chainOf(shorten([...(stacksOfChain.get(chain) ?? []), stack])) ?? leftOut;
  }

  return (chain) => {
    const longer = extend(chain);
    remember(longer);
    return longer;
  };
}

/** @param {number} pid */
function isRunning(pid) {
  return require("fs").existsSync(`/proc/${pid}`);
}

/** @param {number} recorder Its process id. */
function start(recorder) {
  const { createHook, executionAsyncId, executionAsyncResource } = require("async_hooks");
  const loaded = { exports: /** @type {Addon} */ ({}) };
  process.dlopen(loaded, `${__dirname}/async.so`);
  const { enter, recall } = loaded.exports;
  const extend = makeExtender(loaded.exports);
  const CHAIN = Symbol("flamefold");
  /** @type {number[]} */
  const interrupted = [];
  // Most callbacks run soon, and are found by their id, which is quicker than through the resource.
  const recentIds = new Float64Array(RECENT);
  const recentChains = new Int32Array(RECENT);
  let current = NO_CHAIN;
  let callbacks = 0;

  /** @param {number} chain */
  function switchTo(chain) {
    if (chain !== current) enter(chain);
    current = chain;
  }

  const hook = createHook({
    /**
     * @param {number} id
     * @param {string} type
     * @param {number} trigger
     * @param {Record<symbol, number>} resource
     */
    init(id, type, trigger, resource) {
      // Only a promise that `then` or `await` made has a callback, and its trigger is a promise.
      const hasCallback = type !== "PROMISE" || trigger !== executionAsyncId();
      try {
        const slot = id & (RECENT - 1);
        const chain = hasCallback ? (recall() ?? extend(current)) : current;
        resource[CHAIN] = recentChains[slot] = chain;
        recentIds[slot] = id;
      } catch {
        // The stack is nearly full. An exception from a hook would end the process.
      }
    },
    /** @param {number} id */
    before(id) {
      const slot = id & (RECENT - 1);
      // An old resource, such as a connection, is likely to run again soon.
      if (recentIds[slot] !== id) {
        recentChains[slot] = executionAsyncResource()[CHAIN] ?? NO_CHAIN;
        recentIds[slot] = id;
      }
      interrupted.push(current);
      switchTo(recentChains[slot]);
    },
    after() {
      switchTo(interrupted.pop() ?? NO_CHAIN);
      if (++callbacks % CALLBACKS_BETWEEN_CHECKS === 0 && !isRunning(recorder)) hook.disable();
    },
  }).enable();
}

try {
  const recorder = Number(process.env.FLAMEFOLD_ASYNC);
  if (isRunning(recorder)) start(recorder);
} catch (error) {
  process.stderr.write(`flamefold: warning: --async has no effect on this Node: ${error}\n`);
}
