// node loader.js hook|runner FILE.ts: compiles TypeScript in memory with an inline map, as ts-node and test runners do.
const fs = require('fs');
const vm = require('vm');
const typescript = require(process.env.TYPESCRIPT);

const [, , style, name] = process.argv;

function compile(fileName) {
  const compilerOptions = { target: 'es2020', inlineSourceMap: true, inlineSources: style === 'hook' };
  return typescript.transpileModule(fs.readFileSync(fileName, 'utf8'), { fileName, compilerOptions }).outputText;
}

const filename = fs.realpathSync(name);
if (style === 'hook') {
  require.extensions['.ts'] = (module) => module._compile(compile(filename), filename);
  require(filename);
} else {
  const wrapper = '(function (require) {';
  vm.runInThisContext(`${wrapper}${compile(filename)}\n})`, { filename, columnOffset: -wrapper.length })(require);
}
