// Runs before `npm start` and `npm test`, so it may use nothing but Node: installs packages if the lock changed, then builds.
import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';

const modifiedMs = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modifiedMs('node_modules/.package-lock.json') < modifiedMs('package-lock.json')) {
  execSync('npm ci --include=dev', { stdio: 'inherit' });
}
await import('./build.js');
