// usage: node chunks.js DIRECTORY FIRST COUNT SECONDS HERTZ [HOST]
// Writes chunks as `flamefold record --loop` would, numbered from 2025-03-01 00:00 UTC. Each holds
// SECONDS * HERTZ samples of 10 ms. Those of chunk N pass through the function phase(N % 10).
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

const [directory, ...numbers] = process.argv.slice(2, 7);
const host = process.argv[7] ?? "web1";
const [first, count, seconds, hertz] = numbers.map(Number);
const START = Date.UTC(2025, 2, 1);
const FUNCTIONS = 400;

function varint(value) {
  const bytes = [];
  for (value = BigInt(value); value > 127n; value >>= 7n) bytes.push(Number(value & 127n) | 128);
  return [...bytes, Number(value)];
}
const integer = (field, value) => [field << 3, ...varint(value)];
const message = (field, bytes) => [(field << 3) | 2, ...varint(bytes.length), ...bytes];

let seed = first + 1;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;

const names = [
  "main",
  ...Array.from({ length: FUNCTIONS }, (_, i) => (i < 10 ? `phase${i}` : `work${i}`)),
];
const strings = [
  "",
  "cpu",
  "nanoseconds",
  "samples",
  "count",
  "timestamp",
  "host",
  host,
  ...names,
];
const text = (string) => strings.indexOf(string);
const tables = Buffer.from([
  ...message(1, [...integer(1, text("samples")), ...integer(2, text("count"))]),
  ...message(1, [...integer(1, text("cpu")), ...integer(2, text("nanoseconds"))]),
  ...names.flatMap((name, i) => [
    ...message(4, [...integer(1, i + 1), ...message(4, integer(1, i + 1))]),
    ...message(5, [...integer(1, i + 1), ...integer(2, text(name))]),
  ]),
  ...strings.flatMap((string) => message(6, [...Buffer.from(string)])),
]);

// A sample whose last nine bytes are its time.
function template(phase) {
  const stack = [phase + 2, 1];
  for (let depth = 2 + random() * 20; depth > 0; depth--) {
    stack.unshift(12 + ((stack[0] * 7 + Math.floor(random() ** 4 * 5)) % (FUNCTIONS - 10)));
  }
  return Buffer.from(
    message(2, [
      ...message(1, stack.flatMap(varint)),
      ...message(2, [1, ...varint(1e7)]),
      ...message(3, [...integer(1, text("host")), ...integer(2, text(host))]),
      ...message(3, [...integer(1, text("timestamp")), ...integer(3, BigInt(START) * 1000000n)]),
    ]),
  );
}
const templates = Array.from({ length: 10 }, (_, phase) =>
  Array.from({ length: Math.min(1000, seconds * hertz) }, () => template(phase)),
);

function samples(chunk, start) {
  const all = Buffer.allocUnsafe(seconds * hertz * 100);
  const [high, low] = [Number(start >> 28n), Number(start & 0xfffffffn)];
  const choices = templates[chunk % 10];
  let at = 0;
  for (let i = 0; i < seconds * hertz; i++) {
    at += choices[Math.floor(random() ** 3 * choices.length)].copy(all, at);
    const time = low + Math.floor(((i + 0.4 + random() / 5) * 1e9) / hertz);
    for (let byte = 0, rest = time % 2 ** 28; byte < 9; byte++, rest = Math.floor(rest / 128)) {
      if (byte === 4) rest = high + Math.floor(time / 2 ** 28);
      all[at - 9 + byte] = (rest % 128) | (byte < 8 ? 128 : 0);
    }
  }
  return all.subarray(0, at);
}

mkdirSync(directory, { recursive: true });
for (let chunk = first; chunk < first + count; chunk++) {
  const date = new Date(START + chunk * seconds * 1000);
  const start = BigInt(date.getTime()) * 1000000n;
  const times = Buffer.from([...integer(9, start), ...integer(10, seconds * 1e9)]);
  const name = `flamefold-${date.toISOString().replace(/[-:]/g, "")}-${seconds * 1000}ms-${host}.pb.gz`;
  writeFileSync(
    join(directory, ".part"),
    gzipSync(Buffer.concat([tables, times, samples(chunk, start)]), { level: 1 }),
  );
  renameSync(join(directory, ".part"), join(directory, name));
}
