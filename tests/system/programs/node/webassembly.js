// JavaScript calls WebAssembly's outer(), which calls its inner(), which calls JavaScript again.
"use strict";
const text = (name) => [name.length, ...Buffer.from(name)];
const section = (id, ...bytes) => [id, bytes.length, ...bytes];
const addOneToResultOf = (callee) => [9, 0, 0x20, 0, 0x10, callee, 0x41, 1, 0x6a, 0x0b];
const bytes = [
  ...[0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
  ...section(1, 1, 0x60, 1, 0x7f, 1, 0x7f),
  ...section(2, 1, ...text("js"), ...text("burn"), 0, 0),
  ...section(3, 2, 0, 0),
  ...section(7, 1, ...text("outer"), 0, 2),
  ...section(10, 2, ...addOneToResultOf(0), ...addOneToResultOf(1)),
  ...section(0, ...text("name"), ...section(1, 2, 1, ...text("inner"), 2, ...text("outer"))),
];

function burn(x) {
  for (let i = 0; i < 1000000; i++) x = (x * 31 + i) & 0xffffff;
  return x;
}

function main() {
  const { outer } = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(bytes)), { js: { burn } }).exports;
  for (const end = Date.now() + 1000; Date.now() < end; ) outer(1);
}
main();
