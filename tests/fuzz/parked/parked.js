// Waits for input below frames of each tier, inlined ones and builtins.
const fs = require("fs");
let action = () => 0;

function leaf(x) { return action(x) + 1; }
function inlined(x) { return leaf(x) + 1; }
function optimised(x) { return [x].map(inlined)[0] + 1; }
function baseline(x) { return optimised(x) + 1; }
class Größe {
  get 値() { return baseline(1); }
}

for (const each of [leaf, inlined, optimised]) %PrepareFunctionForOptimization(each);
for (let i = 0; i < 20; i++) {
  action = new Function(`return ${i}`);
  baseline(i);
}
%OptimizeFunctionOnNextCall(optimised);
%CompileBaseline(baseline);
baseline(0);
action = () => fs.writeSync(1, "parked\n") + fs.readSync(0, Buffer.alloc(1));
eval("(function evaluated() { return new Größe().値; })")();
