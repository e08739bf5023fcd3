import { execSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const PEERS = 'tools/bench/peers';

// LanceDB would otherwise spend time on two warnings for each query.
process.env.LANCEDB_LOG = 'error';

export const scratch = mkdtempSync(join(tmpdir(), 'tandem-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true }));

/** The command line for a peer and its job. `PYTHON` names an interpreter that has peers/requirements.txt. */
export function peerCommand(file: string, job: object): [string, string[]] {
  const isNode = file.endsWith('.js');
  if (isNode && !existsSync(join(PEERS, 'node_modules'))) execSync('npm install', { cwd: PEERS, stdio: 'ignore' });
  writeFileSync(join(scratch, 'job.json'), JSON.stringify(job));
  return [
    isNode ? process.execPath : (process.env.PYTHON ?? 'python3'),
    [join(PEERS, file), join(scratch, 'job.json')],
  ];
}

/** Undefined if it ran out of time. */
export function peerWithin<Result>(timeoutMs: number | undefined, file: string, job: object): Result | undefined {
  const { status, signal, stdout, stderr } = spawnSync(...peerCommand(file, job), {
    encoding: 'utf8',
    maxBuffer: 2 ** 29,
    timeout: timeoutMs,
  });
  if (timeoutMs && signal === 'SIGTERM') return undefined;
  if (status !== 0) throw new Error(`${file} failed: ${stderr?.slice(-2000)}`);
  return JSON.parse(stdout.trim().split('\n').at(-1)!) as Result;
}

export function peer<Result>(file: string, job: object): Result {
  return peerWithin<Result>(undefined, file, job)!;
}
