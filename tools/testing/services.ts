import { execFileSync, execSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import getPort from 'get-port';
import which from 'which';
import { folderWith } from './files';

const has = (program: string) => which.sync(program, { nothrow: true });
export const conda = ['micromamba', 'mamba', 'conda'].find(has);

/** A program from the path, or else from conda-forge, in this checkout's cache. */
function condaProgram(program: string, name: string): string | undefined {
  const path = resolve(`.cache/${name}/bin/${program}`);
  if (has(program) || !conda) return has(program) ?? undefined;
  if (!existsSync(path))
    execFileSync(conda, [
      'create',
      '-y',
      '-q',
      '-p',
      resolve(`.cache/${name}`),
      '--override-channels',
      '-c',
      'conda-forge',
      name,
    ]);
  return path;
}

export function redisProgram(): string {
  const found = condaProgram('redis-server', 'redis-server');
  const sudo = process.getuid?.() === 0 ? '' : 'sudo ';
  if (!found)
    execSync(has('brew') ? 'brew install redis' : `${sudo}apt-get update && ${sudo}apt-get install -y redis-server`);
  return found ?? 'redis-server';
}

/** A real Redis on a loopback port, which keeps nothing when it stops. */
export async function startRedis(wanted?: number): Promise<{ url: string; port: number; stop(): Promise<unknown> }> {
  const port = wanted ?? (await getPort({ host: '127.0.0.1' }));
  const server = spawn(redisProgram(), ['--port', `${port}`, '--bind', '127.0.0.1', '--save', '']);
  const ended = once(server, 'exit');
  await new Promise((ready, fail) => {
    server.stdout.on('data', (text) => String(text).includes('Ready to accept') && ready(undefined));
    void ended.then(() => fail(new Error('Redis did not start.')));
  });
  return { url: `redis://127.0.0.1:${port}`, port, stop: () => (server.kill('SIGKILL'), ended) };
}

/** Undefined where SeaweedFS is neither installed nor to be had from conda-forge. */
export function seaweedProgram(): string | undefined {
  return condaProgram('weed', 'seaweedfs');
}

/** A real S3 server on loopback, with one bucket. `env` points Tandem at it. */
export async function startS3(): Promise<{ env: Record<string, string>; stop(): void }> {
  const ports: string[] = [];
  for (const part of ['master', 'volume', 'filer', 's3'])
    for (const kind of ['port', 'port.grpc']) ports.push(`-${part}.${kind}=${await getPort({ host: '127.0.0.1' })}`);
  const endpoint = `http://127.0.0.1:${ports.at(-2)!.split('=')[1]}`;
  const credentials = { accessKeyId: 'tandem', secretAccessKey: 'tandem-test' };
  const keys = { AWS_ACCESS_KEY_ID: credentials.accessKeyId, AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey };
  const local = [
    '-ip=127.0.0.1',
    '-ip.bind=127.0.0.1',
    '-master.telemetry=false',
    '-s3.port.iceberg=0',
    '-master.volumeSizeLimitMB=64',
  ];
  const folder = folderWith();
  const server = spawn(seaweedProgram()!, ['server', '-s3', `-dir=${folder}`, ...local, ...ports], {
    cwd: folder,
    env: { ...process.env, ...keys },
    stdio: 'ignore',
  });
  // The SDK takes long to load, and few tests need it.
  const { S3 } = await import('@aws-sdk/client-s3');
  const client = new S3({ endpoint, credentials, region: 'us-east-1', forcePathStyle: true });
  while (!(await client.createBucket({ Bucket: 'tandem' }).catch(() => undefined))) {
    if (server.exitCode !== null) throw new Error('SeaweedFS did not start.');
    await sleep(500);
  }
  return {
    env: { ...keys, AWS_ENDPOINT_URL: endpoint, AWS_REGION: 'us-east-1', TANDEM_ARTIFACTS: 's3://tandem/artifacts' },
    stop: () => server.kill('SIGKILL'),
  };
}
