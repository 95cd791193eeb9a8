import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, readdirSync, rmSync, truncateSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, test } from "node:test";
import { directory, lines, open, pageOf, save } from "./explorer.js";
import { annotated, costlyLines } from "./panels.js";
import { flamefold, program, root, skip as noBrowser } from "./support.js";

const skip =
  noBrowser ||
  (!existsSync(join(dirname(program), "modules/http.so")) && "the http module is not built");
const started = [];
process.on("exit", () => started.forEach((child) => child.kill()));

function start(command, args, env) {
  const child = spawn(command, args, {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  started.push(child);
  return child;
}

// The server stops after the page has gone, which would otherwise report its absence.
async function openServer(t, args, env) {
  const server = start(program, ["serve", "--quiet", "--listen", "0", ...args], env);
  try {
    const [url] = await Promise.race([once(server.stdout, "data"), once(server, "exit")]);
    return Object.assign(await open(t, String(url).trim()), { server });
  } finally {
    t.after(() => server.kill());
  }
}

const until = (page, selector, text) =>
  page.page.waitForSelector(`${selector}:has-text("${text}")`);

describe("the served explorer", { skip }, () => {
  test("follows a file behind a token, and keeps its view", async (t) => {
    const file = save("growing.folded", "a;b 1\nc 5\n");
    const page = await openServer(t, [file], { FLAMEFOLD_TOKEN: "0123456789abcdef" });
    await page.zoom(1, 0.1);
    appendFileSync(file, "A 3\na;d 2\n");
    await until(page, "#summary", "11 samples");
    assert.deepEqual(await page.folded(), ["a;b 1", "a;d 2"]);
  });

  test("shows all of a long recording, and fetches the ranges that are selected", async (t) => {
    const day = join(directory, "day");
    const write = (...numbers) =>
      execFileSync("node", [join(root, "tests/programs/chunks.js"), day, ...numbers, "60", "1"]);
    write("0", "200");
    const page = await openServer(t, [day]);
    assert.match(
      (await page.flags()).join(" "),
      /^--since 2025-03-01T0[12]:\d\d:00Z --until 2025-03-01T03:20:00Z$/,
    );
    await page.page.waitForSelector("#notice", { state: "hidden" });
    const early = await page.timePoint(0.1, false);
    await page.page.waitForFunction(([clientX, clientY]) => {
      document
        .getElementById("heatmap")
        .dispatchEvent(new PointerEvent("pointermove", { clientX, clientY }));
      return document.getElementById("card").textContent.endsWith("Total100 ms");
    }, early);
    await page.drag(0.05, 0.15);
    assert.deepEqual(await page.folded(), lines(flamefold(["fold", day, ...(await page.flags())])));
    await page.press("b");
    await page.drag(0.25, 0.27);
    await page.click("#scaling >> text=Totals");
    const sides = [];
    for (const side of [0, 1])
      sides.push(save(`side${side}`, flamefold(["fold", day, ...(await page.flags(side))])));
    assert.deepEqual(await page.folded(), lines(flamefold(["diff", ...sides])));
    await page.press("Escape", "Escape");
    write("200", "1");
    await until(page, "#flags", "03:21:00Z");
    assert.deepEqual(await page.folded(), lines(flamefold(["fold", day, ...(await page.flags())])));
  });

  const writeChunks = (day, host, first, count = 3) =>
    execFileSync("node", [
      join(root, "tests/programs/chunks.js"),
      ...[day, first, count, 60, 1, host].map(String),
    ]);
  const chunkOf = (day, part) => join(day, readdirSync(day).find((name) => name.includes(part)));

  test("shows a chunk that lands inside the loaded range, and says when one cannot be read", async (t) => {
    const day = join(directory, "late");
    writeChunks(day, "web1", 0);
    const page = await openServer(t, [day]);
    await until(page, "#summary", "1.8 s");
    writeChunks(day, "web2", 1, 1);
    await until(page, "#summary", "2.4 s");
    truncateSync(chunkOf(day, "web2"), 100);
    await until(page, "#notice.fault", "These numbers lack 1 chunk that cannot be read");
    await until(page, "#summary", "1.8 s");
  });

  test("lists hosts outside the loaded range, and says that a range was deleted", async (t) => {
    const day = join(directory, "kept");
    writeChunks(day, "old", 0);
    writeChunks(day, "web1", 3, 130);
    const page = await openServer(t, [day]);
    await page.page.waitForSelector('select[name="host"] option[value="host=old"]', { state: "attached" });
    await page.page.evaluate(() => (location.hash = "range=0~170"));
    await until(page, "#summary", "1.7 s");
    for (let count = 0; count < 3; count++) rmSync(chunkOf(day, "-old."));
    await until(page, "#empty", "The chunks of this range have been deleted");
    await page.press("Escape");
    await page.page.waitForSelector("#empty", { state: "hidden" });
  });

  test("follows a server that is restarted with another file", async (t) => {
    const page = await openServer(t, [save("first.folded", "a;b 1\n")]);
    page.server.kill();
    await once(page.server, "exit");
    const { port } = new URL(page.page.url());
    const next = start(program, ["serve", "--listen", port, save("second.folded", "c;d 7\n")]);
    t.after(() => next.kill());
    await until(page, "#summary", "second.folded");
    assert.deepEqual(await page.folded(), ["c;d 7"]);
    // The browser logs the polls that found no server.
    page.errors.length = 0;
  });

  test("names functions as a page in a file does", async (t) => {
    const file = save("tiers.folded", "main;JS:~run app.js:3:9 1\nmain;JS:*run app.js:3:9 2\n");
    const served = await (await openServer(t, [file])).folded();
    assert.equal(served.length, 1);
    assert.deepEqual(served, await (await open(t, pageOf("render", file))).folded());
  });

  test("says how many files --keep-going left out", async (t) => {
    const page = await openServer(t, ["-k", save("good.folded", "a 1\n"), save("bad.pb.gz", "\0\0\0")]);
    await until(page, "#notice.fault", "Left out: 1 file that cannot be read");
  });

  test("gives source and a ranking for the samples that the page shows", async (t) => {
    const page = await openServer(t, [annotated(), "--source-dir", directory]);
    await page.press("a");
    assert.deepEqual(await costlyLines(page), ["20: 30", "21: 50"]);
    await page.filter("exclude", "^other$");
    assert.deepEqual(await costlyLines(page), ["20: 10", "21: 50"]);

    const day = join(directory, "fleet");
    for (const host of ["web1", "web2", "web3"]) writeChunks(day, host, 0);
    writeChunks(day, "web4", 3, 1);
    const fleet = await openServer(t, [day]);
    await fleet.press("H");
    assert.match(await fleet.text("#hosts-name"), /of 4 hosts/);
    await fleet.page.evaluate(() => (location.hash = "hosts=1&range=0~170"));
    await until(fleet, "#hosts-name", "None of 3 hosts");
  });

  const canRecord = /^ {2}yes .*(perf|ptrace)/m.test(flamefold(["doctor"]));
  test(
    "starts, stops and changes the event of a live recording",
    { skip: !canRecord && "this machine allows no recording" },
    async (t) => {
      const target = start("sh", ["-c", "while :; do :; done"]);
      t.after(() => target.kill());
      const page = await openServer(t, ["-p", String(target.pid), "--paused"]);
      assert.equal(await page.page.innerText("#empty"), "There are no samples yet.");
      await page.click("#record");
      await until(page, "#lines", "sh");
      assert.match(await page.text("#summary"), new RegExp(`process ${target.pid} .*cpu`));
      await page.page.selectOption("#record-event", "wall");
      await until(page, "#summary", "wall");
      await page.click("#record");
      await until(page, "#record", "Start");
      const url = new URL("api/profile", page.page.url());
      // Folded text joins the unnamed functions of a module, which the page tells apart.
      const joined = (await page.folded()).join("\n").replace(/\+0x[\da-f]+\]/g, "]");
      assert.deepEqual(lines(flamefold(["fold"], `${joined}\n`)), lines(await (await fetch(url)).text()));
    },
  );
});
