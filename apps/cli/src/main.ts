#!/usr/bin/env node
import { messageOf } from '@tandem/contracts';
import { note } from './output';
import { createProgram } from './program';

// A reader such as `head` may leave early, and the platform must still be shut down properly.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

// Every encoder thread pipes into these.
for (const stream of [process.stdout, process.stderr]) stream.setMaxListeners(0);

try {
  await createProgram().parseAsync();
} catch (error) {
  note(`tandem: ${messageOf(error)}`);
  process.exitCode = 1;
}
// Interrupted work may still hold a connection open.
process.stdout.write('', () => process.exit());
