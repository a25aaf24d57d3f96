import axe from 'axe-core';
import { join } from 'node:path';
import type { FrameLocator, Locator } from 'playwright-core';
import { expect } from 'vitest';
import type { Workbench } from './workbench';
import { eventually } from './workbench-steps';

export const button = (within: FrameLocator | Locator, name: string | RegExp) => within.getByRole('button', { name, exact: true });
export const sees = (within: FrameLocator | Locator, text: string | RegExp) => within.getByText(text).first().waitFor();
export const promptBox = (tab: FrameLocator) => tab.getByRole('textbox', { name: 'Prompt' });
export const turn = (tab: FrameLocator, prompt: number) => tab.getByRole('article', { name: `Prompt ${prompt}`, exact: true });
export const ended = (tab: FrameLocator, prompt: number) => turn(tab, prompt).locator('.run-facts').waitFor();

export async function send(tab: FrameLocator, text: string) {
  await promptBox(tab).fill(text);
  await promptBox(tab).press('Enter');
}

/** The visible webview that has `selector`. It is tied to that webview, whichever tabs open later. */
export async function webviewWith(wb: Workbench, selector: string) {
  let found: FrameLocator | undefined;
  await eventually(async () => {
    const names = await wb.page
      .locator('iframe.webview.ready:visible')
      .evaluateAll((frames) => frames.map((frame) => frame.getAttribute('name')));
    for (const name of names) {
      const view = wb.page.frameLocator(`iframe.webview[name="${name}"]`).frameLocator('#active-frame');
      if (await view.locator(selector).first().isVisible()) found = view;
    }
    return found !== undefined;
  }).toBe(true);
  return found!;
}

export const pageTitled = (wb: Workbench, title: string) => webviewWith(wb, `h1:text-is(${JSON.stringify(title)})`);

export const closeTab = (wb: Workbench, title: RegExp) =>
  wb
    .tab(title)
    .getByRole('button', { name: /^Close/ })
    .click();
/** A run that changed files opens their review. */
export async function closeReview(wb: Workbench) {
  await wb.page.locator('.multiDiffEntry .view-line').first().waitFor({ state: 'attached' });
  await closeTab(wb, /^Review /);
}

/** They cover the composer's buttons. */
export const clearToasts = (wb: Workbench) => wb.palette('Notifications: Clear All Notifications');

export async function closeEditors(wb: Workbench) {
  if (await wb.toast('').isVisible()) await clearToasts(wb);
  const tabs = wb.page.locator('.part.editor .tab');
  if ((await tabs.count()) > 0) await wb.palette('View: Close All Editor Groups');
  await eventually(() => tabs.count()).toBe(0);
}

const THEMES: Record<string, string> = { dark: 'Dark Modern', 'high-contrast': 'Dark High Contrast', light: 'Light Modern' };

async function switchTheme(wb: Workbench, view: FrameLocator, theme: string) {
  await wb.palette('Preferences: Color Theme');
  await wb.page.getByPlaceholder(/^Select Color Theme/).fill(THEMES[theme]);
  await wb.pick(THEMES[theme]);
  await view.locator(`body.vscode-${theme}`).waitFor({ state: 'attached' });
}

async function violations(view: FrameLocator) {
  const frame = (await (await view.locator('body').elementHandle())!.ownerFrame())!;
  if (!(await frame.evaluate('"axe" in window'))) await frame.evaluate(axe.source);
  const results: axe.AxeResults = await frame.evaluate('axe.run(document, { resultTypes: ["violations"], preload: false })');
  return results.violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html.slice(0, 120)} ${node.any[0]?.message ?? ''}`),
  );
}

/** Checks a page with axe-core. With OFFSHOOT_LOOKS set to a folder, it does so in every theme and at two widths, and saves pictures there. */
export async function checkAccessible(wb: Workbench, view: FrameLocator, name: string) {
  expect.soft(await violations(view), name).toEqual([]);
  const folder = process.env.OFFSHOOT_LOOKS;
  if (!folder) return;
  const viewport = wb.page.viewportSize()!;
  for (const theme of Object.keys(THEMES)) {
    await switchTheme(wb, view, theme);
    for (const width of [760, viewport.width]) {
      await wb.page.setViewportSize({ ...viewport, width });
      expect.soft(await violations(view), `${name}, ${theme}, ${width}`).toEqual([]);
      await view.owner().screenshot({ path: join(folder, `${name}-${theme}-${width}.png`) });
    }
  }
}
