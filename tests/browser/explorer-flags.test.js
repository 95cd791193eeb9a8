// The flags at the bottom of the page give its numbers, from the file that it was made of.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { compilePattern, patternError } from "../../render/shared/search.js";
import { lines, number, open, pageOf, random, recording, save } from "./explorer.js";
import { flamefold, inFirefox, skip } from "./support.js";

const input = recording();
const top = (...flags) => JSON.parse(flamefold(["top", input, "--to", "json", ...flags])).functions;
const figures = (table) => table.map(([name, ...costs]) => [name, ...costs.map(number)]).sort();

async function assertFlagsGiveTheNumbers(page, story) {
  const flags = await page.allFlags();
  const message = `${story}\nflags: ${flags.join(" ")}`;
  await page.page.focus("#flame");
  const folded = await page.folded();
  assert.deepEqual(folded, lines(flamefold(["fold", input, ...flags])), message);
  const expected = top(...flags).map(({ name, self, total }) => [name, self, total]);
  assert.deepEqual(figures(await page.table("#lines")), expected.sort(), message);
  return folded.length;
}

const PATTERNS = {
  include: ["^main$", "walk|lex|deflate", "alloc", "[[:lower:]]{6}", "(?i)RENDER|PARSE"],
  exclude: ["lex", "^log$", "\\Asys_", "paint"],
  focus: ["^(parse|render|run)$", "walk", "main"],
  hide: ["visit", "^main$", "walk", "alloc|format"],
};

const WRITTEN_WITH = [
  [],
  ["--event", "cpu-clock", "--weight", "samples", "--since", "1.5s", "--until", "7s", "-I", "main"],
  ["--since", "-5s", "--reverse", "--focus", "main|run", "--fold-recursion", "-X", "paint"],
  ["--hide", "parse", "--replace", "alloc=lex", "--label", "tid=11", "--label", "tid=12", "--tid"],
  ["--min-percent", "6", "--fixed-strings", "-X", "(", "--group-by", "thread"],
  ["--reverse", "--max-depth", "3"],
];

// Returns a function that makes one random move, and says what it was.
function movesOn(page, next) {
  const pick = (choices) => choices[Math.floor(next() * choices.length)];
  const key = (name) => async () => (await page.press(name), `key ${name}`);
  const filter = async () => {
    const kind = pick(Object.keys(PATTERNS));
    const pattern = pick(PATTERNS[kind]);
    await page.filter(kind, pattern);
    return `${kind} ${pattern}`;
  };
  const range = async () => {
    const from = pick([0, next() * 0.6]);
    await page.drag(from, pick([0.999, from + 0.05 + next() * 0.3]));
    return `range from ${from}`;
  };
  const picker = async () => {
    const lists = await page.page.$$eval("#pickers select", (all) =>
      all.map(({ name, options }) => [name, [...options].map(({ value }) => value)]),
    );
    if (!lists.length) return "no list";
    const [name, values] = pick(lists);
    const value = pick(values);
    await page.page.selectOption(`select[name=${name}]`, value);
    return `${name} '${value}'`;
  };
  const remove = async () => {
    const count = await page.page.locator("#flags button").count();
    if (count) await page.click(`#flags button >> nth=${Math.floor(next() * count)}`);
    return "remove a flag";
  };
  const back = async () => {
    // The step at which the page opened has no state.
    if (!(await page.page.evaluate(() => history.state))) return "no way back";
    await page.travel(-1);
    if (next() < 0.7) return "back";
    await page.travel(1);
    return "back, forward";
  };
  const moves = [filter, filter, filter, range, range, picker, picker, remove, back, back];
  return () => pick([...moves, key("u"), key("u"), key("r"), key("l")])();
}

describe("the flags", { skip }, () => {
  // FF_SEED and FF_STEPS give other and longer walks.
  const seed = Number(process.env.FF_SEED ?? 1);
  const steps = Number(process.env.FF_STEPS ?? (inFirefox ? 6 : 16));
  for (const [index, given] of WRITTEN_WITH.entries()) {
    test(`give the numbers after each step of a random walk from: ${given.join(" ")}`, async (t) => {
      const page = await open(t, pageOf("render", input, ...given));
      const move = movesOn(page, random(1234567 * (index + 1) + 7919 * seed));
      const story = [`seed ${seed}`];
      let filled = 0;
      for (let step = 0; step <= steps; step++) {
        filled += Math.sign(await assertFlagsGiveTheNumbers(page, story.join(", ")));
        story.push(await move());
      }
      assert.ok(filled > steps / 4, `most steps left no samples: ${story}`);
    });
  }

  test("name what the page was written with, and count time from the file's start", async (t) => {
    const page = await open(t, `${pageOf("render", input, "--event", "cpu", "--since", "2s", "-I", "main")}#range=1~2`);
    await page.filter("exclude", "lex");
    assert.equal((await page.allFlags()).join(" "), "--event cpu -I main --since 3s --until 4s -X lex");
    await page.filter("include", "walk");
    assert.match((await page.allFlags()).join(" "), /-I main .*--then include=walk --then exclude=lex$/);
  });

  test("a page written with --reverse opens leaf first, with callers as callers", async (t) => {
    const page = await open(t, `${pageOf("render", input, "--reverse")}#selected=parse`);
    assert.equal(await page.text("[data-set*=reverse][aria-pressed=true]"), "Leaf first");
    assert.deepEqual((await page.table("#callers")).map(([name]) => name), ["main"]);
    assert.deepEqual(top("--reverse"), top());
    await page.press("l");
    assert.deepEqual(await page.allFlags(), []);
  });

  test("--min-percent prunes each event by its own weights", async (t) => {
    const sample = (event, name) => `app 1 1.0: 1 ${event}:\n\t1 ${name} (/app)\n\n`;
    const file = save("events.txt", sample("cycles", "hot").repeat(9) + sample("page-faults", "cold"));
    const page = await open(t, `${pageOf("render", file, "--min-percent", "20")}#event=page-faults`);
    assert.deepEqual(await page.folded(), ["app;cold 1"]);
  });

  test("the page reads the command line's patterns, and says which it cannot", async (t) => {
    const page = await open(t, pageOf("render", save("case.folded", "Upper 1\nlower 3\n")));
    for (const pattern of ["[[:upper:]]", "\\p{Lu}", "\\AU"]) {
      await page.search(pattern);
      assert.equal(await page.text("#matched"), "25.00%", pattern);
    }
    await page.search("(?>U)");
    assert.equal(await page.text("#matched"), "unsupported");
    await page.filter("include", "U++");
    assert.match(await page.text("#toast"), /only on the command line/);
    assert.deepEqual(await page.flags(), []);
  });
});

test("a pattern finds the names that it finds on the command line, or is refused", () => {
  const names = ["Main", "main", "a.b", "a+b", "a]b", "a-b", "x{2}", "xx", "f(int)", "a b", "café", "Ωmega", "n42", "a\\b", "A"];
  const input = names.map((name) => `${name} 1\n`).join("");
  const agreed = String.raw`[[:upper:]] ^[[:alpha:][:digit:]]+$ [^[:punct:]]{4} [[:space:]] \p{Lu} \P{L} \pN \p{^Ll}
    \Am n\z n\Z \Qa+b\E \Q( []] [^]a-z] a]b [\w.-]{3} x{2} x\{2} x{ 2} ^.{5}$ ^caf.$ é$ ^Ω.{4}$ Ω|\p{Greek}
    (?i)MAIN ^(?i)mAiN \h a\sb ^\S+$ [\S]{4} \x41 \x{41} (?P<c>x)\k<c> (x)\1 \-\b \\ (?#why)xx (?<=a)i a(?!i) a\Ki
    ^\N\N$ x+?x \_|\:|\. [a\]]{2} [+-.]`.split(/\s+/);
  for (const pattern of agreed) {
    const found = lines(flamefold(["fold", "-q", "-I", pattern], input));
    const regex = compilePattern(pattern);
    assert.deepEqual(names.filter((name) => regex.test(name)).map((name) => `${name} 1`).sort(), found, pattern);
  }
  for (const pattern of String.raw`a++ (?>a) (?x)a a(?i)b \R \X (*UTF)a (?|a) (?1) [[:^alpha:]]`.split(" "))
    assert.match(patternError(pattern), /only on the command line/, pattern);
  for (const pattern of ["(", "[a", "[]", "a\\", "[:upper:]", "[\\w-.]"]) assert.match(patternError(pattern), /^Bad/, pattern);
});
