import * as contracts from '@tandem/contracts';
import type { Command } from 'commander';
import { number, parsed } from '../options';
import { count, lazy, onCollection } from './shared';

const run = contracts.runSettingsSchema.shape;

export function addTuningCommands(program: Command): void {
  const tuning = (): Promise<typeof import('../commands/tune')> => import('../commands/tune');
  const releases = (): Promise<typeof import('../commands/releases')> => import('../commands/releases');
  const on = onCollection.bind(null, program);
  const defaults = contracts.runSettingsSchema.parse({});
  const tune = on('tune', 'queue a tuning run and follow it to its end')
    .option(
      '--budget <minutes>',
      'the most time to spend on training (default at most 15)',
      parsed(run.budgetMinutes, number),
    )
    .option('--html <file>', 'also write the report as a page with charts')
    .option('--json', 'print JSON')
    .action(lazy(tuning, 'tuneCommand'));
  const flags: [string, keyof typeof run, string][] = [
    ['--device <device>', 'device', contracts.DEVICES.join(', ')],
    ['--labels <source>', 'labels', 'what to train on: auto, judged, corpus or llm'],
    ['--promote <when>', 'promote', 'auto, always or never'],
    ['--seed <n>', 'seed', 'the seed of every random choice'],
    ['--loss <loss>', 'loss', 'infonce or symmetric'],
    ['--epochs <n>', 'epochs', 'the most passes over the pairs'],
    ['--batch-size <n>', 'batchSize', 'pairs in a step'],
    ['--learning-rate <rate>', 'learningRate', "AdamW's peak rate"],
    ['--temperature <t>', 'temperature', 'divides the cosines'],
    ['--dropout <rate>', 'dropout', 'of activations and attention'],
    ['--negatives <n>', 'negatives', 'mined negatives for each pair'],
    ['--mining <kind>', 'mining', 'antagonist, bm25 or dense'],
    ['--easy-share <0..1>', 'easyShare', 'the share to keep of the queries that BM25 ranks well'],
    ['--margin <cosine>', 'margin', 'skip unjudged negatives that lead the positive by more'],
  ];
  for (const [flag, key, help] of flags) {
    tune.option(
      flag,
      `${help} (default ${defaults[key]})`,
      parsed<unknown>(run[key], typeof defaults[key] === 'number' ? number : String),
    );
  }
  tune
    .option('--no-memory', 'give the ranker no judgment memory')
    .option('--field-vectors', 'try encoding each field on its own (the default from three fields)')
    .option('--no-field-vectors', 'do not try that');
  on('report', "show a release's report")
    .argument('[release]', 'by default the newest', count)
    .option('--html <file>', 'write it as a page with charts')
    .option('--json', 'print JSON')
    .action(lazy(() => import('../commands/report'), 'reportCommand'));
  on('runs', 'list the runs of tune and configure').option('--json', 'print JSON').action(lazy(tuning, 'runsCommand'));
  program
    .command('cancel')
    .description('cancel a run')
    .argument('<run>', "the run's number", count)
    .action(lazy(tuning, 'cancelCommand'));
  on('releases', 'list the releases').option('--json', 'print JSON').action(lazy(releases, 'releasesCommand'));
  on('promote', 'make a release live')
    .argument('<release>', "the release's number", count)
    .action(lazy(releases, 'promoteCommand'));
  on('rollback', 'go back to the release that was live before').action(lazy(releases, 'rollbackCommand'));
}
