// Calls that alternate with other statements, for the interpreter.
function leaf() { return 1; }

function work(o, a) {
  let x = 1;
  for (let i = 0; i < 1000; i++) {
    leaf(); // call
    x = (x * 3 + 7) % 1001 - (x >> 1 & 5);
    leaf(); // call
    o.p = o.q;
    leaf(); // call
    a[1] = a[2];
    leaf(); // call
    o.q = x;
  }
}

for (const end = process.cpuUsage().user + 1000000; process.cpuUsage().user < end;) work({ p: 1, q: 2 }, [1, 2, 3]);
