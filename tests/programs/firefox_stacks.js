// Folds a profile as the Firefox Profiler's own loader sees it.
// usage: firefox_stacks.js LOADER PROFILE [--as-read]
// LOADER is a module that exports the profiler's unserializeProfileOfArbitraryFormat(). With
// --as-read, frames are named as our reader names them where it finds no binary.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";

const [loaderPath, path, asRead] = process.argv.slice(2);
globalThis.self = globalThis; // the loader is written for a page
const loader = await import(pathToFileURL(loaderPath).href);
const { libs, shared, threads } = await loader.unserializeProfileOfArbitraryFormat(
  new Uint8Array(readFileSync(path)),
);
const { stackTable, frameTable, funcTable, stringArray } = shared;

function nameOf(frame) {
  const name = stringArray[funcTable.name[frameTable.func[frame]]].replaceAll(";", ":");
  if (!asRead) return name;
  const lib = libs[frameTable.lib[frame]];
  if (name.startsWith("0x")) return `[${lib ? basename(lib.path || lib.name) : "unknown"}]`;
  return name.startsWith("(root scope) ") ? "(anonymous)" : name;
}

for (const { samples } of threads) {
  for (let i = 0; i < samples.length; i++) {
    const names = [];
    for (let row = samples.stack[i]; row !== null; ) {
      names.unshift(nameOf(stackTable.frame[row]));
      row = stackTable.prefixOffset[row] ? row - stackTable.prefixOffset[row] : null;
    }
    if (asRead && names.length > 1 && names[0] === "(root)") names.shift();
    const weight = samples.weight?.[i] ?? 1;
    const scaled = samples.weightType === "tracing-ms" ? Math.round(weight * 1e6) : weight;
    if (weight) console.log(names.join(";") || "[no stack]", scaled);
  }
}
