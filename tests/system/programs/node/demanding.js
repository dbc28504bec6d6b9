// Usage: demanding.js [LIBRARY]. Handles signals, starts children and workers, and blocks, always after some work,
// and prints what happened. With a library, it loads that and then only works.
const { execFileSync, spawnSync } = require("child_process");
const { once } = require("events");
const { Worker } = require("worker_threads");

function work(milliseconds) {
  for (const end = Date.now() + milliseconds; Date.now() < end;);
}

async function handleSignals() {
  const alive = setInterval(() => {}, 1000);
  for (const name of ["SIGHUP", "SIGUSR2", "SIGTRAP", "SIGURG", "SIGWINCH", "SIGIO", "SIGPROF", "SIGALRM"]) {
    let count = 0;
    process.on(name, () => count++);
    work(15);
    process.kill(process.pid, name);
    await once(process, name);
    console.log(name, count);
    process.removeAllListeners(name);
  }
  clearInterval(alive);
}

async function demand() {
  await handleSignals();
  console.log(execFileSync("sh", ["-c", "ls /proc/$$/fd; exec grep ^Sig[BI] /proc/self/status"], { encoding: "utf8" }));
  console.log(spawnSync("no-such-program").error.code, spawnSync(process.execPath, ["-e", "process.exit(5)"]).status);
  console.log(await once(new Worker("process.exit(6)", { eval: true, env: {} }), "exit"));
  console.log(Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20));
  console.log(process.execArgv, Object.keys(require.cache), process.getActiveResourcesInfo());
}

process.exitCode = 3;
if (process.argv[2]) {
  process.dlopen({ exports: {} }, process.argv[2]);
  work(200);
} else {
  demand();
}
