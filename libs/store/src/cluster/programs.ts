import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { TandemError } from '@tandem/contracts';
import { cacheFolder } from '@tandem/runtime';
import which from 'which';

const MIN_MAJOR = 14;
const INSTALLED_MAJOR = 17;

export const isRoot = process.getuid?.() === 0;

/** Where Tandem installs each major version in a folder of its own. Root's must lie where `nobody` can reach them. */
function installFolder(): string {
  return isRoot ? '/opt/tandem' : dirname(cacheFolder('postgresql'));
}

function candidateFolders(): string[] {
  const versioned = ['/usr/lib/postgresql', '/opt/homebrew/opt', '/usr/local/opt', '/usr', installFolder()]
    .filter((parent) => existsSync(parent))
    .flatMap((parent) => readdirSync(parent).map((name) => join(parent, name, 'bin')));
  const onPath = (which.sync('pg_ctl', { all: true, nothrow: true }) ?? []).map((path) => dirname(realpathSync(path)));
  return [...onPath, ...versioned].filter((folder) => existsSync(join(folder, 'postgres')));
}

/** An upgrade may leave a copy behind that no longer runs. It has no version, and is passed over. */
function find(major: number | undefined): string | undefined {
  return candidateFolders().find((folder) => {
    const { stdout } = spawnSync(join(folder, 'postgres'), ['--version'], { encoding: 'utf8' });
    const found = Number(/\d+/.exec(stdout ?? '')?.[0]);
    return major ? found === major : found >= MIN_MAJOR;
  });
}

function condaCommand(program: string, major: number): string[] {
  const prefix = join(installFolder(), `postgresql-${major}`);
  return [
    program,
    'create',
    '-y',
    '-q',
    '-p',
    prefix,
    '--override-channels',
    '-c',
    'conda-forge',
    `postgresql=${major}`,
  ];
}

/** The ways in which this machine can install PostgreSQL, each as its commands. None replaces another major version. */
function installers(major: number | undefined): string[][][] {
  const has = (program: string): boolean => which.sync(program, { nothrow: true }) !== null;
  const conda = ['micromamba', 'mamba', 'conda'].find(has);
  const version = major ?? INSTALLED_MAJOR;
  const apt = isRoot ? ['apt-get'] : ['sudo', 'apt-get'];
  const ways = [];
  if (conda) ways.push([condaCommand(conda, version)]);
  if (has('brew') && !isRoot) ways.push([['brew', 'install', `postgresql@${version}`]]);
  if (has('apt-get'))
    ways.push([
      [...apt, 'update'],
      [...apt, 'install', '-y', major ? `postgresql-${major}` : 'postgresql'],
    ]);
  return ways;
}

async function agreesTo(commands: string[][]): Promise<boolean> {
  console.error(
    `Tandem needs PostgreSQL, and installs it with: ${commands.map((words) => words.join(' ')).join(' && ')}`,
  );
  if (!process.stdin.isTTY) return true;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C at the question is a no.
  const answer = await terminal.question('Go ahead? [Y/n] ').catch(() => 'n');
  terminal.close();
  return /^(y|$)/i.test(answer.trim());
}

function advice(major: number | undefined): string {
  if (!major) return `PostgreSQL ${MIN_MAJOR} or later was not found. Install it, or set DATABASE_URL.`;
  return (
    `This home's database was made by PostgreSQL ${major}, which was not found. The data is untouched, but only that version can open it. ` +
    `Install it beside any other, and run the command again: with micromamba, "${condaCommand('micromamba', major).join(' ')}"; ` +
    `with Homebrew, "brew install postgresql@${major}"; on Debian or Ubuntu, postgresql-${major} from apt.postgresql.org. ` +
    'A copy elsewhere is found if its pg_ctl is on the PATH.'
  );
}

/** The folder of PostgreSQL's programs, installed if need be. An existing cluster needs its own major version. */
export async function postgresPrograms(major?: number): Promise<string> {
  let found = find(major);
  for (const commands of found ? [] : installers(major)) {
    if (!(await agreesTo(commands))) break;
    let signal: string | null = null;
    for (const [program, ...words] of commands) {
      const result = spawnSync(program, words, { stdio: ['inherit', 2, 2] });
      signal = result.signal;
      if (result.status !== 0) break;
    }
    if ((found = find(major)) || signal) break;
  }
  if (found) return found;
  throw new TandemError('PRECONDITION_FAILED', advice(major));
}
