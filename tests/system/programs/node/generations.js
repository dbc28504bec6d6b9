// Compiles functions and lets them die, and then others, which take their addresses. In between it prints the time.
// With an argument it first prints its pid, and waits for its input to end.
function generation(name, count) {
  for (let i = 0; i < count; i++) {
    const made = (0, eval)(`(function ${name}_${i}(n) { let s = ${i}; for (let k = 0; k < n; k++) s = (s * 31 + k) | 0; return s; })`);
    for (let j = 0; j < 50; j++) made(5000);
    if (i % 50 === 49) gc();
  }
}

generation("early", 400);
if (process.argv[2]) {
  console.log(String(process.pid));
  require("fs").readFileSync(0);
}
gc();
console.log(String(process.hrtime.bigint()));
for (const end = Date.now() + 700; Date.now() < end; ) generation("late", 50);
