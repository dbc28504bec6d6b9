// Labels for jitstack's samples. This is plain JavaScript, and loads nothing: at each sample, the agent follows the
// chain of awaits to `labelled`, and reads the labels from its `this`.
'use strict';

const SEPARATOR = '\x1f';
const LONGEST_TEXT = 200;

function field(value) {
  const text = String(value).slice(0, LONGEST_TEXT);
  return (text.includes(SEPARATOR) ? text.replaceAll(SEPARATOR, ' ') : text) + SEPARATOR;
}

// The agent sees an async function only once that has been suspended.
async function labelled(work) {
  await null;
  return await work();
}

// Calls `work` in the next microtask, and returns a promise of its result. The samples of `work`, and of all that it
// awaits, have the labels, beside those of any outer call.
exports.withLabels = function withLabels(labels, work) {
  let text = 'jitstack labels' + SEPARATOR;
  for (const key of Object.keys(labels)) text += field(key) + field(labels[key]);
  return labelled.call(text, work);
};
