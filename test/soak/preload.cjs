// Loaded into a backend with --require. It wraps every call that writes, and strikes at one of them as the plan in
// $FAULTS/plan says: see faulty-backend.ts. The product knows nothing of it.
/* global require, Buffer */
/* eslint-disable @typescript-eslint/no-require-imports */
const childProcess = require('node:child_process');
const fs = require('node:fs');
const { join } = require('node:path');

const real = { ...fs };
const [PLAN, STRUCK] = ['plan', 'struck'].map((name) => join(process.env.FAULTS, name));
const WRITING_GIT = /^(worktree|update-ref|read-tree|update-index|pack-objects|branch)$/;
const NEEDS_SPACE = /^(open|write|mkdir|mkdtemp|link|symlink|copyFile|git (?!update-ref))/;
/** A kill at one of these leaves what a kill at the next step does, but for a temporary file's details. */
const UNSEEN_BY_KILL = /^(sync|fchown|fchmod|utimes) /;

const paths = new Map();
let seen = { plan: undefined, counts: new Map() };
let isNested = false;

function unwrapped(call) {
  const before = isNested;
  isNested = true;
  try {
    return call();
  } finally {
    isNested = before;
  }
}

function readPlan() {
  try {
    return real.existsSync(PLAN) ? JSON.parse(unwrapped(() => real.readFileSync(PLAN, 'utf8'))) : undefined;
  } catch {
    return undefined; // it has just been withdrawn
  }
}

/** Names a step so that it has the same name in every attempt. */
function nameOf(action, target) {
  const place = String(target)
    .replace(/\/trash\/.*/, '/trash/*')
    .replace(/\/objects\/\w\w(\/\w+)?$/, '/objects/*')
    .replace(/\/tmp_\w+/, '/tmp_*');
  return `${action} ${place.replace(/^.*?\/os-\w+\//, '').replace(/[0-9a-f]{8,}/g, '#')}`;
}

/** The plan, if it is to strike at this step. */
function planFor(action, target) {
  const plan = isNested || /\/(run|builds)\//.test(target) ? undefined : readPlan();
  if (!plan) return undefined;
  return unwrapped(() => {
    const name = nameOf(action, target);
    if (plan.fault === 'ENOSPC' && !NEEDS_SPACE.test(name)) return undefined;
    if (real.existsSync(STRUCK)) return plan.fault === 'ENOSPC' ? plan : undefined;
    if (plan.fault === 'kill' && UNSEEN_BY_KILL.test(name)) return undefined;
    if (seen.plan !== plan.id) seen = { plan: plan.id, counts: new Map() };
    const count = (seen.counts.get(name) ?? 0) + 1;
    seen.counts.set(name, count);
    const step = `${name} (${count})`;
    if (plan.tried.includes(step) || (name.includes('*') && count > plan.mostAlike) || !new RegExp(plan.only).test(step)) return undefined;
    real.writeFileSync(STRUCK, step);
    return plan;
  });
}

/** Returns the error for the call to fail with, if any. */
function strike(plan, action, target) {
  if (plan.fault === 'kill') process.kill(process.pid, 'SIGKILL');
  if (plan.fault === 'save') return void unwrapped(() => real.writeFileSync(plan.file, plan.content));
  return Object.assign(new Error(`${plan.fault}: injected, ${action} '${target}'`), { code: plan.fault, syscall: action });
}

function step(action, target, tear) {
  const plan = planFor(action, target);
  if (plan && plan.fault !== 'save') unwrapped(() => tear?.());
  const error = plan && strike(plan, action, target);
  if (error) throw error;
}

const pathOf = (target) => String(paths.get(target) ?? target);
const firstHalf = (data) => Buffer.from(data).subarray(0, Buffer.byteLength(data) >> 1);

function isPresent(path) {
  try {
    return Boolean(real.lstatSync(path));
  } catch {
    return false;
  }
}

/** For each function, the step that a call is, if it is one. */
const STEPS = {
  open: (path, flags) => (/w/.test(flags) || (/a/.test(flags) && !isPresent(path))) && step('open', path),
  writeFile: (target, data, options) => step('write', pathOf(target), () => real.writeFileSync(target, firstHalf(data), options)),
  mkdir: (path) => !isPresent(path) && step('mkdir', path),
  rm: (path) => isPresent(path) && step('rm', path),
  rename: (from, to) => isPresent(from) && step('rename', /\/trash\//.test(to) ? from : to),
};
for (const action of ['link', 'symlink', 'copyFile']) STEPS[action] = (_from, to) => step(action, to);
for (const action of ['unlink', 'rmdir', 'mkdtemp', 'truncate', 'utimes', 'fchmod', 'fchown'])
  STEPS[action] = (target) => step(action, pathOf(target));

for (const [action, before] of Object.entries(STEPS)) {
  fs[`${action}Sync`] = (...args) => {
    before(...args);
    const result = unwrapped(() => real[`${action}Sync`](...args));
    if (action === 'open') paths.set(result, args[0]);
    return result;
  };
  const promised = fs.promises[action];
  if (!promised) continue;
  fs.promises[action] = async (...args) => {
    before(...args);
    const result = await promised(...args);
    return action === 'open' ? watchHandle(result, args[0]) : result;
  };
}

function watchHandle(handle, path) {
  const { writeFile, datasync } = handle;
  paths.set(handle.fd, path);
  handle.writeFile = async (data) => (STEPS.writeFile(handle.fd, data), writeFile.call(handle, data));
  handle.datasync = async () => (step('sync', path), datasync.call(handle));
  return handle;
}

fs.fdatasync = (descriptor, done) => {
  try {
    step('sync', pathOf(descriptor));
  } catch (error) {
    return process.nextTick(done, error);
  }
  real.fdatasync(descriptor, done);
};

const { spawn } = childProcess;
childProcess.spawn = (command, args, options) => {
  const verb = command === 'git' && args.find((arg) => WRITING_GIT.test(arg));
  if (!verb) return spawn(command, args, options);
  try {
    step('git', verb);
  } catch ({ code }) {
    return spawn(
      'sh',
      ['-c', `echo "fatal: ${code === 'ENOSPC' ? 'No space left on device' : 'Input/output error'}" >&2; exit 128`],
      options,
    );
  }
  const child = spawn(command, args, options);
  if (readPlan()?.fault === 'kill') step('during git', verb); // git outlives the backend
  return child;
};
