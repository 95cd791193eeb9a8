// The scripts of the SVG and the explorer must shorten a name as the C code does.
import assert from "node:assert/strict";
import { test } from "node:test";
import { shorterForms } from "../../render/shared/names.js";
import { flamefold } from "./support.js";

const NAMES = [
  "java/util/concurrent/ThreadPoolExecutor$Worker.run",
  "net/http.(*conn).serve.func1",
  "libc.so.1`malloc",
  "std::vector<std::pair<a, b> >::push_back(int)",
  "std::ostream::operator<<(int)",
  "void node::Environment::RunTimers(uv_timer_s*)",
  "JS:*checkBlock /src/lib/tsc.js:12:3",
  "JS:~ /src/lib/tsc.js:12:3",
  "emit node:events:466:44",
  "py::parse:/src/app.py",
  "parse (lib/json/decoder.py:40)",
  "<a::Vec<T> as b::Drop>::drop::h0123456789abcdef",
  "do_sock_write.isra.10",
  "kworker/0:1",
];

// The labels that `name` gets in boxes of every width from 1 to 80 characters.
function drawn(name) {
  const input = Array.from({ length: 80 }, (_, i) => `${i};${name} ${i + 1}\n`).join("");
  const svg = flamefold(["render", "--fontsize=10", "--fontwidth=1", "--width=32432"], input);
  return [...svg.matchAll(/<g data-d="2".*?<\/g>/gs)]
    .map(([box]) => /<text[^>]*>(.*?)<\/text>/.exec(box)?.[1] ?? "")
    .map((text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">"));
}

for (const name of NAMES) {
  test(`C and JavaScript shorten ${name} alike`, () => {
    const forms = [...shorterForms(name)];
    const labels = drawn(name).filter(Boolean);
    assert.deepEqual(new Set(labels.filter((label) => !label.endsWith("…"))), new Set(forms));
    for (const label of labels.filter((text) => text.endsWith("…")))
      assert.ok(forms.at(-1).startsWith(label.slice(0, -1)), label);
  });
}
