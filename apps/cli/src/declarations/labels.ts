import * as contracts from '@tandem/contracts';
import { type Command, Option } from 'commander';
import { number, parsed, repeatable } from '../options';
import { count, lazy, onCollection } from './shared';

export function addLabelCommands(program: Command): void {
  const labels = (): Promise<typeof import('../commands/labels')> => import('../commands/labels');
  const listing = (command: string, description: string): Command =>
    onCollection(program, command, description)
      .option('--limit <n>', 'how many to list', count)
      .option('--json', 'print JSON');
  onCollection(program, 'judge', 'grade a document for a query')
    .argument('<query>', "the query's text")
    .argument('<document>', "the document's id")
    .argument(
      '<grade>',
      '0 for not relevant, and higher for better',
      parsed(contracts.judgmentSchema.shape.grade, number),
    )
    .option('--reason <text>', 'why')
    .option('--author <name>', "who says so (default: the API key's name)")
    .action(lazy(labels, 'judgeCommand'));
  onCollection(program, 'remove-queries', 'remove queries, with their judgments')
    .argument('[texts...]', "the queries' texts")
    .option('--id <id>', "a query's id; may be repeated", repeatable)
    .option('--unjudged', 'every query that has no judgment')
    .action(lazy(labels, 'removeQueriesCommand'));
  listing('audit', 'list the judgments most likely to be wrong').action(lazy(labels, 'auditCommand'));
  listing('suggest', 'list the unjudged pairs most worth judging').action(lazy(labels, 'suggestCommand'));
  listing('log', 'start, stop or show the query log')
    .option('--days <n>', 'log searches, and keep each for so long', count)
    .addOption(new Option('--off', 'stop logging, and delete the log').conflicts('days'))
    .action(lazy(labels, 'logCommand'));
}
