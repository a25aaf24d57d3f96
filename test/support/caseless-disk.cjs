// Loaded into a backend with --require. It makes `node:fs` answer to a name in any case or Unicode form, as macOS does.
/* global require */
/* eslint-disable @typescript-eslint/no-require-imports */
const fs = require('node:fs');
const { basename, dirname, join } = require('node:path');

const { existsSync, readdirSync } = fs;
const folded = (name) => name.normalize().toLowerCase();

function listed(path) {
  if (typeof path !== 'string' || existsSync(path)) return path;
  const [folder, name] = [listed(dirname(path)), basename(path)];
  const names = existsSync(`${folder}/.`) ? readdirSync(folder) : [];
  return join(folder, names.find((other) => folded(other) === folded(name)) ?? name);
}

function wrap(name, ...pathArguments) {
  const real = fs[name];
  fs[name] = (...args) => real(...args.map((arg, at) => (pathArguments.includes(at) ? listed(arg) : arg)));
}

for (const name of ['lstat', 'stat', 'readdir', 'open', 'readlink', 'mkdir', 'rmdir', 'unlink', 'chmod']) wrap(`${name}Sync`, 0);
for (const name of ['link', 'rename', 'copyFile']) wrap(`${name}Sync`, 0, 1);
wrap('symlinkSync', 1);
