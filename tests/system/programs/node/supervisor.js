// node supervisor.js: keeps a worker running. Each prints its pid, computes until it is killed, and is then replaced.
const { spawn } = require('child_process');

function computeInWorker() {
  let x = 1;
  for (let i = 0; i < 2e6; i++) x = (x * 3 + 1) % 1000003;
  return x;
}

function startWorker() {
  spawn(process.execPath, [__filename, 'worker'], { stdio: 'inherit' }).on('exit', startWorker);
}

if (process.argv[2] === 'worker') {
  console.log(process.pid);
  setInterval(computeInWorker, 30);
} else {
  startWorker();
}
