// Loads, runs and drops modules, as a test runner does. Each version's functions are named after it.
"use strict";
const { compileFunction } = require("node:vm");

function source(version) {
  let text = `function v${version}_0(x) { for (let i = 0; i < 300; i++) x = (x * 31 + i) & 0xffffff; return x; }\n`;
  for (let i = 1; i < 8; i++) text += `function v${version}_${i}(x) { return v${version}_${i - 1}(x + ${i}) + 1; }\n`;
  return `${text}return v${version}_7;`;
}

const starts = [];
for (let version = 0, end = Date.now() + 3000; Date.now() < end; version++) {
  starts.push(String(process.hrtime.bigint()));
  const entry = compileFunction(source(version), [], { filename: `/virtual/v${version}.js` })();
  for (let i = 0; i < 1500; i++) entry(i);
  if (version % 20 === 0) globalThis.gc();
}
console.log(starts.join("\n"));
