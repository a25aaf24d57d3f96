// Retakes the README's pictures, in a real VS Code. The agent is the bundled pi, and its model is the tests' scripted one.
import { join } from 'node:path';
import { connect } from '../../server/client/connect';
import type { Backend } from '../../server/protocol/connection';
import { startModelServer } from '../support/model-server';
import { Workbench } from '../support/workbench';
import { DIST, ROOT } from '../../scripts/lib/bundle';
import { main } from '../../scripts/lib/main';
import { createSample } from '../../scripts/lib/sample';
import { packageExtension } from '../../scripts/lib/vsix';

const FOLDER = join(ROOT, 'media/screenshots');
const TITLE = 'Water on time';

const FIX = `[[say \`needsWater\` compares with \`>\`, so a plant is reported a day late.]]
[[edit src/plants.js | wateredDaysAgo > plant | wateredDaysAgo >= plant]] [[say Basil now shows as due today.]]`;
const HIGHLIGHT = `[[edit src/page.js |   document.query |   item.classList.toggle('thirsty', needsWater(plant));\\n  document.query]]
[[edit style.css | 3rem;\\n} | 3rem;\\n}\\n\\n.thirsty {\\n  color: firebrick;\\n}]] [[say Plants that are due get the class \`thirsty\`, and show in red.]]`;

/** The scripted model takes its lines from the request, so they travel as an attached selection. */
function ask(backend: Backend, thread: string, text: string, path: string, script: string): Promise<unknown> {
  const attachments = [{ path, selection: { startLine: 1, endLine: 5, text: script } }];
  return backend.call('run/ask', { thread, text, attachments, choice: { mode: 'edits' } });
}

async function stage(backend: Backend, project: string): Promise<void> {
  const rename = await backend.call('thread/new', { project, title: 'Add a licence', choice: { agent: 'shell' } });
  await backend.call('run/ask', { thread: rename.id, text: 'echo MIT > LICENSE' });
  await backend.call('changeset/land', { thread: rename.id });
  const { id: thread } = await backend.call('thread/new', { project, title: TITLE });
  await ask(backend, thread, 'Basil is due today, but the page does not say so. Why?', 'src/plants.js', FIX);
  await ask(backend, thread, 'Make the thirsty plants stand out.', 'src/page.js', HIGHLIGHT);
  const fork = await backend.call('thread/fork', { thread, prompt: 1 });
  await backend.call('thread/update', { thread: fork.id, title: 'Try reminders' });
}

main(async () => {
  await packageExtension();
  const model = await startModelServer();
  const workbench = await Workbench.start({
    settings: { 'workbench.colorTheme': 'Dark Modern', 'window.title': 'greenhouse', 'editor.fontSize': 12 },
  });
  try {
    const project = createSample(workbench.root);
    const backend = await connect({ dist: DIST, env: { PATH: process.env.PATH, HOME: workbench.root, OFFSHOOT_HOME: workbench.home } });
    await backend.call('project/save', {
      project,
      layer: 'user',
      values: { 'agents.pi.baseUrl': model.url, 'agents.pi.model': 'scripted-a' },
    });
    await stage(backend, project);
    backend.close();

    await workbench.page.setViewportSize({ width: 1660, height: 940 });
    await workbench.open(project);
    await workbench.row(TITLE).click();
    await workbench.webview().getByText('show in red').waitFor();
    await workbench.expand(workbench.row(TITLE));
    await workbench.expand(workbench.row('Changes'));
    await workbench.row('Changes').click();
    await workbench.diffLine('thirsty').waitFor();
    await workbench.settle();
    console.log(await workbench.screenshot('review', FOLDER));

    await workbench.palette('View: Close All Editor Groups');
    await workbench.page.setViewportSize({ width: 1280, height: 640 });
    await workbench.row('Storage').click();
    await workbench.webview().getByText(TITLE).first().waitFor();
    await workbench.settle();
    console.log(await workbench.screenshot('storage', FOLDER));
  } finally {
    await workbench.close();
    await model.close();
  }
});
