import * as contracts from '@tandem/contracts';
import type { Command } from 'commander';
import { z } from 'zod';
import { number, parsed } from '../options';

export const name = parsed(contracts.collectionNameSchema);
export const count = parsed(z.int32().positive(), number);
export const split = parsed(contracts.splitSchema);

/** A command's code is loaded only when it runs, so that a search does not pay for the trainer. */
export function lazy<Module>(load: () => Promise<Module>, key: keyof Module): (...values: unknown[]) => Promise<void> {
  return async (...values) => ((await load())[key] as (...values: unknown[]) => Promise<void>)(...values);
}

/** A command whose first argument is a collection. */
export function onCollection(program: Command, command: string, description: string): Command {
  return program.command(command).description(description).argument('<name>', 'the collection', name);
}
