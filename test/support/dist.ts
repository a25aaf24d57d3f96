import { resolve } from 'node:path';

export const ROOT = resolve(__dirname, '../..');
/** The build under test. */
export const DIST = process.env.OFFSHOOT_DIST ?? resolve(ROOT, 'dist');
