// Goes down a path that differs each time, and works at its bottom. Arguments: the depth, and seconds.
function work(x) {
  for (let i = 0; i < 200000; i++) x = (x * 33 + i) & 0xffff;
  return x;
}

function even(depth, path) {
  return 1 + (depth === 0 ? work(path) : (path >> depth % 8 & 1) === 0 ? even(depth - 1, path) : odd(depth - 1, path));
}

function odd(depth, path) {
  return 2 + (depth === 0 ? work(path) : (path >> depth % 8 & 1) === 0 ? even(depth - 1, path) : odd(depth - 1, path));
}

function main(depth, seconds) {
  for (let path = 0, end = Date.now() + seconds * 1000; Date.now() < end; path++) even(depth, path);
}

main(Number(process.argv[2]), Number(process.argv[3]));
