// node awaits.js SEED SECONDS writes generated.js, a random tree of async functions, and runs it. Each function has
// one caller, so truth.json can list its callers and their lines. Beside that is what Error.stack said.
const fs = require('fs');

let state = Number(process.argv[2]);
const random = (count) => (state = (state * 1103515245 + 12345) % 2147483648) % (count * 1024) >> 10;

const PAUSES = ['await null;', 'await new Promise(setImmediate);', 'try { await Promise.reject(0); } catch {}',
  'await { then: process.nextTick };'];
const CALLS = [
  (a) => `await ${a}();`,
  (a) => `await ${a}().then((value) => value).catch(() => {});`,
  (a) => `await ${a}().finally(() => {});`,
  (a) => `await new Promise((resolve) => ${a}().then(resolve));`,
  (a) => `await Promise.any([${a}()]);`,
  (a) => `await Promise.race([${a}()]);`,
  (a, b) => `await Promise.all([${a}(), ${b}()]);`,
  (a, b) => `await Promise.allSettled([${a}(), ${b}()]);`,
];

const lines = ['function work(name) {',
  '  exports.stacks[name] ??= new Error().stack;',
  '  let list = [];',
  '  for (let i = 0; i < 20000; i++) list = [i, list.length + Math.sqrt(i)];',
  '  return list;',
  '}'];
const callers = {};
const pending = [];

function declare(caller, depth, isGenerator = false) {
  const name = `f${Object.keys(callers).length}`;
  callers[name] = caller ? [[caller, lines.length + 1], ...callers[caller]] : [];
  pending.push({ name, depth, isGenerator });
  return name;
}

declare(null, 0);
for (const { name, depth, isGenerator } of pending) {
  lines.push(`async function${isGenerator ? '*' : ''} ${name}() {`, PAUSES[random(PAUSES.length)], `work('${name}');`);
  for (let calls = depth < 2 ? 3 : random(pending.length < 60 ? 3 : 1); calls--;) {
    const call = CALLS[random(CALLS.length + 1)];
    if (call) lines.push(call(...Array.from({ length: call.length }, () => declare(name, depth + 1))));
    else lines.push(`for await (const item of ${declare(name, depth + 1, true)}());`);
    lines.push(`work('${name}');`);
  }
  lines.push('}');
}
fs.writeFileSync('generated.js', [...lines, 'exports.stacks = {};', 'exports.run = f0;'].join('\n'));

Error.stackTraceLimit = 100;
const { run, stacks } = require(`${process.cwd()}/generated.js`);
const end = Date.now() + 1000 * process.argv[3];
Promise.all([1, 2, 3].map(async () => { while (Date.now() < end) await run(); }))
  .then(() => fs.writeFileSync('truth.json', JSON.stringify({ callers, stacks })));
