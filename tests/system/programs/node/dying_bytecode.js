// Compiles many functions among objects that stay, prints a line, and lets other objects take the functions' places. It goes on
// compiling a few at a time until it gets a line, and then runs a function that it compiled at its start.
let number = 0, isDone = false;
const make = (name = `made_${number++}`) => (0, eval)(`(function ${name}(count) { let h = 1;
  while (count--) h = (h * 31 + count) % 1000003; return h; })`);
const veteran = make("veteran"), ballast = [];
let crowd = [];

function addBallast(count) {
  for (let i = 0; i < count; i++) ballast.push([i, i]);
  gc(), gc();
}

function round() {
  for (let i = 0; i < 60; i++) make()(1);
  gc();
  if (!isDone) return setTimeout(round, 100);
  for (const end = process.cpuUsage().user + 3e5; process.cpuUsage().user < end;) veteran(1e5);
  process.exit();
}

veteran(1);
for (let batch = 0; batch < 20; batch++) {
  for (let i = 0; i < 500; i++) crowd.push(make()), crowd.at(-1)(1);
  addBallast(5000);
}
setTimeout(() => {
  console.log();
  crowd = null;
  gc(), gc();
  addBallast(300000);
  round();
}, 300);
process.stdin.on("data", () => isDone = true);
