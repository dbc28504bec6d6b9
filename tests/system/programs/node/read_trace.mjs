// Loads a trace into the engine of Chrome's DevTools, and prints each slice's name and samples.
// Arguments: the engine's analyze-trace.mjs, and the trace.
import assert from "node:assert";
import { pathToFileURL } from "node:url";

const { analyzeTrace } = await import(pathToFileURL(process.argv[2]));
const { parsedTrace } = await analyzeTrace(process.argv[3]);
const slices = [];

// Time in which no other slice is inside this one must be that of samples of its own.
function visit({ entry, children, selfTime }) {
  assert(!selfTime || entry.args?.samples, `${entry.name} at ${entry.ts} has lost the slices inside it`);
  slices.push([entry.name, entry.args?.samples ?? 0]);
  children.forEach(visit);
}

for (const { threads } of parsedTrace.data.Renderer.processes.values()) {
  for (const { tree } of threads.values()) tree.roots.forEach(visit);
}
console.log(JSON.stringify(slices));
