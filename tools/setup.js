// Runs before `npm start`, `npm test` and packing, so it may use nothing but Node: installs packages if they are missing or
// the lock changed, and then builds. `--types` adds the client's declarations, which only the package needs.
import { execSync } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';

const oldestNode = Number(/\d+/.exec(JSON.parse(readFileSync('package.json', 'utf8')).engines.node));
if (parseInt(process.versions.node) < oldestNode) {
  console.error(
    `Tandem needs Node ${oldestNode} or later, and this is Node ${process.versions.node}. Get it from https://nodejs.org.`,
  );
  process.exit(1);
}

const modifiedMs = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

// The install below runs `prepare`, which is this file again.
if (!process.env.TANDEM_IS_INSTALLING) {
  if (
    !existsSync('node_modules/vite') ||
    modifiedMs('node_modules/.package-lock.json') < modifiedMs('package-lock.json')
  ) {
    // The npm command that runs this hands its own settings down.
    const env = { ...process.env, TANDEM_IS_INSTALLING: '1', npm_config_global: 'false', npm_config_dry_run: 'false' };
    // An npm that does not know `allowScripts` would let onnxruntime-node fetch its CUDA libraries.
    env.ONNXRUNTIME_NODE_INSTALL ??= 'skip';
    process.stderr.write('Installing packages.\n');
    const quietly = '--loglevel=error --no-audit --no-fund';
    execSync(`npm ci --include=dev --location=project ${quietly}`, { env, stdio: ['ignore', 2, 2] });
  }
  await import('./build.js');
  if (process.argv.includes('--types')) await import('./types.js');
}
