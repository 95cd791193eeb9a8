import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { boxesOf, lines, number, open, pageOf, recording, save, weight } from "./explorer.js";
import { flamefold, inFirefox, skip } from "./support.js";

const input = [recording(), "--weight", "samples"];
const url = pageOf("render", ...input);
const fold = (...flags) => flamefold(["fold", ...input, ...flags]);
const top = (...flags) =>
  JSON.parse(flamefold(["top", ...input, "--to", "json", ...flags])).functions;
const middle = (box) => box.start + box.width / 2;
const boxNamed = (name, ...flags) =>
  boxesOf(flamefold(["render", ...input, ...flags])).find(({ title }) =>
    title.startsWith(`${name} (`),
  );

async function assertFlagsGiveTheView(page) {
  assert.deepEqual(await page.folded(), lines(fold(...(await page.flags()))));
}

describe("the flame graph", { skip }, () => {
  test("states its source, total and unit, and makes no request", async (t) => {
    const page = await open(t, url, {});
    assert.match(await page.text("#summary"), /app\.txt.*cpu-clock.*2,400 samples/);
    assert.deepEqual(await page.folded(), lines(fold()));
    assert.deepEqual(
      page.requests.filter((request) => !request.startsWith("data:") && request !== url),
      [],
    );
    const blocked = await page.page.evaluate(
      () =>
        new Promise((resolve) => {
          addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
          fetch("data:,x").catch(() => {});
        }),
    );
    assert.equal(blocked, "connect-src");
    await page.page.close();
    page.errors = [];
  });

  const pictures = [
    { flags: [], keys: [] },
    { flags: ["--theme", "dark", "--inverted", "--sort", "weight"], keys: ["d", "o", "s"] },
    { flags: ["--reverse"], keys: ["l"] },
  ];
  for (const { flags, keys } of pictures) {
    test(`has the boxes, weights and colours of render ${flags.join(" ")}`, async (t) => {
      const page = await open(t, url, keys.includes("l") ? { deviceScaleFactor: 1.5 } : undefined);
      await page.press(...keys);
      const inverted = flags.includes("--inverted");
      const boxes = boxesOf(flamefold(["render", ...input, ...flags])).filter(
        ({ width }) => width > 0.06,
      );
      assert.ok(boxes.length > 10);
      for (const box of boxes) {
        const card = await page.hover(box.depth, middle(box), inverted);
        assert.ok(
          box.title.startsWith(`${card.name} (${card.Total[0]}`),
          `${box.title} is not ${card.name}`,
        );
        const [x, y] = await page.place(box.depth, box.start + box.width, inverted);
        assert.deepEqual(await page.colors("#boxes", [x - 4, y]), [box.fill]);
      }
    });
  }

  test("has a canvas pixel for each device pixel", async (t) => {
    const { page } = await open(t, url, { deviceScaleFactor: 2 });
    const ratio = await page.$eval(
      "#boxes",
      (canvas) => canvas.width / canvas.getBoundingClientRect().width,
    );
    assert.equal(ratio, 2);
  });

  test("reveals on zooming a frame that the SVG leaves out", async (t) => {
    const file = save(
      "narrow.folded",
      "big 1000000\nsmall;a 9000\nsmall;b;c 50\nsmall;b;needle 50\n",
    );
    assert.doesNotMatch(flamefold(["render", file]), /needle/);
    const page = await open(t, pageOf("render", file));
    await page.zoom(1, 0.995);
    await page.zoom(2, 0.995);
    assert.equal((await page.hover(3, 0.75)).name, "needle");
    assert.deepEqual(await page.folded(), ["small;b;c 50", "small;b;needle 50"]);
  });

  test("keeps the view in the URL, through back, forward and a reload", async (t) => {
    const page = await open(t, url);
    const parse = boxNamed("parse");
    await page.zoom(parse.depth, middle(parse));
    await page.filter("exclude", "lex");
    const view = lines(fold("-I", "^parse$", "-X", "lex"));
    assert.deepEqual(await page.folded(), view);
    await page.travel(-1);
    assert.deepEqual(await page.folded(), lines(fold("-I", "^parse$")));
    await page.travel(-1);
    assert.deepEqual(await page.folded(), lines(fold()));
    await page.travel(1);
    await page.travel(1);
    await page.page.reload();
    await page.idle();
    assert.deepEqual(await page.folded(), view);
  });

  test("follows the options of pictures", async (t) => {
    const flags = ["--title", "Nightly", "--theme", "dark", "--inverted", "--color-by", "name"];
    const page = await open(t, pageOf("render", ...input, ...flags));
    assert.equal(await page.text("#title"), "Nightly");
    const run = boxNamed("run", ...flags);
    assert.deepEqual(await page.colors("#boxes", await page.place(run.depth, middle(run), true)), [
      run.fill,
    ]);
  });

  const noEmulation = inFirefox && "Firefox ESR cannot emulate a colour scheme";
  test("follows the system's theme", { skip: noEmulation }, async (t) => {
    const page = await open(t, url, { colorScheme: "dark" });
    const background = () =>
      page.page.$eval("body", (body) => getComputedStyle(body).backgroundColor);
    assert.equal(await background(), "rgb(20, 22, 27)");
    await page.page.emulateMedia({ colorScheme: "light" });
    await page.page.waitForSelector("[data-theme=light]");
    assert.equal(await background(), "rgb(255, 255, 255)");
  });

  test("fits a narrow window", async (t) => {
    const page = await open(t, `${url}#table=1&range=1~2&hide=walk`, {
      viewport: { width: 380, height: 760 },
    });
    for (const selector of [
      "#search",
      "#save",
      "#heatmap",
      "#boxes",
      "#functions",
      "#pattern",
      "#copy-flags",
    ]) {
      const { x, y, width, height } = await page.bounds(selector);
      assert.ok(
        x >= 0 && x + width <= 380 && y + height <= 760 && width > 20 && height > 20,
        selector,
      );
    }
  });

  test("saves every row as a PNG", async (t) => {
    const deep = Array.from({ length: 120 }, (_, i) => `f${i}`).join(";");
    const page = await open(t, pageOf("render", save("deep.folded", `${deep} 1\n`)));
    const png = await page.download("p");
    assert.equal(png.toString("latin1", 1, 4), "PNG");
    assert.ok(png.readUInt32BE(20) > 2 * 121 * 19);
  });

  test("shows a stack 100,000 frames deep", async (t) => {
    const page = await open(
      t,
      pageOf("render", save("abyss.folded", `${"f;g;".repeat(50000)}end 3\n`)),
    );
    await page.search("^end$");
    await page.press("Enter");
    assert.equal(await page.text("#matched"), "1 of 1 · 100%");
  });

  test("keeps names as text", async (t) => {
    const names = [
      "</script><script>throw 1</script>",
      "<img src=x onerror=throw(2)>",
      "<!-- \"a\" & 'b'",
      "関数",
    ];
    const file = save("names.folded", names.map((name) => `${name} 1\n`).join(""));
    const page = await open(t, pageOf("render", file, "--title", "</title><b>x"));
    assert.deepEqual(
      (await page.table("#lines")).map(([name]) => name),
      names.toSorted(),
    );
    assert.equal((await page.hover(1, 0.3)).name, names[0]);
    await page.press("i");
    assert.deepEqual(await page.folded(), [`${names[0]} 1`]);
    assert.equal(await page.text("#title"), "</title><b>x");
    assert.equal(await page.page.locator("img, h1 b").count(), 0);
  });

  test("keeps fractions, and says so when there are no samples", async (t) => {
    const folded = "a;b 0.1\na;c 0.25\nd 1234567.5\n";
    const page = await open(t, pageOf("render", save("f.folded", folded)));
    assert.deepEqual(lines(String(await page.download("e"))), lines(folded));
    const empty = await open(t, pageOf("render", save("empty.folded", ""), "--allow-empty"));
    assert.equal(await empty.page.innerText("#empty"), "There are no samples.");
  });

  test("is the same bytes at any thread count", () => {
    const [one, four] = ["1", "4"].map((threads) =>
      pageOf("render", ...input, "--threads", threads),
    );
    assert.ok(readFileSync(new URL(one)).equals(readFileSync(new URL(four))));
  });
});

describe("search and filters", { skip }, () => {
  test("a search gives the share that -I keeps, and steps through its matches", async (t) => {
    const page = await open(t, url);
    await page.press("/");
    await page.page.keyboard.type("(?i)^ALLOC$");
    const share = ((100 * weight(fold("-I", "^alloc$"))) / 2400).toFixed(2);
    assert.equal(await page.text("#matched"), `${share}%`);
    const matches = lines(fold("-I", "^alloc$")).sort((a, b) => weight(b) - weight(a));
    await page.press("Enter", "Escape");
    assert.deepEqual(await page.folded(), [matches[0]]);
    await page.press("n");
    assert.deepEqual(await page.folded(), [matches[1]]);
    await page.press("N", "N");
    assert.equal(await page.text("#matched"), `${matches.length} of ${matches.length} · ${share}%`);
    await page.search("(");
    assert.equal(await page.text("#matched"), "invalid");
  });

  test("each filter gives what its flags give, and is undone", async (t) => {
    const page = await open(t, url);
    const steps = [
      ["include", "walk|lex"],
      ["include", "^deflate$"],
      ["exclude", "lex"],
      ["hide", "visit|^run$|deflate|worker"],
      ["focus", "^(walk|worker)"],
    ];
    const views = [await page.folded()];
    for (const [kind, pattern] of steps) {
      await page.filter(kind, pattern);
      await assertFlagsGiveTheView(page);
      views.push(await page.folded());
    }
    await page.press("r", "l");
    await assertFlagsGiveTheView(page);
    assert.deepEqual(await page.folded(), [
      `[hidden] ${weight(fold("-I", "deflate"))}`,
      `alloc;walk ${weight(fold("-I", "walk"))}`,
    ]);
    await page.press("y");
    assert.equal(
      await page.clipboard(),
      "--weight samples -I 'walk|lex' -I '^deflate$' -X lex --focus '^(walk|worker)' --hide 'visit|^run$|deflate|worker' --fold-recursion --reverse",
    );
    await page.press("l");
    for (const earlier of views.reverse()) {
      await page.press("u");
      assert.deepEqual(await page.folded(), earlier);
    }
  });

  test("a frame's menu filters on it, and a flag's button removes the filter", async (t) => {
    const page = await open(t, url);
    const render = boxNamed("render");
    await page.page.mouse.click(...(await page.place(render.depth, middle(render))), {
      button: "right",
    });
    await page.click("#menu >> text=Focus on this function");
    assert.deepEqual(await page.folded(), lines(fold("--focus", "^render$")));
    await page.click("#flags button");
    assert.deepEqual(await page.flags(), []);
  });

  test("the pickers switch event, thread and label", async (t) => {
    const page = await open(t, url);
    for (const [name, value] of [
      ["thread", "thread=worker"],
      ["thread", ""],
      ["tid", "tid=11"],
      ["event", "page-faults"],
    ]) {
      await page.page.selectOption(`select[name=${name}]`, value);
      await assertFlagsGiveTheView(page);
    }
    assert.deepEqual(await page.flags(), ["--event", "page-faults", "--label", "tid=11"]);
    const hosts = [save("web1", "a 1\n"), save("web2", "b 2\n")];
    const fleet = await open(t, pageOf("merge", ...hosts, "--prefix-source"));
    await fleet.page.selectOption("select[name=source]", "source=web2");
    assert.deepEqual(await fleet.folded(), ["web2;b 2"]);
  });

  test("the keyboard alone moves, zooms, copies and explains itself", async (t) => {
    const page = await open(t, url);
    await page.press("ArrowUp", "ArrowUp", "ArrowRight", "ArrowUp", "ArrowUp");
    assert.equal((await page.card()).name, "deflate");
    await page.press("C");
    assert.equal(await page.clipboard(), "worker\nrun\ndeflate");
    await page.press("Enter", "Backspace");
    assert.deepEqual(await page.folded(), lines(fold("-I", "^run$")));
    await page.press("c");
    assert.equal(await page.clipboard(), "deflate");
    await page.press("Escape", "T", "ArrowRight", "Shift+ArrowRight", "ArrowRight");
    assert.deepEqual(await page.flags(), ["--since", "0.1s", "--until", "0.3s"]);
    await page.press("?");
    assert.match(await page.page.innerText("#help"), /Fold recursion\s+r/);
  });
});

describe("the table", { skip }, () => {
  const figures = (table) => table.map(([name, ...costs]) => [name, ...costs.map(number)]);

  test("has top's figures, in the order of any column", async (t) => {
    const page = await open(t, url);
    const expected = top().map(({ name, self, total }) => [name, self, total]);
    const column = async (index) => figures(await page.table("#lines")).map((line) => line[index]);
    assert.deepEqual(figures(await page.table("#lines")).sort(), expected.toSorted());
    assert.deepEqual(
      await column(1),
      expected.map((line) => line[1]),
    );
    await page.click("#by-total");
    await page.click("#by-total");
    assert.deepEqual(
      await column(2),
      expected.map((line) => line[2]).sort((a, b) => a - b),
    );
    await page.click("#by-name");
    assert.deepEqual(await column(0), expected.map((line) => line[0]).sort());
  });

  test("shows the callers and callees of a function, each stack once", async (t) => {
    const page = await open(t, url);
    await page.click('#lines [title="walk"]');
    const callers = top("--callers", "^walk$").map(({ name, total }) => [name, total]);
    assert.deepEqual(figures(await page.table("#callers")).sort(), callers.sort());
    const through = (callee) =>
      weight(
        lines(fold())
          .filter((line) => line.includes(`walk;${callee}`))
          .join("\n"),
      );
    const callees = ["alloc", "visit", "walk"].map((name) => [name, through(name)]);
    assert.deepEqual(figures(await page.table("#callees")).sort(), callees);
  });

  test("is linked to the graph both ways", async (t) => {
    const page = await open(t, url);
    const log = boxNamed("log");
    await page.zoom(log.depth, middle(log));
    assert.equal(await page.text("#lines [aria-selected=true] .name"), "log");
    await page.click('#lines [title="paint"]');
    await page.press("Enter");
    assert.deepEqual(await page.folded(), lines(fold("-I", "paint")));
  });
});

describe("time", { skip }, () => {
  test("the graph shows a range while it is being dragged", async (t) => {
    const page = await open(t, url);
    await page.drag(0.127, 0.372, false);
    assert.deepEqual(await page.flags(), ["--since", "1s", "--until", "3s"]);
    assert.match(await page.text("#summary"), /600 samples \(25\.00% of all\)/);
    await page.page.mouse.move(...(await page.timePoint(0.71, false)));
    await page.page.mouse.up();
    await assertFlagsGiveTheView(page);
    const functions = top(...(await page.flags()));
    assert.equal(number((await page.table("#lines"))[0][1]), functions[0].self);
    await page.press("z");
    await page.drag(0, 0.2);
    assert.equal((await page.flags())[1], "1s");
  });

  test("a search lights up when its matches ran", async (t) => {
    const page = await open(t, url);
    await page.search("^render$");
    const isLit = async (share) =>
      (await page.colors("#heatmap", await page.timePoint(share), 90)).some(
        (color) => parseInt(color.slice(5), 16) - parseInt(color.slice(3, 5), 16) > 100,
      );
    assert.deepEqual(
      [await isLit(0.1), await isLit(0.4), await isLit(0.52), await isLit(0.9)],
      [false, false, true, true],
    );
  });

  test("the flame chart has a lane for each thread, in real time", async (t) => {
    const page = await open(t, `${pageOf("render", input[0])}#chart=1&range=3~5&hide=.*[^pnr]$`);
    const at = async (row, share) => page.hover(row + 20 / 19, share, true);
    assert.deepEqual(await at(2, 0.5), { name: "main", From: ["0 s", ""], For: ["8 s", ""] });
    const seen = [];
    for (const share of [0.1, 0.3, 0.45, 0.55, 0.7, 0.9]) seen.push((await at(3, share))?.name);
    assert.ok(
      !seen.slice(0, 3).includes("render") && seen.slice(3).includes("render"),
      String(seen),
    );
    assert.equal((await at(6, 0.5)).name, "worker");
    await page.page.mouse.click(...(await page.place(5 + 20 / 19, 0.5, true)));
    assert.ok((await page.flags()).includes("tid=12"));
    assert.equal((await at(2, 0.5)).name, "run");
  });

  test("input without time has no heatmap or chart", async (t) => {
    const page = await open(
      t,
      `${pageOf("render", save("plain.folded", "a 1\n"))}#range=1~2&chart=1`,
    );
    assert.ok((await page.page.isHidden("#time")) && (await page.page.isHidden("#to-chart")));
    assert.deepEqual(await page.folded(), ["a 1"]);
  });
});
