// Runs a worker of each kind that the arguments name, one after the other; with none, of each kind that the input names.
// A worker names its thread and its busy function after its kind, which is printed when it is done or, if it stays, under way.
const { Worker } = require('worker_threads');

const OPTIONS = {
  ownEnv: { env: { POOL: '1' } },
  ownArguments: { execArgv: [] },
  noAddons: { execArgv: ['--no-addons'], env: {} },
  staysBetween: { env: {} },
};

function script(kind) {
  const busy = `
    function ${kind}(x) {
      for (let round = 0; round < ${kind.startsWith('stays') ? 1e7 : 2000}; round++)
        for (let i = 0; i < 1e5; i++) x = (x * 31 + i) | 0;
      return x;
    }
    require('fs').writeFileSync('/proc/thread-self/comm', '${kind}');
    require('worker_threads').parentPort.postMessage('under way');
    ${kind}(1);`;
  if (kind !== 'nested') return busy;
  return `new (require('worker_threads').Worker)(${JSON.stringify(busy)}, { eval: true, env: {}, execArgv: [] })`;
}

async function main() {
  const named = process.argv.slice(2);
  for await (const kind of named.length ? named : require('readline').createInterface({ input: process.stdin })) {
    const worker = new Worker(script(kind), { eval: true, ...OPTIONS[kind] });
    await new Promise((done) => worker.on(kind.startsWith('stays') ? 'message' : 'exit', done));
    console.log(kind);
  }
}

main();
