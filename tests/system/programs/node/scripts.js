// Runs one function in each kind of script. Each calls `spin`, which prints where V8 says that the call is.
const fs = require('fs');
const vm = require('vm');

globalThis.spin = function spin() {
  const [, name, place] = /at (?:\S+\.)?(\S+) \((?:eval at .*, )?(.*)\)/.exec(new Error().stack.split('\n')[2]);
  console.log(JSON.stringify([name, place]));
  for (const end = process.cpuUsage().user + 40000; process.cpuUsage().user < end;) for (let i = 0; i < 1e5; i++);
};

const call = (name) => `(function ${name}() { spin(); })();`;

function file(name, text) {
  fs.writeFileSync(name, text);
  return fs.realpathSync(name);
}

const starts = {
  plain: '',
  mark: '\ufeff',
  shebang: '#!/usr/bin/env node\n',
  crlf: '// one\r\n// two\r\n',
  cr: '// one\r// two\r',
  separator: '/* one\u2028two\u2029 */',
  astral: '"\u{1f600}\u{1f600}é";',
  bundle: 'void 0;'.repeat(20000),
};

async function main() {
  for (const [name, start] of Object.entries(starts)) {
    require(file(`${name}.cjs`, start + call(`${name}_cjs`)));
    await import(file(`${name}.mjs`, start + call(`${name}_mjs`)));
  }
  const offsets = { ahead: [10, 7], back: [-1, -5] };
  for (const [where, [lineOffset, columnOffset]] of Object.entries(offsets)) {
    const start = lineOffset < 0 ? '\n' : '';
    for (const [kind, end] of Object.entries({ bare: '', named: '\n//# sourceURL=named.js' })) {
      const options = { filename: '/virtual.js', lineOffset, columnOffset };
      new vm.Script(start + call(`script_${where}_${kind}`) + end, options).runInThisContext();
      vm.compileFunction(start + call(`function_${where}_${kind}`) + end, ['a'], options)();
    }
  }
  new Function('a', 'b', call('constructed'))();
  new Function(`${call('constructed_named')}\n//# sourceURL=constructed.js`)();
  eval(`\n ${call('direct_eval')}`);
  (0, eval)(`\n\n${call('named_eval')}//# sourceURL=evaluated.js`);
}

main();
