import { positivesOf, queryKey } from '@tandem/contracts';
import type { Checkpoint, Tokens } from '@tandem/dense';
import { inGroupsOf } from '@tandem/lists';
import { identitiesIn } from '@tandem/search';
import type { Example, TrainingDocument } from '@tandem/training';
import type { LoadedCollection } from './loaded-collection';
import type { RunQuery } from './run-queries';
import type { Chunk, MinedQuery } from './steps/mine';

const TEXTS_PER_CALL = 1000;

/** Turns mined ids into tokens. A document may have been edited or deleted since it was mined. */
export async function examplesOf(
  collection: LoadedCollection,
  { tokenizer, maxChunks }: Pick<Checkpoint, 'tokenizer'> & { maxChunks: number },
  queries: RunQuery[],
  mined: MinedQuery[],
): Promise<Example[]> {
  const chunksOf = async (texts: string[]): Promise<Tokens[][]> =>
    (await tokenizer.documents(texts, maxChunks)).map((all) => all.map(({ tokens }) => tokens));
  const ids = mined.flatMap(({ pairs }) =>
    pairs.flatMap(({ positive, negatives }) => [positive, ...negatives].map(([id]) => id)),
  );
  const answers = queries.flatMap(({ grades }) => positivesOf(grades));
  const identitiesOf = identitiesIn(await collection.replica.entries([...ids, ...answers]));
  const chunks = new Map<string, Tokens[]>();
  for (const documents of inGroupsOf(TEXTS_PER_CALL, await collection.texts(ids))) {
    const tokens = await chunksOf(documents.map(({ text }) => text));
    documents.forEach(({ id }, i) => chunks.set(id, tokens[i]));
  }
  const passages = ([id, index]: Chunk, own = chunks.get(id)): TrainingDocument[] =>
    own?.length ? [{ tokens: own[Math.min(index, own.length - 1)], identities: identitiesOf(id) }] : [];
  const without = async (removed: string, [id]: Chunk): Promise<Tokens[] | undefined> =>
    (await chunksOf((await collection.texts([id])).map(({ text }) => text.replace(removed, ''))))[0];

  const pairsOf = new Map(mined.map(({ id, pairs }) => [id, pairs]));
  const queryTokens = await tokenizer.queries(queries.map(({ text }) => text));
  // One question asked under two ids has the answers of both.
  const relevantByKey = new Map<string, Set<string>>();
  const examples: Example[] = [];
  for (const [i, { id, text, grades, removed }] of queries.entries()) {
    const relevant = relevantByKey.get(queryKey(text)) ?? new Set();
    relevantByKey.set(queryKey(text), relevant);
    for (const identity of positivesOf(grades).flatMap(identitiesOf)) relevant.add(identity);
    for (const pair of pairsOf.get(id)!) {
      const [positive] = passages(pair.positive, removed ? await without(removed, pair.positive) : undefined);
      const negatives = pair.negatives.flatMap((chunk) => passages(chunk));
      if (positive) examples.push({ query: queryTokens[i], relevant, positive, negatives });
    }
  }
  return examples;
}
