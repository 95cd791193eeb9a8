// The modules that the SVG and the explorer share, and their bundler. None of this needs a browser.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { LabelFitter } from "../../render/shared/labels.js";
import { percent } from "../../render/shared/percent.js";
import { compilePattern } from "../../render/shared/search.js";
import { flamefold, root, scratch } from "./support.js";

test("percentages read as those that the C code writes", () => {
  const ties = [5, 50, 500, 5000, 15000, 145000, 1005000, 8345000];
  const weights = [...ties, 1, 7, 49, 333, 4999, 5001, 125000, 3333333, 9995000, 12345678];
  const whole = 1e8;
  weights.push(whole - weights.reduce((sum, weight) => sum + weight));
  const folded = weights.map((weight, i) => `f${i} ${weight}\n`).join("");
  const svg = flamefold(["render", "--minwidth", "0"], folded);
  const written = (name) => new RegExp(`<title>${name} \\(.*?, ([\\d.]+%)\\)`).exec(svg)[1];
  weights.forEach((weight, i) => assert.equal(percent(weight, whole), written(`f${i}`)));
  assert.equal(percent(whole, whole), written("all"));
  assert.deepEqual(
    ties.map((weight) => percent(weight, whole)),
    ["0.00001%", "0.0001%", "0.001%", "0.01%", "0.02%", "0.15%", "1.01%", "8.35%"],
  );
});

test("a label loses qualifiers first, and then its end", () => {
  const fitter = new LabelFitter((text) => text.length);
  const labels = [20, 12, 6, 3, 2].map((room) => fitter.fit("app::parse_all", room));
  assert.deepEqual(labels, ["app::parse_all", "parse_all", "parse…", "pa…", ""]);
});

test("a search ignores case when asked, or after (?i)", () => {
  assert.equal(compilePattern("lex").test("Lex"), false);
  assert.equal(compilePattern("lex", true).test("Lex"), true);
  assert.equal(compilePattern("(?i)lex").test("Lex"), true);
});

test("the name of an unnamed function is no class of characters", () => {
  const names = ["[ld-linux.so+0x1f0]", "[ld-linux.so+0x2f0]", "main"];
  const pattern = compilePattern(names[0]);
  assert.deepEqual(names.filter((name) => pattern.test(name)), [names[0]]);
});

function bundle(files) {
  const directory = scratch();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, name)), { recursive: true });
    writeFileSync(join(directory, name), text);
  }
  const args = ["-f", join(root, "mk/bundle.awk"), "app/main.js"];
  return spawnSync("awk", args, { cwd: directory, encoding: "utf8" });
}

test("a bundle has each import before its user, without comments", () => {
  const { stdout } = bundle({
    "app/main.js": '// Starts.\nimport {\n  a,\n} from "../lib/a.js";\n/** @type {T} */ (a).go();\n',
    "lib/a.js": "/**\n * One.\n */\nexport const a = 1;\n",
  });
  assert.equal(stdout, "const a = 1;\n/** @type {T} */ (a).go();\n");
});

test("the bundler refuses a name declared twice, and a missing module", () => {
  const main = { "app/main.js": 'import { a } from "./a.js";\nfunction twice() {}\n' };
  const clash = bundle({ ...main, "app/a.js": "function twice() {}\n" });
  assert.equal(clash.status, 1);
  assert.match(clash.stderr, /twice is also declared in app\/a\.js/);
  assert.match(bundle(main).stderr, /app\/a\.js: cannot be read/);
});
