import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, test } from "node:test";
import { directory, lines, open, save } from "./explorer.js";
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
    return await open(t, String(url).trim());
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
