import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { run } from './programs';

const FILES = {
  'README.md': `# Greenhouse

A scratch project for trying Offshoot.

1. Click the Offshoot icon in the activity bar, then **Try a Shell Command**. It needs no model or key.
2. The diff opens when the command ends. This folder has not changed yet.
3. Press **Land** in the diff's title bar.
`,
  'index.html': `<!doctype html>
<title>Greenhouse</title>
<link rel="stylesheet" href="style.css">
<h1>Greenhouse</h1>
<ul id="plants"></ul>
<script src="src/plants.js"></script>
<script src="src/page.js"></script>
`,
  'style.css': 'body {\n  font-family: system-ui;\n  margin: 3rem;\n}\n',
  'src/plants.js': `const plants = [
  { name: 'Basil', everyDays: 2, wateredDaysAgo: 2 },
  { name: 'Fern', everyDays: 4, wateredDaysAgo: 1 },
  { name: 'Cactus', everyDays: 21, wateredDaysAgo: 30 },
];

function needsWater(plant) {
  return plant.wateredDaysAgo > plant.everyDays;
}
`,
  'src/page.js': `for (const plant of plants) {
  const item = document.createElement('li');
  item.textContent = needsWater(plant) ? \`\${plant.name}: water me\` : plant.name;
  document.querySelector('#plants').append(item);
}
`,
};

/** Makes a small repository in `parent`, and gives its path. */
export function createSample(parent: string): string {
  const cwd = join(parent, 'greenhouse');
  for (const [path, text] of Object.entries(FILES)) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  }
  const identity = ['-c', 'user.name=Sample', '-c', 'user.email=sample@example.invalid', '-c', 'commit.gpgSign=false'];
  run('git', ['init', '--quiet', '--initial-branch=main'], { cwd });
  run('git', ['add', '.'], { cwd });
  run('git', [...identity, 'commit', '--quiet', '--no-verify', '-m', 'Plant the first pots'], { cwd });
  return cwd;
}
