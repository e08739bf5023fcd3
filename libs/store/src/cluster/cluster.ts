import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import {
  chownSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { messageOf, TandemError } from '@tandem/contracts';
import getPort from 'get-port';
import { isRoot, postgresPrograms } from './programs';

const USER = 'tandem';
const START_TIMEOUT_S = 300;

function nobody(): { uid: number; gid: number } {
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' })));
  return { uid, gid };
}

/** The files and processes of one PostgreSQL cluster. Callers take turns: see private-database.ts. */
export class Cluster {
  private readonly owner = isRoot ? nobody() : undefined;

  private constructor(
    private readonly folder: string,
    private readonly programs: string,
  ) {}

  static async at(folder: string): Promise<Cluster> {
    const versionFile = join(folder, 'data', 'PG_VERSION');
    const major = existsSync(versionFile) ? Number(readFileSync(versionFile, 'utf8')) : undefined;
    return new Cluster(folder, await postgresPrograms(major));
  }

  /** Makes and starts the cluster as needed, or adopts one that is running, and returns its address. */
  async ensureRunning(port?: number): Promise<string> {
    if (!existsSync(join(this.folder, 'data'))) await this.create();
    if (!(await this.isRunning())) {
      const settings = `-p ${port ?? (await getPort({ host: '127.0.0.1', port: this.lastPort() }))} -h 127.0.0.1 -k ''`;
      await this.mustRun('pg_ctl', (root) => [
        'start',
        '-t',
        `${START_TIMEOUT_S}`,
        '-D',
        `${root}/data`,
        '-l',
        `${root}/log`,
        '-o',
        settings,
      ]);
    }

    return `postgresql://${USER}:${readFileSync(join(this.folder, 'password'), 'utf8')}@127.0.0.1:${this.lastPort()}/postgres`;
  }

  async stop(): Promise<void> {
    await this.run('pg_ctl', (root) => ['stop', '-m', 'fast', '-D', `${root}/data`]);
  }

  /** That of the running cluster, or of one that crashed: its other users still expect it there. */
  private lastPort(): number | undefined {
    const file = join(this.folder, 'data', 'postmaster.pid');
    return existsSync(file) ? Number(readFileSync(file, 'utf8').split('\n')[3]) || undefined : undefined;
  }

  private async isRunning(): Promise<boolean> {
    return (await this.run('pg_ctl', (root) => ['status', '-D', `${root}/data`])).ok;
  }

  private async create(): Promise<void> {
    const password = join(this.folder, 'password');
    rmSync(join(this.folder, 'new'), { recursive: true, force: true });
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(password, randomBytes(24).toString('hex'), { mode: 0o600, flush: true });
    if (this.owner) for (const path of [this.folder, password]) chownSync(path, this.owner.uid, this.owner.gid);
    const settings = ['-U', USER, '-A', 'scram-sha-256', '-E', 'UTF8', '--locale=C'];
    await this.mustRun('initdb', (root) => ['-D', `${root}/new`, `--pwfile=${root}/password`, ...settings]);
    renameSync(join(this.folder, 'new'), join(this.folder, 'data'));
  }

  private async mustRun(program: string, words: (root: string) => string[]): Promise<void> {
    const { ok, errors } = await this.run(program, words);
    if (ok) return;
    const message = `PostgreSQL's ${program} failed: ${errors.trim().replaceAll('\n', ' ')} Its log is ${join(this.folder, 'log')}.`;
    throw new TandemError('PRECONDITION_FAILED', message);
  }

  /**
   * Under root the programs run as `nobody`, who cannot enter /root. They are handed the cluster's folder as an open
   * descriptor, so no permission on the way to it has to be loosened.
   */
  private async run(program: string, words: (root: string) => string[]): Promise<{ ok: boolean; errors: string }> {
    const descriptor = openSync(this.folder, 'r');
    try {
      const root = this.owner && process.platform === 'linux' ? '/proc/self/fd/3' : this.folder;
      const child = spawn(join(this.programs, program), words(root), {
        ...this.owner,
        cwd: '/',
        env: { PATH: process.env.PATH, LC_ALL: 'C' },
        stdio: ['ignore', 'ignore', 'pipe', descriptor],
        // Ctrl-C goes to the whole process group, and would leave the cluster half started or half stopped.
        detached: true,
      });
      const [errors] = await Promise.all([text(child.stderr!), once(child, 'exit')]);
      return { ok: child.exitCode === 0, errors };
    } catch (error) {
      return { ok: false, errors: messageOf(error) };
    } finally {
      closeSync(descriptor);
    }
  }
}
