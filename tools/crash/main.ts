// npm run crash -- [KILLS] [SEED]
import { removeFolders } from '@tandem/testing';
import { crashTest } from './harness';

const [kills = 200, seed = 1] = process.argv.slice(2).map(Number);
const result = await crashTest({ kills, seed }).finally(removeFolders);
console.log(JSON.stringify({ kills, seed, ...result }));
process.exitCode = result.problems.length ? 1 : 0;
