// Shared by the browser tests: the flamefold under test, scratch files, and the browser.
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

// FF_BROWSER=firefox runs the tests in Firefox, through WebDriver BiDi.
export const inFirefox = process.env.FF_BROWSER === "firefox";

const executablePath = (inFirefox ? ["firefox-esr", "firefox"] : ["chromium", "chromium-browser", "google-chrome"])
  .flatMap((name) => process.env.PATH.split(delimiter).map((directory) => join(directory, name)))
  .find(existsSync);

// For the options of test() and describe().
export const skip =
  (!executablePath && `${inFirefox ? "Firefox" : "Chromium"} is not on PATH`) ||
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
  // playwright-core 1.66 opens each page with a command that Firefox ESR lacks, so it is held at 1.64.
  if (inFirefox) return playwright.firefox.launch({ channel: "moz-firefox", executablePath });
  return playwright.chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
