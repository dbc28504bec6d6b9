// Prints the milliseconds of CPU time that its collections took. It allocates too little between them to cause others.
const kept = new Array(100000);
let collecting = 0;
for (let round = 0; round < 200; round++) {
  for (let i = 0; i < 5000; i++) kept[(round * 5000 + i) % kept.length] = { id: i, parts: [i, round] };
  const before = process.cpuUsage();
  if (round % 8) gc({ type: 'minor' });
  else gc();
  const { user, system } = process.cpuUsage(before);
  collecting += (user + system) / 1000;
}
console.log(collecting);
