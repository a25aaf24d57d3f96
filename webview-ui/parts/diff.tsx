import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { DiffRow } from '../text/diff-rows';
import { printable } from '../text/format';
import { highlight, languageOf } from '../text/highlight';
import { sanitised } from './html';
import { useFirst } from './layout';

const SIGNS = { added: '+', removed: '-', same: ' ', gap: '⋯' };

function rowHtml({ kind, text, line }: DiffRow, numbered: boolean, language?: string): string {
  const number = numbered ? `<span class="diff-number">${line ?? ''}</span>` : '';
  return `<div class="diff-row ${kind}">${number}<span class="diff-sign">${SIGNS[kind]}</span><code>${highlight(printable(text), language)}</code></div>`;
}

export function Diff({ path, rows, numbered = false }: { path: string; rows: DiffRow[]; numbered?: boolean }): VNode {
  const [shown, more] = useFirst(rows, 120);
  const html = useMemo(() => sanitised(shown.map((row) => rowHtml(row, numbered, languageOf(path))).join('')), [rows, shown.length]);
  return (
    <>
      <div class="diff" role="group" aria-label={`Changes to ${path}`} tabIndex={0} dangerouslySetInnerHTML={html} />
      {more}
    </>
  );
}
