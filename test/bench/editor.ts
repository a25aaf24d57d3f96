import { setTimeout as sleep } from 'node:timers/promises';
import type { Locator } from 'playwright-core';
import { RunningBackend } from '../support/running-backend';
import { Workbench } from '../support/workbench';
import { edit, figure, median, quiet, timed } from './measure';
import { checkOut, type BenchProject } from './projects';
import { longThread } from './scale';
import { startThread } from './versus';

async function withWorkbench<T>(work: (wb: Workbench, backend: RunningBackend) => Promise<T>) {
  const wb = await Workbench.start();
  const backend = new RunningBackend({ home: wb.home, config: { agents: { default: 'shell' } } });
  try {
    return await work(wb, backend);
  } catch (error) {
    console.error(`See ${await wb.screenshot('bench')}`);
    throw error;
  } finally {
    await wb.close();
    await backend.dispose();
  }
}

/** From the press of the button until `shown` is on the screen. Playwright's own waiting backs off, so this polls. */
async function clickUntil(wb: Workbench, target: Locator, shown: () => Locator) {
  await target.hover();
  await sleep(700);
  const [ms] = await timed(async () => {
    await wb.page.mouse.down();
    await wb.page.mouse.up();
    const deadline = Date.now() + 60_000;
    while (
      !(await shown()
        .isVisible()
        .catch(() => false))
    ) {
      if (Date.now() > deadline) throw new Error(`${shown()} did not show.`);
      await sleep(10);
    }
  });
  return ms;
}

async function action(row: Locator, name: string) {
  await row.hover();
  return row.getByRole('button', { name });
}

const closeAll = async (wb: Workbench) => {
  await wb.palette('Notifications: Clear All Notifications');
  if (await wb.tab('').isVisible()) await wb.palette('View: Close All Editor Groups');
};
const diffShown = (wb: Workbench) => () => wb.page.locator('.multiDiffEntry .view-line').filter({ visible: true }).first();
const asRows = (samples: Map<string, number[]>) => [
  ['Click', 'Median'],
  ...[...samples].map(([name, values]) => [name, figure(median(values))]),
];

export function clicks(project: BenchProject) {
  return withWorkbench(async (wb, backend) => {
    const samples = new Map<string, number[]>();
    const measure = async (name: string, target: Locator, shown: () => Locator) => {
      await quiet(backend);
      samples.set(name, [...(samples.get(name) ?? []), await clickUntil(wb, target, shown)]);
    };
    const first = await backend.call('thread/new', { project: project.path, title: 'First' });
    await wb.open(project.path);
    const composer = () => wb.webview().getByRole('textbox', { name: 'Prompt' });
    const modal = (name: string) => wb.page.locator('.monaco-dialog-box').getByRole('button', { name, exact: true });

    for (let round = 0; round < 3; round++) {
      await measure('New Thread, to its composer', await action(wb.row('project'), 'New Thread'), composer);
      const { id: thread, tree } = (await backend.call('thread/list', {})).at(-1)!;
      await backend.call('thread/update', { thread, title: 'Timed' });
      await backend.call('run/ask', { thread, text: 'true' });
      edit(tree.path, project.pick(round), 'an edit');
      await measure('Restore Files to Here, to its preview', wb.webview().getByRole('button', { name: 'Restore Files to Here' }), () =>
        modal('Restore'),
      );
      await measure('Restore, to its notice', modal('Restore'), () => wb.webview().getByRole('button', { name: 'Undo Last Restore' }));
      await closeAll(wb);
      await backend.call('snapshot/restore', { thread, to: { undo: true } });
      await measure('Review Changes, to the diff', await action(wb.row('Timed'), 'Review Changes'), diffShown(wb));
      await measure(
        'Land, to its message',
        wb.page
          .locator('.part.editor .editor-actions')
          .getByRole('button', { name: /^Land$/ })
          .first(),
        () => wb.toast('Landed'),
      );
      await closeAll(wb);
      await backend.call('changeset/undo', { project: project.path });
      await backend.call('thread/delete', { thread, confirm: (await backend.call('thread/deletePreview', { thread })).token });
    }
    await backend.call('thread/delete', { thread: first.id });

    await wb.palette('Developer: Show Running Extensions');
    const activation = await wb.page
      .locator('.runtime-extensions-editor .extension')
      .filter({ hasText: 'Offshoot' })
      .locator('.activation-time')
      .innerText();
    return [...asRows(samples), ['Activation, as VS Code reports it', /\d+/.exec(activation)![0]]];
  });
}

export function crowdedViews() {
  return withWorkbench(async (wb, backend) => {
    const samples = new Map<string, number[]>();
    const measure = async (name: string, prepare: () => Promise<Locator>, shown: () => Locator) => {
      await quiet(backend);
      samples.set(name, []);
      for (let round = 0; round < 3; round++) samples.get(name)!.push(await clickUntil(wb, await prepare(), shown));
      console.error(`  ${name}: ${samples.get(name)!.map(figure).join(', ')}`);
    };
    const medium = await checkOut('medium', wb.root);
    const changed = await backend.call('thread/new', { project: medium.path, title: 'Many files' });
    edit(changed.tree.path, medium.pick(0, 5000), 'an edit');
    await backend.call('changeset/get', { thread: changed.id });
    await wb.open(medium.path);
    await measure(
      'A changeset of 5,000 files',
      () => closeAll(wb).then(() => action(wb.row('Many files'), 'Review Changes')),
      diffShown(wb),
    );

    const small = await checkOut('small', backend.root);
    const { id: long } = await backend.call('thread/new', { project: small.path, title: 'Long' });
    await longThread(backend, long, 1000);
    await wb.open(small.path);
    await measure(
      'A thread of 1,000 prompts',
      () => closeAll(wb).then(() => wb.row('Long')),
      () => wb.webview().getByRole('article', { name: 'Prompt 1000' }),
    );
    await closeAll(wb);

    for (let made = 1; made < 500; made++) await startThread(backend, small);
    const railTab = async () => {
      await wb.showView(/^Explorer/);
      // Unlike the browser's reload, this one saves which view is open.
      await Promise.all([wb.page.waitForEvent('load'), wb.palette('Developer: Reload Window')]);
      await wb.page.locator('.explorer-folders-view .monaco-list-row').first().waitFor();
      await sleep(5000);
      return wb.page.locator('.part.activitybar').getByRole('tab', { name: /^Offshoot/ });
    };
    await measure('A rail of 500 threads, after a reload', railTab, () => wb.row('New thread'));
    return asRows(samples);
  });
}
