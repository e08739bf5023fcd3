import { readFileSync } from 'node:fs';
import * as contracts from '@tandem/contracts';
import { Command } from 'commander';
import { z } from 'zod';
import type { ServeFlags } from './commands/serve';
import { withRankingFlags } from './ranking-flags';
import { list, number, parsed, repeatable } from './options';

const DEFAULT_PORT = 4180;

const name = parsed(contracts.collectionNameSchema);
const count = parsed(z.int32().positive(), number);
const split = parsed(contracts.splitSchema);
const settings = contracts.collectionSettingsSchema.shape;
const search = contracts.searchOptionsSchema.shape;
const run = contracts.runSettingsSchema.shape;

/** A command's code is loaded only when it runs, so that a search does not pay for the trainer. */
function lazy<Module>(load: () => Promise<Module>, key: keyof Module): (...values: unknown[]) => Promise<void> {
  return async (...values) => ((await load())[key] as (...values: unknown[]) => Promise<void>)(...values);
}

function serving(command: Command, trainer: boolean): Command {
  return command
    .option('--port <n>', 'the port; 0 takes any free one', parsed(z.int().min(0).max(65_535), number), DEFAULT_PORT)
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .option('--no-api-key', 'let anyone in who can reach the port')
    .action(async (flags: ServeFlags) => (await import('./commands/serve')).serveCommand(flags, trainer));
}

function addPlatformCommands(program: Command): void {
  serving(program.command('up').description('run the server and a trainer together'), true).option(
    '--sample',
    'load and tune the sample collection',
  );
  serving(program.command('serve').description('run only the server'), false);
  program
    .command('train-worker')
    .description('run only a trainer')
    .action(lazy(() => import('./commands/serve'), 'trainWorkerCommand'));
}

function addDataCommands(program: Command): void {
  program
    .command('import')
    .description('add documents, queries and judgments to a collection, making it if it is new')
    .argument('<name>', 'the collection', name)
    .argument('[paths...]', 'BEIR folders, folders of pages, or files')
    .option('--model <model>', 'a Hugging Face id, a folder, or none')
    .option('--language <code>', 'the language for stemming and stop words', parsed(settings.language))
    .option('--fields <a,b>', 'the columns to search', parsed(settings.fields, list))
    .option('--id <column>', "the column of the documents' ids")
    .option('--queries <file>', 'a file of queries; may be repeated', repeatable)
    .option('--qrels <file>', 'a file of judgments; may be repeated', repeatable)
    .option('--split <split>', 'put the judged queries in train, dev or test', split)
    .option('--allow-absent', 'keep judgments whose document is not in the collection')
    .option('--precision <precision>', 'int8 (the default) or fp32', parsed(settings.precision))
    .option('--max-chunks <n>', 'the most vectors for one document; 1 truncates', parsed(settings.maxChunks, number))
    .option('--field-vectors', 'also encode each field on its own')
    .action(lazy(() => import('./commands/import'), 'importCommand'));
  program
    .command('export')
    .description("write a collection as BEIR, with its release's checkpoint")
    .argument('<name>', 'the collection', name)
    .argument('<folder>', 'a new or empty folder')
    .option('--release <n>', 'a release other than the live one', count)
    .option('--csv', 'also write spreadsheets of the documents and judgments')
    .action(lazy(() => import('./commands/export'), 'exportCommand'));
  program
    .command('remove')
    .description('remove documents from a collection')
    .argument('<name>', 'the collection', name)
    .argument('<ids...>', "the documents' ids")
    .action(lazy(() => import('./commands/documents'), 'removeCommand'));
  const collections = (): Promise<typeof import('./commands/collections')> => import('./commands/collections');
  program
    .command('collections')
    .description('list the collections')
    .option('--json', 'print JSON')
    .action(lazy(collections, 'collectionsCommand'));
  program
    .command('delete')
    .description('delete a collection')
    .argument('<name>', 'the collection', name)
    .option('--yes', 'confirm')
    .action(lazy(collections, 'deleteCommand'));
}

function addSearchCommands(program: Command): void {
  withRankingFlags(program.command('search'))
    .description('search for a text, or write a TREC run for a file of queries')
    .argument('<name>', 'the collection', name)
    .argument('[text...]', 'the query')
    .option('--method <method>', contracts.METHODS.join(', '), parsed(search.method))

    .option('--limit <n>', 'the number of hits (default 10, and 100 in a run)', parsed(search.limit, number))
    .option('--offset <n>', 'the number of hits to skip', parsed(search.offset, number))
    .option('--highlight', 'give the ranges that matched')
    .option('--explain', 'show how each score came about')
    .option('--facets <a,b>', 'count the values of these attributes', parsed(search.facets, list))
    .option('--facet-size <n>', 'the values to list for each facet (default 20)', parsed(search.facetSize, number))
    .option('--queries <file>', 'a file of queries')
    .option('--trec <out>', 'the run file to write')
    .option('--json', 'print JSON')
    .action(lazy(() => import('./commands/search'), 'searchCommand'));
  withRankingFlags(program.command('eval'))
    .description("score a collection's methods, or a run file against qrels")
    .argument('[name]', 'the collection', name)
    .option('--split <split>', 'train, dev or test (the default)', split)
    .option(
      '--method <m,m>',
      'the methods to score (default: all)',
      parsed(z.array(contracts.evaluatedMethodSchema).min(1), list),
    )
    .option(
      '--metrics <m,m>',
      'ndcg, recall, map, mrr, precision or success, each with any @k',
      parsed(z.array(z.string()).min(1), list),
    )
    .option('--release <n>', 'a release other than the live one', count)
    .option('--sample <n>', 'score only this many queries', count)
    .option('--qrels <file>', 'judgments')
    .option('--run <file>', 'a TREC run')
    .option('--min-grade <n>', 'the least grade of the qrels that counts as relevant', count)
    .option('--json', 'print JSON')
    .action(lazy(() => import('./commands/eval'), 'evalCommand'));
  withRankingFlags(program.command('answer'))
    .description('answer a question from the best passages, with checked citations')
    .argument('<name>', 'the collection', name)
    .argument('<question...>', 'the question')
    .option('--method <method>', 'as for search', parsed(search.method))
    .option('--limit <n>', 'the number of passages (default 5)', count)
    .option('--json', 'print JSON')
    .action(lazy(() => import('./commands/answer'), 'answerCommand'));
  const fusion = contracts.fuseRequestSchema.shape;
  const { weight, range } = fusion.lists.element.shape;
  program
    .command('fuse')
    .description('merge TREC runs into one, on standard output')
    .argument('<runs...>', 'the run files')
    .option('--method <method>', fusion.method.unwrap().options.join(', '), parsed(fusion.method), 'rrf')
    .option(
      '--weights <a,b>',
      'a weight for each run',
      parsed(z.array(weight), (text) => list(text).map(number)),
    )
    .option(
      '--ranges <low:high,...>',
      "each run's score range",
      parsed(z.array(range), (text) => list(text).map((pair) => pair.split(':').map(number))),
    )
    .option('--limit <n>', 'the hits for each query', parsed(fusion.limit, number), 1000)
    .action(lazy(() => import('./commands/fuse'), 'fuseCommand'));
}

function addTuningCommands(program: Command): void {
  const tuning = (): Promise<typeof import('./commands/tune')> => import('./commands/tune');
  const releases = (): Promise<typeof import('./commands/releases')> => import('./commands/releases');
  const on = (command: string, description: string): Command =>
    program.command(command).description(description).argument('<name>', 'the collection', name);
  const defaults = contracts.runSettingsSchema.parse({});
  const tune = on('tune', 'queue a tuning run and follow it to its end')
    .option('--json', 'print JSON')
    .action(lazy(tuning, 'tuneCommand'));
  const flags: [string, keyof typeof run, string][] = [
    ['--device <device>', 'device', contracts.DEVICES.join(', ')],
    ['--budget <minutes>', 'budgetMinutes', 'the most time to spend on training'],
    ['--promote <when>', 'promote', 'auto, always or never'],
    ['--seed <n>', 'seed', 'the seed of every random choice'],
    ['--loss <loss>', 'loss', 'infonce or symmetric'],
    ['--epochs <n>', 'epochs', 'the most passes over the pairs'],
    ['--batch-size <n>', 'batchSize', 'pairs in a step'],
    ['--learning-rate <rate>', 'learningRate', "AdamW's peak rate"],
    ['--temperature <t>', 'temperature', 'divides the cosines'],
    ['--dropout <rate>', 'dropout', 'of activations and attention'],
    ['--negatives <n>', 'negatives', 'mined negatives for each pair'],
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
  tune.option('--no-field-vectors', 'do not try encoding each field on its own');
  on('runs', 'list the tuning runs').option('--json', 'print JSON').action(lazy(tuning, 'runsCommand'));
  program
    .command('cancel')
    .description('cancel a tuning run')
    .argument('<run>', "the run's number", count)
    .action(lazy(tuning, 'cancelCommand'));
  on('releases', 'list the releases').option('--json', 'print JSON').action(lazy(releases, 'releasesCommand'));
  on('promote', 'make a release live')
    .argument('<release>', "the release's number", count)
    .action(lazy(releases, 'promoteCommand'));
  on('rollback', 'go back to the release that was live before').action(lazy(releases, 'rollbackCommand'));
}

export function createProgram(): Command {
  const { description, version } = JSON.parse(readFileSync(contracts.packageFile('package.json'), 'utf8')) as Record<
    string,
    string
  >;
  const program = new Command('tandem').description(description).version(version);
  for (const add of [addPlatformCommands, addDataCommands, addSearchCommands, addTuningCommands]) add(program);
  return program;
}
