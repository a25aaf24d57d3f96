import { readFile } from 'node:fs/promises';
import { unescape } from 'node:querystring';
import { digest } from '../system/hash';
import { replaceEach, rewriteStyle, type Addresses, type Role } from './rewrite';
import { locate } from './visible-files';

/**
 * A page is served below a secret path, and perhaps a proxy's prefix, so "/app.js" would miss the tree.
 * This makes such addresses relative. `toRoot` leads from the file to the tree's root, as in "./" or "../".
 */
export function rebasing(toRoot: string): Addresses {
  return {
    replace: async (address) => address.replace(/^\/(?!\/)/, toRoot),
    replaceImports: async (code) => code,
    // The browser maps imports itself. The second entry leaves alone those that are in the tree already.
    imports: () => ({ '/': toRoot, [toRoot]: toRoot }),
  };
}

const TREE = 'http://tree.invalid';
const IMPORT = /(\b(?:from|import)\s*(?:\(\s*)?["'])(\.{0,2}\/[^"'\n]+)/g;
const MAX_EMBEDDED_BYTES = 32 * 2 ** 20;
const MAX_STYLE_DEPTH = 8;

/**
 * A sandboxed page sends no cookies, so a proxy that needs a login, as code-server's does, refuses all that the page loads.
 * This puts those files into the page as data URLs. Whatever it cannot embed is left to `otherwise`.
 */
export function embedding(root: string, page: string, otherwise: Addresses): Addresses {
  /** A data URL has no folder to import from, so modules import each other by these names. That allows cycles too. */
  const modules = new Map<string, string | undefined>();
  const nameOf = (url: URL): string => `module-${digest(url.pathname)}`;
  let bytesLeft = MAX_EMBEDDED_BYTES;

  async function dataUrl(url: URL, rewrite: (text: string, contentType: string) => Promise<string>): Promise<string | undefined> {
    const found = url.origin === TREE ? await locate(root, unescape(url.pathname)) : undefined;
    if (!found?.stats.isFile() || found.stats.size > bytesLeft) return undefined;
    bytesLeft -= found.stats.size;
    const content = await rewrite(await readFile(found.file, 'latin1'), found.contentType);
    return `data:${found.contentType};base64,${Buffer.from(content, 'latin1').toString('base64')}`;
  }

  /** The name of a module that is embedded, or is being embedded. */
  async function embedModule(url: URL): Promise<string | undefined> {
    const name = nameOf(url);
    if (url.origin !== TREE) return undefined;
    if (modules.has(name)) return name;
    modules.set(name, undefined);
    const data = await dataUrl(url, (code) => from(url, 0).replaceImports(code));
    if (data)
      modules.set(name, `${data}#${name}`); // two files with the same code stay two modules
    else modules.delete(name);
    return data && name;
  }

  async function embed(url: URL, role: Role, depth: number): Promise<string | undefined> {
    if (role === 'link' || depth > MAX_STYLE_DEPTH) return undefined;
    if (role === 'module') return modules.get((await embedModule(url)) ?? '');
    const data = await dataUrl(url, async (text, type) => (type.startsWith('text/css') ? rewriteStyle(text, from(url, depth + 1)) : text));
    return data && data + url.hash;
  }

  function from(file: URL, depth: number): Addresses {
    const resolve = (address: string): URL | undefined => {
      const text = Buffer.from(address, 'latin1').toString();
      return /^[^#]/.test(text) && URL.canParse(text, file.href) ? new URL(text, file) : undefined;
    };
    return {
      async replace(address, role) {
        const url = resolve(address);
        return (url && (await embed(url, role, depth))) ?? otherwise.replace(address, role);
      },
      replaceImports: (code) =>
        replaceEach(code, IMPORT, async ([, opening, address = '']) => {
          const url = resolve(address);
          return opening + ((url && (await embedModule(url))) ?? address);
        }),
      imports: () => ({ ...otherwise.imports(), ...(Object.fromEntries(modules) as Record<string, string>) }),
    };
  }

  return from(new URL(`${TREE}/${page}`), 0);
}
