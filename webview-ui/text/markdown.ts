import markdownIt, { type Env, type Token } from 'markdown-it';
import { printable } from './format';
import { escapeHtml, highlight } from './highlight';
import { looksLikeFile } from './paths';

const WEB_LINK = /^(https?:\/\/|mailto:)/i;
const SCHEME = /^[a-z][a-z\d+-]+:(?!\d)/i;

const markdown = markdownIt({ html: false, linkify: true });
// Or `main.py` and `README.md` would be taken for web sites.
markdown.linkify.set({ fuzzyLink: false });
markdown.validateLink = (url) => WEB_LINK.test(url) || url.startsWith('file:///') || !SCHEME.test(url);

function openLink(href: string): string {
  if (WEB_LINK.test(href)) return `<a href="${escapeHtml(href)}" title="${escapeHtml(href)}">`;
  return openFileLink(markdown.normalizeLinkText(href).replace(/^file:\/\/(\/(?=[a-z]:))?/i, ''));
}

function openFileLink(path: string): string {
  return `<a href="#" data-file="${escapeHtml(path)}">`;
}

function codeBlock({ info, content }: Token): string {
  const [language = ''] = info.trim().split(/\s/);
  const copy = '<button class="icon-button codicon codicon-copy" data-copy aria-label="Copy Code" title="Copy Code"></button>';
  const code = `<pre tabindex="0"><code>${highlight(content.replace(/\n$/, ''), language)}</code></pre>`;
  return `<div class="code-block"><div class="code-head"><span>${escapeHtml(language)}</span>${copy}</div>${code}</div>`;
}

/** The page's policy blocks `style` attributes. */
function openCell(token: Token): string {
  const alignment = String(token.attrGet('style') ?? '').replace('text-align:', '');
  return `<${token.tag} class="${alignment}">`;
}

const RULES: Record<string, (token: Token, previous?: Token) => string> = {
  fence: codeBlock,
  code_block: codeBlock,
  th_open: openCell,
  td_open: openCell,
  link_open: (token) => openLink(String(token.attrGet('href'))),
  // Loading an image would tell its server whatever the agent put in the address.
  image: (token) => `${openLink(String(token.attrGet('src')))}${escapeHtml(`Image: ${token.content || 'untitled'}`)}</a>`,
  code_inline: ({ content }, previous) => {
    const code = `<code>${escapeHtml(content)}</code>`;
    return previous?.type !== 'link_open' && looksLikeFile(content) ? `${openFileLink(content)}${code}</a>` : code;
  },
};
for (const [name, rule] of Object.entries(RULES)) markdown.renderer.rules[name] = (tokens, at) => rule(tokens[at] as Token, tokens[at - 1]);

export interface Block {
  /** Equal for two blocks that render alike. */
  signature: string;
  html(): string;
}

/** The top-level blocks, so that streamed text redraws only its last one. */
export function markdownBlocks(source: string): Block[] {
  const text = printable(source);
  const lines = text.split(/\r\n?|\n/);
  const env: Env = {};
  const tokens = markdown.parse(text, env);
  const references = JSON.stringify(env.references ?? {});
  const starts = tokens.flatMap((token, at) => (token.level === 0 && token.nesting >= 0 ? [at] : []));
  return starts.map((start, at) => ({
    signature: references + lines.slice(...(tokens[start]?.map ?? [])).join('\n'),
    html: () => markdown.renderer.render(tokens.slice(start, starts[at + 1]), markdown.options, env),
  }));
}
