import { seededRandom } from '@tandem/compute';
import { idsOf, positivesOf, runSettingsSchema } from '@tandem/contracts';
import { identitiesIn, judgedBatches } from '@tandem/search';
import { minePairs } from '@tandem/training';
import { type DataSet, modelFolder } from '../data-set';
import { printRace, timed } from '../measure';
import { peer } from '../peer';

/** From queries' text to three negatives for each pair. Both sides have the corpus's vectors, and only Tandem uses BM25 too. */
export async function mining(set: DataSet): Promise<void> {
  const [{ ids, texts, warmUp, timed: queries }, { file, maxTokens }] = [await set.data(), await set.vectors()];
  const options = { ...runSettingsSchema.parse({}), random: seededRandom(1) };
  let own = [0, 0];
  await set.untuned(async ({ replica, searcher }) => {
    const mine = async (some: typeof queries): Promise<number> => {
      let pairs = 0;
      for (const { queries: batch, retrieval } of judgedBatches(searcher, some)) {
        for (const [i, { grades }] of batch.entries()) {
          const candidates = await retrieval.widened(i, positivesOf(grades));
          const identitiesOf = identitiesIn(await replica.entries(idsOf(candidates.dense.union)));
          pairs += minePairs(candidates, grades, { ...options, identitiesOf }).length;
        }
      }
      return pairs;
    };
    await mine(warmUp.slice(0, 200));
    own = await timed(() => mine(queries));
  });
  const textOf = new Map(ids.map((id, i) => [id, texts[i]]));
  const pairs = queries.flatMap(({ text, grades }) => positivesOf(grades).map((id) => [text, textOf.get(id)]));
  const theirs = peer<{ seconds: number; pairs: number }>('mining.py', {
    model: await modelFolder(),
    maxTokens,
    vectors: file,
    texts,
    queries: pairs.map(([query]) => query),
    answers: pairs.map(([, answer]) => answer),
  });
  printRace('Mining', 'queries/s', { value: (1000 * queries.length) / own[0], quality: `${own[1]} pairs` }, [
    { name: 'mine_hard_negatives', value: queries.length / theirs.seconds, quality: `${theirs.pairs}` },
  ]);
}
