// Keeps compiling new functions and starting short processes, on about a tenth of a core. A generated function's name and file
// have the tenth of a second in which it was made. A line on standard input plants a spike of two seconds.
const {spawn} = require("child_process");
const vm = require("vm");

const tenths = () => process.hrtime.bigint() / 100000000n;

function tick() {
  const made = tenths();
  const work = vm.runInThisContext(`(function made_${made}(h) {
    for (let i = 0; i < 1e6; i++) h = (h * 31 + i) % 1000003; return h; })`, {filename: `made_${made}.js`});
  return work(1) + 1;
}

function spike() {
  const start = Date.now();
  for (let h = 0; Date.now() < start + 2000;) for (let i = 0; i < 1e6; i++) h = (h + i) % 1009;
  console.log(start);
}

setInterval(tick, 150);
setInterval(() => spawn("sh", ["-c", "true | true"]), 500);
setInterval(() => spawn(process.execPath, ["-e", "1"]), 5000);
process.stdin.on("data", () => spike()).on("end", () => process.exit());
