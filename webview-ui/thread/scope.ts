import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { command } from '../host/bridge';
import { treePath, type FileReference, type Place } from '../text/paths';

/** What stays the same while a thread runs, so that reading it never redraws a finished prompt. */
export interface Scope extends Place {
  project: string;
}

export const ScopeContext = createContext<Scope>({ thread: '', project: '', root: '', cwd: '', checkout: '' });

export const useScope = (): Scope => useContext(ScopeContext);

export function openFile(place: Place, { path, line }: FileReference): Promise<void> {
  return command('openTreeFile', { thread: place.thread, path: treePath(place, path), line });
}
