// A peer reads its job from the file that it is given, and prints its result as the last line.
import { readFileSync } from 'node:fs';

export const job = JSON.parse(readFileSync(process.argv[2], 'utf8'));

export async function timed(work) {
  const startMs = performance.now();
  const result = await work();
  return [(performance.now() - startMs) / 1000, result];
}

export function finish(result) {
  console.log(`\n${JSON.stringify(result)}`);
}
