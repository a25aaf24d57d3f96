import { join } from 'node:path';
import { digest } from './hash';

/** Where things are under OFFSHOOT_HOME. */
export class Home {
  readonly config: string;
  readonly projects: string;
  readonly threads: string;
  readonly trees: string;
  readonly journals: string;
  readonly trash: string;
  /** What only a live backend needs: its socket, lock, cookies and records of child processes. */
  readonly run: string;

  constructor(readonly path: string) {
    this.config = join(path, 'config.json');
    this.projects = join(path, 'projects');
    this.threads = join(path, 'threads');
    this.trees = join(path, 'trees');
    this.journals = join(path, 'journals');
    this.trash = join(path, 'trash');
    this.run = join(path, 'run');
  }

  /** Holds the project's store, history and approved files. `project` is a real path. */
  project(project: string): string {
    return join(this.projects, digest(project));
  }
}
