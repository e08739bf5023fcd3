import { resolve } from 'node:path';
import * as fc from 'fast-check';
import { afterAll } from 'vitest';
import { removeFolders } from './files';

fc.configureGlobal({ seed: 2027 });
// The developer's own services and settings must not reach a test.
const SETTING = /^(TANDEM_(?!TEST_|LOG_LEVEL)|(DATABASE|REDIS|OPENSEARCH)_URL$)/;
for (const name of Object.keys(process.env)) if (SETTING.test(name)) delete process.env[name];
// Nx sets this. Beside NO_COLOR it makes every command that a test starts print a warning.
delete process.env.FORCE_COLOR;
// The tests start hundreds of processes, which each load the same modules.
process.env.NODE_COMPILE_CACHE ??= resolve('.cache/compiled');
afterAll(removeFolders);
