import { CACHE_FOLDERS } from '../system/folders';

const CACHE_FILES = /\.(pyc|pyo|o|class|tsbuildinfo)$|^(\.DS_Store|Thumbs\.db|\.eslintcache)$/;

/** What a plain folder with no `.gitignore` leaves out. */
export const DEFAULT_IGNORES = [...CACHE_FOLDERS.map((name) => `${name}/`), '.DS_Store', '.env', '.env.*', '!.env.example', '!.env.sample'];

/** Files by which a folder declares that it is a cache or a virtual environment. */
export const CACHE_MARKERS = ['CACHEDIR.TAG', 'pyvenv.cfg'];

export function isCacheName(name: string): boolean {
  return CACHE_FOLDERS.includes(name) || CACHE_FILES.test(name);
}
