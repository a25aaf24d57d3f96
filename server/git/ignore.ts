import { joinNul } from '../system/paths';
import { Coprocess } from './coprocess';
import type { GitOptions } from './run';

const FIELDS = 4;
const PATTERN_FIELD = 2;
const NEGATION = '!'.charCodeAt(0);

/** Asks git which paths its ignore rules match. Git caches the rules, so stop it when they may have changed. */
export class IgnoreCheck {
  private readonly process: Coprocess;

  constructor(options: GitOptions, excludesFile?: string) {
    const config = excludesFile ? ['-c', `core.excludesFile=${excludesFile}`] : [];
    this.process = new Coprocess([...config, 'check-ignore', '--no-index', '--stdin', '-z', '--verbose', '--non-matching'], options);
  }

  async ignored(paths: string[]): Promise<boolean[]> {
    const verdicts: boolean[] = paths.map(() => false);
    let fields = 0;
    let atFieldStart = true;
    // "./" keeps a leading colon from being read as pathspec magic.
    await this.process.ask(joinNul(paths.map((path) => `./${path}`)), (chunk) => {
      for (let at = 0; at < chunk.length; at++) {
        const byte = chunk[at];
        if (atFieldStart && fields % FIELDS === PATTERN_FIELD) verdicts[Math.floor(fields / FIELDS)] = byte !== 0 && byte !== NEGATION;
        atFieldStart = byte === 0;
        if (atFieldStart && ++fields === paths.length * FIELDS) return chunk.subarray(at + 1);
      }
      return undefined;
    });
    return verdicts;
  }

  stop(): void {
    this.process.stop();
  }
}
