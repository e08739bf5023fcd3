import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

/** The path of a file that ships with Tandem. It is the same from the sources and from the bundle. */
export function packageFile(path: string): string {
  return join(dirname(createRequire(import.meta.url).resolve('#package.json')), path);
}

export function packageManifest(): { description: string; version: string; engines: { node: string } } {
  return createRequire(import.meta.url)('#package.json') as ReturnType<typeof packageManifest>;
}
