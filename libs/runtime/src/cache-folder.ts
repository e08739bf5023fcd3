import { homedir } from 'node:os';
import { join } from 'node:path';

/** Where downloads go. They are shared by all of a user's homes, and can be deleted at any time. */
export function cacheFolder(name: string): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'tandem', name);
}
