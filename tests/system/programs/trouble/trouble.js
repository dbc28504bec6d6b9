// Warms up, prints its own stack trace, and then crashes (1) or hangs (2) in C. It has an idle worker.
const { Worker, isMainThread, workerData } = require('worker_threads');

function trace() {
  const holder = {};
  Error.captureStackTrace(holder);
  return holder.stack;
}

function save(how) {
  native.act(how, trace());
}

function check(how) {
  save(how);
}

function order(how, count) {
  check(how);
  return count + 1;
}

function serve(how, depth) {
  if (depth > 0)
    serve(how, depth - 1);
  else
    order(how, depth);
}

function idle(flags) {
  Atomics.store(flags, 0, 1);
  Atomics.wait(flags, 1, 0);
}

function main() {
  const flags = new Int32Array(new SharedArrayBuffer(8));
  new Worker(__filename, { workerData: flags }).unref();
  for (let i = 0; i < 20000 || !Atomics.load(flags, 0); i++)
    order(0, i);
  serve(Number(process.argv[3]), 2);
  order(0, 0);
}

const native = isMainThread && require(process.argv[2]);
Error.stackTraceLimit = 7;
Error.prepareStackTrace = (_, sites) => sites.map((site) => `${site.getFunctionName()} ${site.getLineNumber()},`).join('');
if (isMainThread)
  main();
else
  idle(workerData);
