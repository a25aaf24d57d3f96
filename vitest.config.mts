import { resolve } from 'node:path';
import { defineConfig } from 'vitest/config';

const shared = { testTimeout: 60_000, hookTimeout: 120_000 };

export default defineConfig({
  define: { BUNDLE_DIR: JSON.stringify(process.env.OFFSHOOT_DIST ?? resolve(import.meta.dirname, 'dist')) },
  test: {
    projects: [
      { extends: true, test: { ...shared, name: 'core', include: ['test/{unit,integration}/**/*.test.{ts,tsx}'], maxWorkers: 3 } },
      { extends: true, test: { ...shared, name: 'e2e', include: ['test/e2e/**/*.test.ts'], maxWorkers: 1, sequence: { groupOrder: 1 } } },
    ],
  },
});
