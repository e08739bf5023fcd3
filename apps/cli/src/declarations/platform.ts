import * as contracts from '@tandem/contracts';
import type { Command } from 'commander';
import { z } from 'zod';
import type { ServeFlags } from '../commands/serve';
import { list, number, parsed } from '../options';
import { count, lazy } from './shared';

const DEFAULT_PORT = 4180;

function serving(command: Command, trainer: boolean): Command {
  return command
    .option('--port <n>', 'the port; 0 takes any free one', parsed(z.int().min(0).max(65_535), number), DEFAULT_PORT)
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--no-api-key', 'let anyone in who can reach the port')
    .action(async (flags: ServeFlags) => (await import('../commands/serve')).serveCommand(flags, trainer));
}

export function addPlatformCommands(program: Command): void {
  serving(program.command('up').description('run the server and a trainer together'), true).option(
    '--sample',
    'load and tune the sample collection',
  );
  serving(program.command('serve').description('run only the server'), false);
  program
    .command('train-worker')
    .description('run only a trainer')
    .action(lazy(() => import('../commands/serve'), 'trainWorkerCommand'));
  program
    .command('dashboard')
    .description('print a link that signs a browser in, once')
    .action(lazy(() => import('../commands/serve'), 'dashboardCommand'));
  const maintenance = (): Promise<typeof import('../commands/maintenance')> => import('../commands/maintenance');
  program
    .command('backup')
    .description('copy the database and its artifacts')
    .argument('<folder>', 'a new or empty folder')
    .action(lazy(maintenance, 'backupCommand'));
  program
    .command('restore')
    .description('load a backup into an empty installation')
    .argument('<folder>', 'the backup')
    .action(lazy(maintenance, 'restoreCommand'));
  program
    .command('doctor')
    .description('check the set-up and the stored data')
    .option('--json', 'print JSON')
    .action(lazy(maintenance, 'doctorCommand'));
}

export function addKeyCommands(program: Command): void {
  const load = (): Promise<typeof import('../commands/keys')> => import('../commands/keys');
  const settings = contracts.keySettingsSchema.shape;
  const keys = program.command('keys').description('list, make and revoke API keys');
  keys
    .command('list', { isDefault: true })
    .description('list the keys')
    .option('--json', 'print JSON')
    .action(lazy(load, 'listKeysCommand'));
  keys
    .command('create')
    .description('make a key, and print it')
    .argument('<name>', 'who or what it is for', parsed(settings.name))
    .option('--scope <scope>', 'search (the default), write or admin', parsed(settings.scope))
    .option('--collections <a,b>', 'limit it to these', parsed(settings.collections, list))
    .option('--json', 'print JSON')
    .action(lazy(load, 'createKeyCommand'));
  keys
    .command('revoke')
    .description('revoke a key')
    .argument('<key>', "the key's number", count)
    .action(lazy(load, 'revokeKeyCommand'));
}
