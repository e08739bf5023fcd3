// Writes the declarations of `tandem/client` into dist/types, with the workspace's aliases made relative.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, posix, sep } from 'node:path';

const OUT = 'dist/types';
const { paths } = JSON.parse(readFileSync('tsconfig.base.json', 'utf8')).compilerOptions;

execFileSync(process.execPath, ['node_modules/@typescript/native/bin/tsc', '-p', 'apps/cli/tsconfig.client.json'], {
  stdio: ['ignore', 2, 2],
});
for (const file of readdirSync(OUT, { recursive: true }).filter((name) => name.endsWith('.d.ts'))) {
  const folder = dirname(file).replaceAll(sep, '/');
  // Node's own resolution of types wants whole file names.
  const text = readFileSync(join(OUT, file), 'utf8').replace(
    /(?<=(?:from |import\()["'])(?:@tandem\/|\.)[^"']*/g,
    (name) => {
      const target = (paths[name]?.[0] ?? posix.join(folder, name)).replace(/\.[jt]s$/, '');
      const isFolder = existsSync(join(OUT, target, 'index.d.ts'));
      return `./${posix.relative(folder, isFolder ? posix.join(target, 'index') : target)}.js`;
    },
  );
  writeFileSync(join(OUT, file), text);
}
