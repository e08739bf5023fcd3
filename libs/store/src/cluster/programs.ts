import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { TandemError } from '@tandem/contracts';
import which from 'which';
import { cacheFolder } from '../cache-folder';

const MIN_MAJOR = 14;
const INSTALLED_MAJOR = 17;

export const isRoot = process.getuid?.() === 0;

/** PostgreSQL refuses to run as root, so root's copy must lie where another user can reach it. */
function condaPrefix(): string {
  return isRoot ? '/opt/tandem/postgresql' : cacheFolder('postgresql');
}

function candidateFolders(): string[] {
  const versioned = ['/usr/lib/postgresql', '/opt/homebrew/opt', '/usr/local/opt', '/usr']
    .filter((parent) => existsSync(parent))
    .flatMap((parent) => readdirSync(parent).map((name) => join(parent, name, 'bin')));
  const onPath = (which.sync('pg_ctl', { all: true, nothrow: true }) ?? []).map((path) => dirname(realpathSync(path)));
  return [...onPath, ...versioned, join(condaPrefix(), 'bin')].filter((folder) => existsSync(join(folder, 'postgres')));
}

function find(major: number | undefined): string | undefined {
  return candidateFolders().find((folder) => {
    const found = Number(/\d+/.exec(execFileSync(join(folder, 'postgres'), ['--version'], { encoding: 'utf8' }))?.[0]);
    return major ? found === major : found >= MIN_MAJOR;
  });
}

function installCommands(major: number | undefined): string[][] | undefined {
  const has = (program: string): boolean => which.sync(program, { nothrow: true }) !== null;
  const conda = ['micromamba', 'mamba', 'conda'].find(has);
  const version = major ?? INSTALLED_MAJOR;
  if (conda) {
    return [
      [
        conda,
        'create',
        '-y',
        '-q',
        '-p',
        condaPrefix(),
        '--override-channels',
        '-c',
        'conda-forge',
        `postgresql=${version}`,
      ],
    ];
  }
  if (has('brew') && !isRoot) return [['brew', 'install', `postgresql@${version}`]];
  if (!has('apt-get')) return undefined;
  const apt = isRoot ? ['apt-get'] : ['sudo', 'apt-get'];
  return [
    [...apt, 'update'],
    [...apt, 'install', '-y', major ? `postgresql-${major}` : 'postgresql'],
  ];
}

async function agreesTo(commands: string[][]): Promise<boolean> {
  console.error(
    `Tandem needs PostgreSQL, and installs it with: ${commands.map((words) => words.join(' ')).join(' && ')}`,
  );
  if (!process.stdin.isTTY) return true;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question('Go ahead? [Y/n] ');
  terminal.close();
  return /^(y|$)/i.test(answer.trim());
}

/** The folder of PostgreSQL's programs, installed if need be. An existing cluster needs its own major version. */
export async function postgresPrograms(major?: number): Promise<string> {
  const present = find(major);
  if (present) return present;
  const commands = installCommands(major);
  if (commands && (await agreesTo(commands))) {
    commands.every(([program, ...words]) => spawnSync(program, words, { stdio: ['inherit', 2, 2] }).status === 0);
  }
  const installed = find(major);
  if (installed) return installed;
  const wanted = major ? `${major}, which made this home's database,` : `${MIN_MAJOR} or later`;
  throw new TandemError('PRECONDITION_FAILED', `PostgreSQL ${wanted} was not found. Install it, or set DATABASE_URL.`);
}
