// The scripts of the SVG and the explorer must shorten names as the C code does.
import assert from "node:assert/strict";
import { test } from "node:test";
import { LabelFitter } from "../../render/shared/labels.js";
import { flamefold } from "./support.js";

const hosts = (pattern) => Array.from({ length: 12 }, (_, i) => pattern(String(i + 1).padStart(2, "0"), i));

const NEIGHBOURS = {
  "names of many languages": [
    "java/util/concurrent/ThreadPoolExecutor$Worker.run",
    "net/http.(*conn).serve.func1",
    "slices.pdqsortCmpFunc[go.shape.struct { a int }]",
    "libc.so.1`malloc",
    "std::vector<std::pair<a, b> >::push_back(int) const",
    "std::ostream::operator<<(int)",
    "std::operator< <char, std::allocator<char> >",
    "(anonymous namespace)::Pool::operator->",
    "void node::Environment::RunTimers(uv_timer_s*)",
    "JS:*checkBlock /src/lib/tsc.js:12:3",
    "JS:~ /src/lib/tsc.js:12:3",
    "emit node:events:466:44",
    "py::parse:/src/app.py",
    "parse (lib/json/decoder.py:40)",
    "<a::Vec<T> as b::Drop>::drop::h0123456789abcdef",
    "rustc::run_compiler::<(), driver::main::{closure#0}>::{closure#1}",
    "core::slice::<impl [T]>::sort_by::<app::Order>",
    "my-app.core/do-hard->work/fn--12",
    "do_sock_write.isra.10",
    "kworker/0:1",
    "app.解析する関数の名前",
  ],
  "methods of one name": [
    "java/lang/reflect/Method.invoke",
    "jdk/internal/reflect/NativeMethodAccessorImpl.invoke",
    "jdk/internal/reflect/DelegatingMethodAccessorImpl.invoke",
    "sun/reflect/NativeMethodAccessorImpl.invoke",
    "invoke",
  ],
  "templates and overloads": [
    "std::vector<int, std::allocator<int> >::push_back",
    "std::vector<app::Order, std::allocator<app::Order> >::push_back",
    "geo::convert<int, long, std::ratio<1, 1000> >",
    "geo::convert<long, int, std::ratio<1, 1000> >",
    "geo::surface_area(int)",
    "geo::surface_area(int, int)",
    "geo::surface_area(double) const",
  ],
  "names that start alike": [
    "checkTypeArguments tsc.js:100",
    "checkTypeParameters tsc.js:200",
    "checkTypeParameter tsc.js:300",
    "(anonymous) lib/tsc.js:400",
    "(anonymous) lib/tsc.js:410",
    "webserveralpha",
    "webserverbravo",
  ],
  Python: [
    "_WorkItem.run concurrent/futures/thread.py",
    "Thread.run threading.py",
    "<module> app.py",
    "<module> re/__init__.py",
    "_find_and_load <frozen importlib._bootstrap>",
  ],
  addresses: [
    "[_sqlite3.cpython-311-x86_64-linux-gnu.so+0xb0d0]",
    "[postgres+0x3a1f20]",
    "[postgres+0x3a2260]",
    "[libstdc++.so.6+0x3a1f20]",
    "stub_0x7f3ca1b0",
    "stub_0x7f3cb2c0",
  ],
  hosts: [
    ...hosts((n, i) => `webserver${n}.${i % 2 ? "eu" : "us"}.example.com`),
    ...hosts((n) => `runs/db${n}/cpu.folded`),
    "webserver01.eu.example.co.uk",
    "10.0.0.12",
    "10.0.0.13",
  ],
};

const PIECES = "a b Cd ef_g 1 23 :: . / < > ( ) [ ] , : - operator .js com é const as".split(" ").concat(" ");
let seed = 1;
const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
const randomName = () => `ab${Array.from({ length: 2 + below(12) }, () => PIECES[below(PIECES.length)]).join("")}z`;
NEIGHBOURS["random names"] = [...new Set(Array.from({ length: 150 }, randomName))];

const ROOMS = [3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 20, 25, 32, 45];

// The labels of `names` in boxes that each have room for so many characters and a half.
function drawn(names, room) {
  const input = names.map((name) => `${name} 1\n`).join("");
  const size = ["--fontsize=10", "--fontwidth=1", `--width=${32 + names.length * (10 * room + 12)}`];
  const svg = flamefold(["render", "--from=folded", "--raw-names", ...size], input);
  return [...svg.matchAll(/<g data-d="1".*?<\/g>/gs)]
    .map(([box]) => /<text[^>]*>(.*?)<\/text>/.exec(box)?.[1] ?? "")
    .map((text) => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">"));
}

for (const [kind, unsorted] of Object.entries(NEIGHBOURS)) {
  test(`C and JavaScript shorten ${kind} alike`, () => {
    const names = unsorted.toSorted();
    const fitter = new LabelFitter((text) => [...text].length);
    fitter.among(names);
    for (const room of ROOMS) {
      const inC = drawn(names, room).map((label, i) => [room, names[i], label]);
      const inJavaScript = names.map((name) => [room, name, fitter.fit(name, room)]);
      assert.deepEqual(inJavaScript, inC);
    }
  });
}
