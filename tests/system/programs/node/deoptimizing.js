// node --allow-natives-syntax deoptimizing.js: has `victim` optimised and deoptimized again and again.
function victim(box) {
  return box.value + 1;
}

function outer() {
  for (const end = process.cpuUsage().user + 1200000; process.cpuUsage().user < end;) {
    %PrepareFunctionForOptimization(victim);
    victim({ value: 1 });
    %OptimizeFunctionOnNextCall(victim);
    victim({ value: 1 });
    victim({ other: 1, value: 1 });
    %ClearFunctionFeedback(victim);
  }
}

outer();
