// For the tests of the Source panel: a profile with lines, and the source that it names.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { save } from "./explorer.js";
import { root } from "./support.js";

export function annotated() {
  const text = Array.from({ length: 100 }, (_, at) => `<b>text ${at + 1}</b>\n`).join("");
  save("app.c", text);
  save("secret.txt", text);
  const input = [
    "main:app.c:5;work:app.c:20 10",
    "main:app.c:5;work:app.c:21 50",
    "main:app.c:6;other:app.c:70;work:app.c:20 20",
    "main:app.c:7;leak:secret.txt:3 5",
  ].join("\n");
  const script = join(root, "tests/programs/annotate/write_pprof.py");
  return save("lines.pb", execFileSync("python3", [script], { input }));
}

// "LINE: TOTAL" for each line that has a cost.
export async function costlyLines(driver) {
  await driver.idle();
  return driver.page.$$eval("#listing .code", (rows) =>
    rows
      .filter((row) => row.cells[1].textContent)
      .map((row) => `${row.querySelector("th").textContent}: ${row.cells[1].textContent}`),
  );
}
