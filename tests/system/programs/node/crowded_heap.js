// Compiles FUNCTIONS functions and keeps OBJECTS objects, and prints "ready". Each line of input is a command:
// "gap" prints the longest time in milliseconds between two turns of the event loop since it was last asked;
// "churn" makes scripts die, and the collector move code, from then on; "call" calls the functions from then on.
const vm = require('vm');
const [FUNCTIONS, OBJECTS] = process.argv.slice(2).map(Number);
const PER_SCRIPT = 100;

function compile(first) {
  const source = (n) => `function f${n}(turns) {\n  let x = ${n};\n  for (let i = 0; i < turns; i++) x = (x * 31 + i) | 0;\n  return x;\n}`;
  const made = vm.runInThisContext(`[${Array.from({ length: PER_SCRIPT }, (_, i) => source(first + i))}]`, `script${first}`);
  made.forEach((each, i) => { for (let round = i ? 1 : 200; round--;) each(i ? 1 : 300); });
  return made;
}

const kept = [], doomed = [];
for (let first = 0; first < FUNCTIONS; first += PER_SCRIPT) {
  kept.push(...compile(first));
  doomed.push(new Function(`return ${first}`));
}
globalThis.objects = Array.from({ length: OBJECTS }, (_, id) => ({ id, name: `u${id}`, tags: [id] }));

let last = performance.now(), longest = 0, next = 0;
setInterval(() => {
  longest = Math.max(longest, performance.now() - last);
  last = performance.now();
}, 5);

function callSome() {
  for (let i = 0; i < 50; i++) kept[(next += 37) % kept.length](3000);
  setImmediate(callSome);
}

const commands = {
  gap() { console.log(longest); longest = 0; },
  churn() { setInterval(() => { doomed.splice(0, 5); new Function(`return ${-next++}`); gc(); }, 20); },
  call: callSome,
};
require('readline').createInterface({ input: process.stdin }).on('line', (line) => commands[line]());
console.log('ready');
