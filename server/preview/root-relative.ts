/*
 * A page is served below a secret path, and perhaps below a proxy's prefix too, so "/app.js" would miss the tree.
 * Such addresses are made relative. `toRoot` leads from the file to the tree's root, as in "./" or "../".
 */

const TAG = /<[a-z][^<>]*>/gi;
const ADDRESS_ATTRIBUTE = /(\s(?:src|href|poster)\s*=\s*["']?)\/(?!\/)/gi;
const SOURCE_SET = /\ssrcset\s*=\s*(?:"[^"]*"|'[^']*')/gi;
const STYLE_ELEMENT = /<style\b[^<]*/gi;
const STYLE_ADDRESS = /(url\(\s*["']?|@import\s*["'])\/(?!\/)/gi;

export function rebaseStyle(css: string, toRoot: string): string {
  return css.replace(STYLE_ADDRESS, `$1${toRoot}`);
}

function rebaseTag(tag: string, toRoot: string): string {
  const rebased = tag.replace(ADDRESS_ATTRIBUTE, `$1${toRoot}`).replace(SOURCE_SET, (set) => set.replace(/(["',]\s*)\/(?!\/)/g, `$1${toRoot}`));
  return rebaseStyle(rebased, toRoot);
}

/** Imports are left to the browser: the map sends "/" to the tree's root, and leaves alone what is below that already. */
function withImportMap(html: string, toRoot: string): string {
  if (/<script\b[^<>]*importmap/i.test(html)) return html;
  const map = `<script type="importmap">${JSON.stringify({ imports: { '/': toRoot, [toRoot]: toRoot } })}</script>`;
  return html.replace(/<(?:script\b[^<>]*type\s*=\s*["']?module|link\b[^<>]*modulepreload)/i, (first) => map + first);
}

export function rebasePage(html: string, toRoot: string): string {
  const rebased = html.replace(TAG, (tag) => rebaseTag(tag, toRoot)).replace(STYLE_ELEMENT, (css) => rebaseStyle(css, toRoot));
  return withImportMap(rebased, toRoot);
}
