import { packageManifest } from '@tandem/runtime';
import { Command } from 'commander';
import { addDataCommands } from './declarations/data';
import { addLabelCommands } from './declarations/labels';
import { addKeyCommands, addPlatformCommands } from './declarations/platform';
import { addSearchCommands } from './declarations/search';
import { addTuningCommands } from './declarations/tuning';

const GROUPS = [
  addPlatformCommands,
  addDataCommands,
  addSearchCommands,
  addLabelCommands,
  addTuningCommands,
  addKeyCommands,
];

export function createProgram(): Command {
  const { description, version } = packageManifest();
  const program = new Command('tandem').description(description).version(version);
  for (const add of GROUPS) add(program);
  return program;
}
