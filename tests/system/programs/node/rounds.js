// For each line of input, compiles and drops that many modules, and prints a checksum.
"use strict";
const { readSync, writeSync } = require("node:fs");
const { compileFunction } = require("node:vm");

const line = Buffer.alloc(16);
for (let version = 0, size; (size = readSync(0, line)); globalThis.gc()) {
  let sum = 0;
  for (let left = Number(line.toString("utf8", 0, size)); left > 0; left--, version++) {
    const work = compileFunction(`function a${version}(x) { return (x * 31 + 7) & 0xffff; }
      function b(x) { return a${version}(x) + a${version}(x + 1); }
      return (x) => b(x) & 0xffff;`, [], { filename: `/virtual/v${version}.js` })();
    for (let i = 0; i < 4000; i++) sum = work(sum + i);
  }
  writeSync(1, `${sum}\n`);
}
