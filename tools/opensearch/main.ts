// npm run test:opensearch -- [COLLECTION]
// Runs the tests that need OpenSearch on two real nodes. Then it scores a collection of TANDEM_HOME on both engines.
import { execFileSync, spawnSync } from 'node:child_process';
import { removeFolders } from '@tandem/testing';
import { isGreen, startCluster } from './nodes';

const TOLERANCE = 0.01;

const [collection] = process.argv.slice(2);
const nodes = await startCluster(2);
process.on('exit', removeFolders);
const urls = nodes.map(({ url }) => url).join();

function scores(OPENSEARCH_URL: string, ...flags: string[]): Record<string, number> {
  const words = ['dist/tandem.js', 'eval', collection, '--json', '--metrics', 'ndcg@10', ...flags];
  const output = execFileSync(process.execPath, words, { env: { ...process.env, OPENSEARCH_URL }, encoding: 'utf8' });
  const methods: Record<string, Record<string, number>> = JSON.parse(output).methods;
  return Object.fromEntries(Object.entries(methods).map(([method, metrics]) => [method, metrics['ndcg@10']]));
}

function compare(title: string, ...flags: string[]): boolean {
  const [expected, actual] = [scores('', ...flags), scores(urls, ...flags)];
  console.log(`${title}: nDCG@10 in memory, and in OpenSearch`);
  for (const method in expected) console.log(`  ${method} ${expected[method].toFixed(4)} ${actual[method].toFixed(4)}`);
  return Object.keys(expected).every((method) => Math.abs(expected[method] - actual[method]) <= TOLERANCE);
}

const tests = spawnSync('npx', ['vitest', 'run', 'conformance', 'compaction', 'configure', 'opensearch'], {
  env: { ...process.env, TANDEM_TEST_OPENSEARCH: urls },
  stdio: 'inherit',
});
const passed = [tests.status === 0];
if (collection) {
  passed.push(compare('Two nodes'));
  while (!(await isGreen(nodes[0], 2)));
  await nodes[0].kill();
  passed.push(compare('Without the managing node', '--sample', '200'));
}
process.exit(passed.every(Boolean) ? 0 : 1);
