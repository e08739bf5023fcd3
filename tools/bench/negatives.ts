import { openDevice, seededRandom } from '@tandem/compute';
import {
  embeddedText,
  idsOf,
  type JudgedQuery,
  positivesOf,
  type RunSettings,
  runSettingsSchema,
} from '@tandem/contracts';
import { type Checkpoint, Encoder, loadCheckpoint, storedFiles } from '@tandem/dense';
import { assignRoles } from '@tandem/evaluation';
import { alphaCurve, ALPHAS, type Candidates, convex, rankBlend } from '@tandem/fusion';
import { dot, mean, sampleOf } from '@tandem/lists';
import { identitiesIn } from '@tandem/search';
import {
  contrastiveBatch,
  contrastiveObjective,
  EncoderTrainer,
  epochs,
  type Example,
  minePairs,
  Schedule,
  sequencesOf,
} from '@tandem/training';

import { printRow } from './measure';
import type { OpenCollection } from './with-release';

const SIZES = { training: 240, dev: 300, rivals: 8, tokens: 128 };
const SEEDS = [1, 2, 3];
const KINDS: Record<string, Partial<RunSettings>> = {
  antagonist: { mining: 'antagonist' },
  'BM25 only': { mining: 'bm25' },
  'dense only': { mining: 'dense' },
  'in-batch': { negatives: 0 },
};

/**
 * Trains the imported encoder of a collection on the same pairs with each kind of negative, and scores it on each dev
 * query's best fused candidates. Texts are cut short, so that twelve runs take minutes.
 */
export async function compareNegatives({ store, replica, searcher, judged }: OpenCollection): Promise<void> {
  const checkpoint = await loadCheckpoint(storedFiles(store.artifacts, searcher.spec.encoder!.files));
  checkpoint.config.maxTokens = SIZES.tokens;
  const roles = assignRoles(judged, new Set());
  const entries = await replica.entries(await replica.ids());
  const textOf = (id: string): string => embeddedText(entries.get(id)!.document, ['title', 'text']);
  const retrieved = async (queries: JudgedQuery[], extra: string[][] = []): Promise<Candidates[]> => {
    const retrieval = searcher.retrieve(
      queries.map(({ text }) => text),
      ['static'],
    );
    return Promise.all(queries.map((_, i) => retrieval.widened(i, extra[i] ?? [])));
  };

  const dev = sampleOf(roles.dev, SIZES.dev);
  const devCandidates = await retrieved(dev);
  const pools = devCandidates.map((each) => idsOf(rankBlend(convex(each, 0.5)).slice(0, SIZES.rivals)));
  const pooled = [...new Set(pools.flat())];
  const score = async (weights: Checkpoint['weights']): Promise<number[]> => {
    const encoder = new Encoder({ ...checkpoint, weights }, { precision: 'int8', maxChunks: 1 });
    const chunks = await encoder.embedDocuments(pooled.map(textOf));
    const vectors = await encoder.embedQueries(dev.map(({ text }) => text));
    await encoder.close();
    const curves = pools.map((ids, q) => {
      const dense = ids.map((id) => ({ id, score: dot(vectors[q], chunks[pooled.indexOf(id)][0].vector, 0) }));
      const lexical = devCandidates[q].lexical.union.filter(({ id }) => ids.includes(id));
      return alphaCurve({ dense: { top: [], union: dense }, lexical: { top: [], union: lexical } }, dev[q].grades);
    });
    const means = ALPHAS.map((_, i) => mean(curves.map((curve) => curve[i])));
    return [means.at(-1)!, means[ALPHAS.indexOf(0.5)]];
  };

  const examplesFor = async (settings: RunSettings): Promise<Example[]> => {
    const queries = sampleOf(roles.encoder.slice(settings.seed), SIZES.training);
    const positives = queries.map(({ grades }) => positivesOf(grades));
    const identitiesOf = identitiesIn(entries);
    const passage = async (id: string): Promise<Example['positive']> => ({
      tokens: (await checkpoint.tokenizer.documents([textOf(id)], 1))[0][0].tokens,
      identities: identitiesOf(id),
    });
    const examples: Example[] = [];
    for (const [q, candidates] of (await retrieved(queries, positives)).entries()) {
      const [pair] = minePairs(candidates, queries[q].grades, { ...settings, identitiesOf, random: () => 0 });
      if (!pair) continue;
      examples.push({
        query: (await checkpoint.tokenizer.queries([queries[q].text]))[0],
        relevant: new Set(positives[q].flatMap(identitiesOf)),
        positive: await passage(pair.positive),
        negatives: await Promise.all(pair.negatives.map(passage)),
      });
    }
    return examples;
  };

  const train = async (settings: RunSettings): Promise<Checkpoint['weights']> => {
    const [device, examples, random] = [
      await openDevice('cpu'),
      await examplesFor(settings),
      seededRandom(settings.seed),
    ];
    const shared = { device, checkpoint, random, dropout: 0, objective: contrastiveObjective(settings) };
    const trainer = await EncoderTrainer.create({ ...shared, sequences: sequencesOf(examples) });
    const schedule = new Schedule(Math.ceil(examples.length / settings.batchSize), Infinity);
    for (const batch of epochs(examples, settings, random)) {
      await trainer.step(contrastiveBatch(batch, settings), settings.learningRate * schedule.rateFactor);
      schedule.step++;
    }
    const { encoder } = await trainer.snapshot();
    trainer.dispose();
    await device.close();
    return encoder;
  };

  printRow('negatives', 'dense, by seed', 'mean', 'mixed evenly with BM25, by seed', 'mean');
  const print = (kind: string, scores: number[][]): void =>
    printRow(
      kind,
      ...[0, 1]
        .map((side) => scores.map((each) => each[side]))
        .flatMap((values) => [values.map((value) => value.toFixed(3)).join(', '), mean(values).toFixed(3)]),
    );
  print('untuned', [await score(checkpoint.weights)]);
  for (const [kind, change] of Object.entries(KINDS)) {
    const scores = [];
    for (const seed of SEEDS)
      scores.push(await score(await train(runSettingsSchema.parse({ ...change, seed, epochs: 1, batchSize: 16 }))));
    print(kind, scores);
  }
}
