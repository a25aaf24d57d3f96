import { posix } from 'node:path';
import picomatch from 'picomatch';
import { baseName } from '../system/paths';
import type { OpenThread } from '../threads/open';

const WELL_KNOWN = picomatch(
  [
    '{package,package-lock,npm-shrinkwrap,deno,composer,vcpkg,packages.lock}.json',
    'deno.jsonc',
    'pnpm-{lock,workspace}.yaml',
    '.{npmrc,yarnrc,yarnrc.yml,pnpmfile.cjs}',
    '*.{lock,lockb,lockfile}',
    'requirements*.{txt,in}',
    'constraints*.txt',
    '{pyproject,Cargo,pixi,libs.versions,Project}.toml',
    'setup.{py,cfg}',
    'Pipfile',
    'environment.{yml,yaml}',
    'go.{mod,sum,work}',
    '{Gemfile,Podfile,Cartfile}',
    '*.{gemspec,csproj,fsproj,cabal}',
    'pom.xml',
    '{build,settings}.gradle{,.kts}',
    'build.sbt',
    'packages.config',
    'Directory.Packages.props',
    'Package.{swift,resolved}',
    'pubspec.yaml',
    'mix.exs',
    'stack.yaml',
    'conanfile.{txt,py}',
    'flake.nix',
    'MODULE.bazel',
    '.gitmodules',
    '.worktreeinclude',
  ],
  { dot: true },
);
const OWN_CONFIG = /(^|\/)\.offshoot\/config(\.local)?\.json$/;

export function isWellKnownManifest(path: string): boolean {
  return WELL_KNOWN(baseName(path));
}

/** The paths that decide what gets installed, so that checks which pass in the tree may not pass after landing. */
export function manifestsAmong(changes: { path: string }[], { config, thread }: OpenThread): string[] {
  const { subfolder } = thread.facts;
  const words = config.threads.setup.flatMap((command) => [...command.matchAll(/"([^"]+)"|'([^']+)'|([^\s;&|<>()="']+)/g)]);
  const namedBySetup = new Set(
    words.map((word) => posix.join(subfolder, (word[1] ?? word[2] ?? word[3] ?? '').replace(/^\$\{?OFFSHOOT_TREE\}?\//, ''))),
  );
  const patterns = config.verify.dependencies.flatMap((pattern) => {
    const bare = pattern.replace(/^\.?\/|\/$/g, '');
    const whole = posix.join(subfolder, pattern.replace(/\/$/, '').includes('/') ? bare : `**/${bare}`);
    return [whole, `${whole}/**`];
  });
  const isDeclared = picomatch(patterns, { dot: true });
  return changes
    .map(({ path }) => path)
    .filter((path) => isWellKnownManifest(path) || OWN_CONFIG.test(path) || namedBySetup.has(path) || isDeclared(path));
}
