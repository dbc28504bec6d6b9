// Reaches spin() in many ways, on the main thread and in a worker, and prints every stack that V8 reports there.
"use strict";
const { Worker, isMainThread, workerData } = require("node:worker_threads");
const { writeFileSync } = require("node:fs");

Error.stackTraceLimit = Infinity;
Error.prepareStackTrace = (_, frames) =>
  frames
    .filter((frame) => frame.getFileName() === __filename && !frame.isAsync())
    .map((frame) => `${frame.getFunctionName() ?? "(anonymous)"}:${frame.getLineNumber()}`);
const seen = new Set();

function burn(x) {
  for (let i = 0; i < 100000; i++) x = (x * 31 + i) & 0xffffff;
  return x;
}

function spin(x) {
  seen.add(JSON.stringify(Error().stack.slice(1)));
  return burn(x) + 1;
}

class Cart {
  constructor(x) {
    this.x = spin(x);
  }
  get total() {
    return spin(this.x) + 1;
  }
  static of(x) {
    return new Cart(x);
  }
}

function* generate(x) {
  yield spin(x);
  yield spin(x + 1);
}

async function resumed(x) {
  await null;
  return spin(x);
}

function recurse(depth, x) {
  return depth ? recurse(depth - 1, x) + 1 : spin(x);
}

function closure(offset) {
  return function inner(x) {
    return spin(x + offset) + 1;
  };
}

function compare(a, b) {
  return (spin(a) & 1) + a - b;
}

async function main(seconds, output) {
  const add = closure(3);
  for (let x = 0, end = Date.now() + seconds * 1000; Date.now() < end; x++) {
    Cart.of(x).total;
    for (const value of generate(x)) x += value & 1;
    await resumed(x);
    recurse(150, x);
    add(x);
    [3, 1].sort(compare);
    [x].forEach((value) => spin(value));
  }
  writeFileSync(output, [...seen].join("\n"));
}

if (isMainThread) new Worker(__filename, { workerData: process.argv[2] });
main(Number(workerData ?? process.argv[2]), isMainThread ? "main.stacks" : "worker.stacks");
