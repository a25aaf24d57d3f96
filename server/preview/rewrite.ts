import { paced } from '../system/pace';

// Finds the addresses in pages and styles. Text is latin1, so that every other byte stays as it is.

/** A link is navigated to, a module is run with its imports, and an asset is anything else that loads. */
export type Role = 'link' | 'module' | 'asset';

/** Decides what stands for each address in one file. */
export interface Addresses {
  replace(address: string, role: Role): Promise<string>;
  /** For the code of a module. */
  replaceImports(code: string): Promise<string>;
  /** What the page's import map must hold, once all of its addresses are replaced. */
  imports(): Record<string, string>;
}

const TAG_REST = /[^<>"']*(?:(?:"[^"]*"|'[^']*')[^<>"']*)*>/.source;
/** A comment, an element whose content is not markup, or an opening tag. */
const PART = new RegExp(
  `<!--[^]*?(?:-->|$)|(<(script|style|textarea|title)(?=[\\s>])${TAG_REST})([^]*?)(</\\2\\s*>|$)|(<[a-z]${TAG_REST})`,
  'gi',
);
const ATTRIBUTE = /(\s([^\s=]+)\s*=\s*)(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))/g;
const STYLE_ADDRESS = /(url\(\s*["']?|@import\s*["'])((?<=["'])[^"'\n]+|[^"'()\s]+)/gi;
const SOURCE = /((?:^|,)\s*)([^\s,]\S*[^\s,])/g;
const MODULE_TAG = /^<(?:script\b.*\stype\s*=\s*["']?module|link\b.*modulepreload)/is;
const IMPORT_MAP_TAG = /^<script\b.*\stype\s*=\s*["']?importmap/is;

export async function replaceEach(text: string, pattern: RegExp, replace: (match: RegExpMatchArray) => Promise<string>): Promise<string> {
  let [result, from] = ['', 0];
  await paced(text.matchAll(pattern), async (match) => {
    result += text.slice(from, match.index) + (await replace(match));
    from = match.index + match[0].length;
  });
  return result + text.slice(from);
}

export function rewriteStyle(css: string, addresses: Addresses): Promise<string> {
  return replaceEach(css, STYLE_ADDRESS, async ([, opening, address = '']) => opening + (await addresses.replace(address, 'asset')));
}

function rewriteTag(tag: string, addresses: Addresses): Promise<string> {
  const role = MODULE_TAG.test(tag) ? 'module' : /^<(a|area|base)\s/i.test(tag) ? 'link' : 'asset';
  const rewriteValue = async (name: string, value: string): Promise<string> => {
    if (name === 'style') return rewriteStyle(value, addresses);
    if (name === 'srcset')
      return replaceEach(value, SOURCE, async ([, gap, address = '']) => gap + (await addresses.replace(address, role)));
    return ['src', 'href', 'poster'].includes(name) ? addresses.replace(value, role) : value;
  };
  return replaceEach(tag, ATTRIBUTE, async ([whole, opening, name = '', double, single, bare = '']) => {
    const [value, quote] = single === undefined ? [double ?? bare, '"'] : [single, "'"];
    const rewritten = await rewriteValue(name.toLowerCase(), value);
    return rewritten === value ? whole : opening + quote + rewritten + quote;
  });
}

function parseImportMap(json: string): { imports?: Record<string, string> } {
  try {
    return JSON.parse(json) ?? {};
  } catch {
    return {}; // a browser ignores it too
  }
}

/** A browser may take only one import map, so the page's own is merged with ours and put before its first module. */
export async function rewritePage(html: string, addresses: Addresses): Promise<string> {
  const place = `<!-- ${crypto.randomUUID()} -->`;
  let placed = false;
  let ownMap: ReturnType<typeof parseImportMap> = {};
  const page = await replaceEach(html, PART, async ([whole, opening, element, body = '', closing = '', plain]) => {
    const tag = opening ?? plain;
    if (!tag) return whole;
    const [isModule, isMap] = [MODULE_TAG.test(tag), IMPORT_MAP_TAG.test(tag)];
    const before = (isModule || isMap) && !placed ? place : '';
    placed ||= before !== '';
    if (isMap) {
      ownMap = parseImportMap(body);
      return before;
    }
    const start = before + (await rewriteTag(tag, addresses));
    if (element?.toLowerCase() === 'style') return start + (await rewriteStyle(body, addresses)) + closing;
    return start + (isModule ? await addresses.replaceImports(body) : body) + closing;
  });
  const own = new Map<string, string>();
  for (const [name, address] of Object.entries(ownMap.imports ?? {})) own.set(name, await addresses.replace(String(address), 'module'));
  const map = { ...ownMap, imports: { ...addresses.imports(), ...Object.fromEntries(own) } };
  return page.replace(place, () => `<script type="importmap">${JSON.stringify(map).replaceAll('<', '\\u003c')}</script>`);
}
