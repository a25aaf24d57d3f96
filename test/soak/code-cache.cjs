// Loaded into a backend with --require. The crash tests start hundreds, and each would compile the same bundle again.
/* global require */
/* eslint-disable @typescript-eslint/no-require-imports */
const { existsSync, readFileSync, renameSync, writeFileSync } = require('node:fs');
const Module = require('node:module');
const { dirname, join } = require('node:path');
const { Script } = require('node:vm');

const CACHE = join(process.env.FAULTS, 'code');
const compile = Module.prototype._compile;

Module.prototype._compile = function (source, file, ...rest) {
  if (!file.endsWith('backend.js')) return compile.call(this, source, file, ...rest);
  const script = new Script(Module.wrap(source), { filename: file, cachedData: existsSync(CACHE) ? readFileSync(CACHE) : undefined });
  // On the way out it holds every function that has run.
  process.once('exit', () => (writeFileSync(`${CACHE}.new`, script.createCachedData()), renameSync(`${CACHE}.new`, CACHE)));
  return script.runInThisContext()(this.exports, Module.createRequire(file), this, file, dirname(file));
};
