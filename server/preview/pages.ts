import { glance } from '../system/folders';

const MAX_PAGES = 100;

function rank(page: string): number {
  return (/(^|\/)index\.html?$/i.test(page) ? 0 : 2) + (page.includes('/') ? 1 : 0);
}

/** The HTML pages in a tree's top two levels, index pages first. */
export function findPages(root: string): string[] {
  const pages = glance(root, 2, (name) => /^[^.].*\.html?$/i.test(name));
  return pages.sort((a, b) => rank(a) - rank(b) || (a < b ? -1 : 1)).slice(0, MAX_PAGES);
}
