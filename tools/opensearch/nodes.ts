import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { conda, folderWith } from '@tandem/testing';
import getPort from 'get-port';

const VERSION = '3.5.0';
const PLUGIN = `https://repo1.maven.org/maven2/org/opensearch/plugin/opensearch-knn/${VERSION}.0/opensearch-knn-${VERSION}.0.zip`;
const PREFIX = resolve('.cache/opensearch');
const HOME = join(PREFIX, 'libexec/opensearch');
const JAVA = { OPENSEARCH_JAVA_HOME: join(PREFIX, 'lib/jvm'), PATH: process.env.PATH };

/** conda-forge's OpenSearch, and the k-NN plugin from Maven Central. */
async function install(): Promise<void> {
  if (existsSync(join(HOME, 'plugins/opensearch-knn'))) return;
  if (!conda) throw new Error('Installing OpenSearch needs micromamba, mamba or conda.');
  execFileSync(conda, [
    'create',
    '-y',
    '-q',
    '-p',
    PREFIX,
    '--override-channels',
    '-c',
    'conda-forge',
    `opensearch=${VERSION}`,
  ]);
  const zip = join(folderWith(), 'knn.zip');
  execFileSync('curl', ['-sSfL', '-o', zip, PLUGIN]);
  mkdirSync(join(HOME, 'plugins'), { recursive: true });
  execFileSync(join(HOME, 'bin/opensearch-plugin'), ['install', '--batch', `file://${zip}`], {
    env: JAVA,
    stdio: 'ignore',
  });
}

export interface Node {
  url: string;
  kill(): Promise<unknown>;
}

function startNode(name: string, http: number, transport: number, seeds: number[]): ChildProcess {
  const folder = folderWith();
  cpSync(join(HOME, 'config'), join(folder, 'config'), { recursive: true });
  const options = join(folder, 'config/jvm.options');
  writeFileSync(options, readFileSync(options, 'utf8').replaceAll('logs/', `${folder}/`));
  const settings = {
    'node.name': name,
    'network.host': '127.0.0.1',
    'http.port': http,
    'transport.port': transport,
    'path.data': join(folder, 'data'),
    'path.logs': join(folder, 'logs'),
    'discovery.seed_hosts': seeds.map((port) => `127.0.0.1:${port}`),
    'cluster.initial_cluster_manager_nodes': ['node0'],
    'cluster.routing.allocation.disk.threshold_enabled': false,
  };
  writeFileSync(join(folder, 'config/opensearch.yml'), JSON.stringify(settings, null, 2));
  // OpenSearch refuses to run as root.
  const nobody = process.getuid?.() === 0 ? Number(execFileSync('id', ['-u', 'nobody'])) : undefined;
  if (nobody) execFileSync('chown', ['-R', 'nobody', folder]);

  const env = { ...JAVA, OPENSEARCH_PATH_CONF: join(folder, 'config'), OPENSEARCH_TMPDIR: folder };
  return spawn(join(HOME, 'bin/opensearch'), ['-q'], { env, uid: nobody, stdio: ['ignore', 'ignore', 'inherit'] });
}

/** A real cluster on loopback. The first node manages it. */
export async function startCluster(count: number): Promise<Node[]> {
  await install();
  const ports = await Promise.all(Array.from({ length: 2 * count }, () => getPort({ host: '127.0.0.1' })));
  const seeds = ports.splice(count);
  const children = ports.map((port, i) => startNode(`node${i}`, port, seeds[i], seeds));
  process.on('exit', () => children.forEach((child) => child.kill('SIGKILL')));
  const nodes = children.map((child, i) => ({
    url: `http://127.0.0.1:${ports[i]}`,
    kill: () => (child.kill('SIGKILL'), once(child, 'exit')),
  }));
  while (!(await isGreen(nodes[0], count))) {
    if (children.some(({ exitCode }) => exitCode !== null)) throw new Error('OpenSearch did not start.');
    await sleep(1000);
  }
  return nodes;
}

/** Whether that many nodes have joined, and every index has its copies. */
export async function isGreen({ url }: Node, count: number): Promise<boolean> {
  const response = await fetch(`${url}/_cluster/health?wait_for_nodes=${count}&wait_for_status=green`).catch(
    () => undefined,
  );
  return response?.ok ?? false;
}
