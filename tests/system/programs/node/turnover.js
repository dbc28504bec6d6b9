// Compiles, runs and drops numbered functions until it gets a line, and then runs a function that it compiled at its start.
const {spawn} = require("child_process");

const make = (name) => (0, eval)(`(function ${name}(count) { let h = 1;
  while (count--) h = (h * 31 + count) % 1000003; return h; }) //# sourceURL=${name}.js`);
const veteran = make("veteran");
let number = 0, isDone = false;

function round() {
  for (let i = 0; i < 20; i++) make(`made_${number++}`)(i ? 300 : 50000);
  if (number % 1000 === 0) spawn("sh", ["-c", "true | true"]), gc();
  veteran(1);
  if (!isDone) return setTimeout(round, 10);
  for (const end = process.cpuUsage().user + 3e5; process.cpuUsage().user < end;) veteran(1e5);
  process.exit();
}

veteran(1e6);
process.stdin.on("data", () => isDone = true);
round();
