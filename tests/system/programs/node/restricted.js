// Prints what it is allowed, and spins, in the main thread and in a worker with options of its own.
const { Worker } = require("worker_threads");

function attempt(name, action) {
  try {
    action();
    console.log(name, "allowed");
  } catch (error) {
    console.log(name, error.code);
  }
}

function spin() {
  for (const end = Date.now() + 300; Date.now() < end;) for (let i = 0; i < 1e5; i++);
}

console.log(process.execArgv, process.env.NODE_OPTIONS, Object.keys(require.cache));
attempt("addon", () => process.dlopen({ exports: {} }, "/nowhere.node"));
attempt("read", () => require("fs").readFileSync("/etc/passwd"));
spin();
attempt("worker", () => new Worker(`(${spin.toString().replace("spin", "work")})()`, { eval: true, execArgv: ["--no-addons"] }));
