import * as contracts from '@tandem/contracts';
import type { Command } from 'commander';
import { list, number, parsed, repeatable } from '../options';
import { count, lazy, onCollection, split } from './shared';

const settings = contracts.collectionSettingsSchema.shape;

export function addDataCommands(program: Command): void {
  onCollection(program, 'import', 'add documents, queries and judgments to a collection, making it if it is new')
    .argument('[paths...]', 'BEIR folders, folders of pages, or files')
    .option('--model <model>', 'a Hugging Face id, a folder, or none')
    .option('--language <code>', 'the language for stemming and stop words', parsed(settings.language))
    .option('--fields <a,b>', 'the columns to search', parsed(settings.fields, list))
    .option('--id <column>', "the column of the documents' ids")
    .option('--documents <file>', 'a file of documents; may be repeated', repeatable)
    .option('--queries <file>', 'a file of queries; may be repeated', repeatable)
    .option('--qrels <file>', 'a file of judgments; may be repeated', repeatable)
    .option('--split <split>', 'put the judged queries in train, dev or test', split)
    .option('--allow-absent', 'keep judgments whose document is not in the collection')
    .option('--allow-erase', 'go ahead although stored documents lose a column that the files lack')
    .option('--allow-reword', "let a query's id take other text and keep its grades")
    .option('--precision <precision>', 'int8 (the default) or fp32', parsed(settings.precision))
    .option('--max-chunks <n>', 'the most vectors for one document; 1 truncates', parsed(settings.maxChunks, number))
    .option('--field-vectors', 'also encode each field on its own')
    .option('--json', 'print what was added, changed and skipped as JSON')
    .action(lazy(() => import('../commands/import'), 'importCommand'));
  const configure = contracts.configureSettingsSchema.shape;
  onCollection(
    program,
    'configure',
    'change the fields, model or language, by building a new index beside the live one',
  )
    .option('--fields <a,b>', 'the fields and attributes to search', parsed(configure.fields, list))
    .option('--model <model>', 'a Hugging Face id, a folder, or none')
    .option('--language <code>', 'the language for stemming and stop words', parsed(configure.language))
    .option('--promote <when>', 'auto, always or never (default auto)', parsed(configure.promote))
    .option('--json', 'print JSON')
    .action(lazy(() => import('../commands/configure'), 'configureCommand'));
  onCollection(program, 'export', "write a collection as BEIR, with its release's checkpoint")
    .argument('<folder>', 'a new or empty folder')
    .option('--release <n>', 'a release other than the live one', count)
    .option('--csv', 'also write spreadsheets of the documents and judgments')
    .action(lazy(() => import('../commands/export'), 'exportCommand'));
  onCollection(program, 'remove', 'remove documents from a collection')
    .argument('<ids...>', "the documents' ids")
    .action(lazy(() => import('../commands/documents'), 'removeCommand'));
  const collections = (): Promise<typeof import('../commands/collections')> => import('../commands/collections');
  program
    .command('collections')
    .description('list the collections')
    .option('--json', 'print JSON')
    .action(lazy(collections, 'collectionsCommand'));
  onCollection(program, 'delete', 'delete a collection')
    .option('--yes', 'confirm')
    .action(lazy(collections, 'deleteCommand'));
}
