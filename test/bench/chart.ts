import { figure, median } from './measure';
import type { Race } from './versus';

const [WIDTH, LEFT, BAR, ROW, TOP] = [760, 236, 370, 38, 66];
const [OURS, THEIRS] = ['#2f8f5b', '#a9b1ba'];

/** A pair of bars for each operation, as SVG. Each pair has a scale of its own. */
export function chart(title: string, races: Race[]) {
  const text = (x: number, y: number, words: string, more = '') => `<text x="${x.toFixed()}" y="${y}" ${more}>${words}</text>`;
  const rect = (x: number, y: number, width: number, fill: string) =>
    `<rect x="${x}" y="${y}" width="${Math.max(2, width).toFixed()}" height="12" rx="2" fill="${fill}"/>`;
  const rows = races.flatMap(({ operation, offshoot, fastest }, at) => {
    const [ours, theirs, y] = [median(offshoot), median(fastest), TOP + at * ROW];
    const bar = (ms: number, top: number, fill: string) => {
      const width = (BAR * ms) / Math.max(ours, theirs);
      return rect(LEFT, top, width, fill) + text(LEFT + width + 6, top + 10, `${figure(ms)} ms`, 'font-size="11"');
    };
    const ratio = text(WIDTH - 16, y + 18, `${figure(theirs / ours)}×`, 'text-anchor="end" font-weight="600"');
    return [text(16, y + 18, operation), bar(ours, y, OURS), bar(theirs, y + 14, THEIRS), ratio];
  });
  const height = TOP + races.length * ROW + 4;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" font-family="sans-serif" font-size="13" fill="#1f2328">`,
    `<rect width="${WIDTH}" height="${height}" rx="6" fill="#fff"/>`,
    text(16, 26, title, 'font-size="15" font-weight="600"'),
    rect(LEFT, 40, 12, OURS) + text(LEFT + 18, 51, 'Offshoot'),
    rect(LEFT + 90, 40, 12, THEIRS) + text(LEFT + 108, 51, 'Fastest git recipe of other tools'),
    ...rows,
    '</svg>\n',
  ].join('\n');
}
