// Answers HTTP requests on loopback, and prints its port. With an argument, a worker spins beside it.
const { Worker, isMainThread } = require('worker_threads');

function checksum() {
  let sum = 0;
  for (let i = 0; i < 1000000; i++) sum = (sum * 31 + i) & 0xffffff;
  return sum;
}

function spinInWorker() {
  for (;;) checksum();
}

if (!isMainThread) spinInWorker();
if (process.argv[2]) new Worker(__filename);
const server = require('http').createServer((request, response) => response.end(String(checksum())));
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
