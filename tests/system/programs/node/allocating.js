// node allocating.js MODE ROUNDS [worker]. A comment "@tag" marks a line that allocates. With 0 rounds it goes on for good.
const { Worker, isMainThread } = require('worker_threads');

const [mode, rounds, where] = process.argv.slice(2);
const box = { record: null, point: null, list: null };
const sessions = [];
const recent = new Array(20000).fill(null);
let next = 0;
let workerRuns = null;
var points = 0;

class Point {
  constructor(i) { this.x = i; }
}

class Session {
  constructor(i) { this.id = i; this.user = i; this.start = i; this.end = i; }
}

function makePoint(i) {
  points++;
  return new Point(i | 1); // @point
}

// Each turn takes 96, 32 and 80 bytes, which TurboFan would fold into one allocation.
function neighbours(count, leaks) {
  for (let i = 0; i < count; i++) {
    box.record = { a: i, b: i, c: i, d: i, e: i, f: i, g: i, h: i, i }; // @record
    box.point = makePoint(i);
    box.list = [i, i, i, i]; // @list
    if (leaks && i % 25 === 0) sessions.push(new Session(i)); // @leak
  }
}

// These live long enough to be promoted, but do not stay.
function cache(count) {
  for (let i = 0; i < count; i++) recent[next++ % recent.length] = new Array(250).fill(i); // @cached
}

// V8 has other spaces for objects of over 128 KB.
function sizes(count) {
  for (let i = 0; i < count; i++) {
    box.list = new Array(25000); // @large
    box.list = new Array(125000); // @huge
    for (let j = 0; j < 100; j++) box.list = new Array(1000); // @medium
  }
}

// V8 shifts by moving the start of the elements.
function queues(count) {
  for (let i = 0; i < count; i++) {
    const queue = (recent[next++ % 200] = Array.from({ length: 2000 }, (_, j) => j));
    for (const other of [queue, recent[(next * 7) % 200] ?? queue]) for (let j = 0; j < 100; j++) other.shift();
  }
}

const modes = {
  garbage: () => neighbours(100000, false),
  leak: () => neighbours(100000, true),
  cache: () => cache(10000),
  sizes: () => sizes(100),
  queues: () => queues(100),
  workers: () => {
    cache(1000);
    if (!workerRuns) workerRuns = new Worker(__filename, { argv: ['leak', 5] }).on('exit', () => (workerRuns = null));
  },
};

function runForGood(round = 0) {
  modes[mode]();
  if (round === 100) console.log('warm');
  setImmediate(runForGood, round + 1);
}

if (where && isMainThread) new Worker(__filename, { argv: [mode, rounds] });
else if (rounds === '0') runForGood();
else for (let round = 0; round < rounds; round++) modes[mode]();
