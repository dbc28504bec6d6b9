// node statements.js KIND...: each kind has four statements that take equally long, with no call or branch between them.
const kinds = {
  integers(x, m) {
    for (let i = 0; i < 200; i++) {
      x = ((((x * 3 + 1) % m * 5 + 2) % m * 7 + 3) % m * 9 + 4) % m; // integers
      x = ((((x * 11 + 1) % m * 13 + 2) % m * 15 + 3) % m * 17 + 4) % m; // integers
      x = ((((x * 19 + 1) % m * 21 + 2) % m * 23 + 3) % m * 25 + 4) % m; // integers
      x = ((((x * 27 + 1) % m * 29 + 2) % m * 31 + 3) % m * 33 + 4) % m; // integers
    }
    return x;
  },
  floats(x, m) {
    for (let i = 0; i < 200; i++) {
      x = ((((x * 3.5 + 1) / m * 5.5 + 2) / m * 7.5 + 3) / m * 9.5 + 4) / m; // floats
      x = ((((x * 1.5 + 1) / m * 2.5 + 2) / m * 4.5 + 3) / m * 6.5 + 4) / m; // floats
      x = ((((x * 3.25 + 1) / m * 5.25 + 2) / m * 7.25 + 3) / m * 9.25 + 4) / m; // floats
      x = ((((x * 1.25 + 1) / m * 2.25 + 2) / m * 4.25 + 3) / m * 6.25 + 4) / m; // floats
    }
    return x;
  },
  bits(x, m) {
    for (let i = 0; i < 200; i++) {
      x ^= x << 13; x ^= x >> 17; x ^= x << 5; x ^= x << 11; x ^= x >> 7; x ^= m; // bits
      x ^= x << 12; x ^= x >> 16; x ^= x << 4; x ^= x << 10; x ^= x >> 6; x ^= m; // bits
      x ^= x << 15; x ^= x >> 19; x ^= x << 3; x ^= x << 14; x ^= x >> 9; x ^= m; // bits
      x ^= x << 18; x ^= x >> 21; x ^= x << 2; x ^= x << 20; x ^= x >> 8; x ^= m; // bits
    }
    return x;
  },
};

for (const name of process.argv.slice(2))
  for (const end = process.cpuUsage().user + 600000; process.cpuUsage().user < end;)
    for (let i = 0; i < 1000; i++) globalThis.sink = kinds[name](i, 1000003);
