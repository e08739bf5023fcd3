import { AGGREGATIONS, LIMITS, messageOf, NORMALISATIONS, parseFilter, rankingOptionsSchema } from '@tandem/contracts';
import { type Command, InvalidArgumentError } from 'commander';
import { z } from 'zod';
import { list, number, parsed } from './options';

const shape = rankingOptionsSchema.shape;

function filterOf(text: string): unknown {
  try {
    return parseFilter(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

function weightsOf(text: string): unknown {
  if (text === 'concat') return text;
  return Object.fromEntries(list(text).map((pair) => [pair.split('=')[0].trim(), number(pair.split('=')[1] ?? '')]));
}

/** The flags that `search`, `answer` and `eval` share. They reach the action under the API's names. */
export function withRankingFlags(command: Command): Command {
  const filter = parsed(shape.filter.unwrap(), filterOf);
  return command
    .option('--alpha <0..1>', 'the weight of the dense side', parsed(shape.alpha, number))
    .option('--normalisation <name>', `for static: ${NORMALISATIONS.join(', ')}`, parsed(shape.normalisation))
    .option(
      '--field-weights <a=2,b=1>',
      "BM25F's weights, or concat for plain BM25",
      parsed(shape.fieldWeights, weightsOf),
    )
    .option('--aggregation <name>', `of the fields' vectors: ${AGGREGATIONS.join(', ')}`, parsed(shape.aggregation))
    .option(
      '--filter <filter>',
      'such as year>=2000, or JSON; may be repeated',
      (text, earlier?: { and: unknown[] }) => ({ and: [...(earlier?.and ?? []), filter(text)] }),
    )
    .option('--no-typos', 'search words only as they are spelt')
    .option('--no-memory', 'rank without the judgment memory')
    .option('--collapse', 'keep only the best hit of each group')
    .option('--depth <n>', 'how many documents each retriever brings (default 100)', parsed(shape.depth, number))
    .option('--rerank', 'rerank the best hits with the cross-encoder')
    .option(
      '--rerank-depth <n>',
      'how many hits to rerank (default 20)',
      parsed(z.int().min(1).max(LIMITS.rerankDepth), number),
    )
    .option('--rerank-fields <a,b>', 'the fields that the cross-encoder reads, in order', list)
    .hook('preAction', (self) => {
      const flags = self.opts<{ memory?: boolean; rerank?: unknown; rerankDepth?: number; rerankFields?: string[] }>();
      if (flags.rerankDepth ?? flags.rerankFields)
        flags.rerank = { depth: flags.rerankDepth, fields: flags.rerankFields };
      // Commander fills in true, which would ask for a memory that the release may not have.
      if (flags.memory) delete flags.memory;
      delete flags.rerankDepth;
      delete flags.rerankFields;
    });
}
