// Keeps each kind of Node's threads busy. It prints a line once they all are, and changes its title at each line of its input.
const { Worker, isMainThread, parentPort } = require('worker_threads');
const { pbkdf2 } = require('crypto');

function inNamedWorker() { for (let i = 0, x = 1; i < 1e6; i++) globalThis.sink = x = (x * 3 + 1) % 1000003; }
function inPlainWorker() { for (let i = 0, x = 1; i < 1e6; i++) globalThis.sink = x = (x * 5 + 1) % 1000003; }
function inMain() { globalThis.kept = Array.from({ length: 20000 }, (_, i) => ({ i })); }
function inPool() { pbkdf2('a', 'b', 10000, 32, 'sha256', () => setTimeout(inPool, 10)); }

if (isMainThread) {
  const workers = [new Worker(__filename, { name: 'thumbnails of large pictures', argv: ['named'] }), new Worker(__filename)];
  Promise.all(workers.map((worker) => new Promise((resolve) => worker.once('message', resolve)))).then(() => console.log('ready'));
  inPool();
  setInterval(inMain, 10);
  process.stdin.on('data', (line) => { process.title = String(line).trim(); }).on('end', () => process.exit());
} else {
  setInterval(process.argv[2] ? inNamedWorker : inPlainWorker, 20);
  parentPort.postMessage('ready');
}
