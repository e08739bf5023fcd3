import * as contracts from '@tandem/contracts';
import type { Command } from 'commander';
import { z } from 'zod';
import { list, number, parsed } from '../options';
import { withRankingFlags } from '../ranking-flags';
import { count, lazy, name, onCollection, split } from './shared';

const search = contracts.searchOptionsSchema.shape;

export function addSearchCommands(program: Command): void {
  withRankingFlags(onCollection(program, 'search', 'search for a text, or write a TREC run for a file of queries'))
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
    .action(lazy(() => import('../commands/search'), 'searchCommand'));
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
    .action(lazy(() => import('../commands/eval'), 'evalCommand'));
  withRankingFlags(onCollection(program, 'answer', 'answer a question from the best passages, with checked citations'))
    .argument('<question...>', 'the question')
    .option('--method <method>', 'as for search', parsed(search.method))
    .option('--limit <n>', 'the number of passages (default 5)', count)
    .option('--json', 'print JSON')
    .action(lazy(() => import('../commands/answer'), 'answerCommand'));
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
    .action(lazy(() => import('../commands/fuse'), 'fuseCommand'));
}
