#!/usr/bin/env node
import { messageOf } from '@tandem/contracts';
import { packageManifest } from '@tandem/runtime';
import { note } from './output';
import { createProgram } from './program';

// A reader such as `head` may leave early, and the platform must still be shut down properly.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

// Every encoder thread pipes into these.
for (const stream of [process.stdout, process.stderr]) stream.setMaxListeners(0);

try {
  // npm only warns of this, and an older Node would fail later, at the first built-in that it lacks.
  const oldestNode = Number(/\d+/.exec(packageManifest().engines.node));
  if (parseInt(process.versions.node) < oldestNode)
    throw new Error(
      `Node ${oldestNode} or later is needed, and this is Node ${process.versions.node}. Get it from https://nodejs.org.`,
    );
  await createProgram().parseAsync();
} catch (error) {
  note(`tandem: ${messageOf(error)}`);
  process.exitCode = 1;
}
// Interrupted work may still hold a connection open.
process.stdout.write('', () => process.exit());
