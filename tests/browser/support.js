// Shared by the browser tests: the flamefold under test, scratch files, and Chromium.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

// Without node_modules the tests are skipped, so the import must not fail as this module loads.
const playwright = await import("playwright-core").catch((error) => {
  if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
});

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const program = join(process.env.FF_BUILD ?? join(root, "build"), "flamefold");

const executablePath = ["chromium", "chromium-browser", "google-chrome"]
  .flatMap((name) => process.env.PATH.split(delimiter).map((directory) => join(directory, name)))
  .find(existsSync);

// For the options of test() and describe().
export const skip =
  (!executablePath && "Chromium is not on PATH") ||
  (!playwright && "playwright-core is not installed: run npm ci");

export function flamefold(args, input) {
  return execFileSync(program, args, { input, encoding: "utf8", maxBuffer: 1 << 30, stdio: "pipe" });
}

// A directory that goes away when the process ends.
export function scratch() {
  const directory = mkdtempSync(join(tmpdir(), "flamefold-"));
  process.on("exit", () => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

export function launch() {
  return playwright.chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
