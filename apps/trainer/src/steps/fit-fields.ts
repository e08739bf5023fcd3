import {
  type Aggregation,
  AGGREGATIONS,
  type FieldReport,
  idsOf,
  type JudgedQuery,
  type LexicalSpec,
  positivesOf,
} from '@tandem/contracts';
import { encodeMixer } from '@tandem/dense';
import { foldsOf, meanMetrics, type Roles } from '@tandem/evaluation';
import { ALPHAS, fitAlpha } from '@tandem/fusion';
import { maxBy, mean, sampleOf } from '@tandem/lists';
import { rankJudged, Searcher } from '@tandem/search';
import { fitFieldMixer, fitFieldWeights, type MixerExample } from '@tandem/training';
import type { RunContext, RunState } from '../run-context';

const MAX_QUERIES = 1000;
const RIVALS_PER_SIDE = 16;

/** BM25F has learned from no query, so it may use the encoder's. The new weights are kept only if the fusion queries agree. */
async function lexicalWeights(
  run: RunContext,
  { spec, parts }: Searcher,
  roles: Roles<JudgedQuery>,
): Promise<{ lexical: LexicalSpec; report: FieldReport['lexical'] }> {
  const score = async (lexical: LexicalSpec, queries: JudgedQuery[]): Promise<number> => {
    const { bm25 } = await rankJudged(new Searcher({ ...spec, lexical }, parts), queries, ['bm25'], {
      depth: 10,
      typos: false,
    });
    return meanMetrics(bm25, ['ndcg@10'])['ndcg@10'];
  };
  const [training, heldOut] = [sampleOf(roles.encoder, MAX_QUERIES), sampleOf(roles.fusion, MAX_QUERIES)];
  const learned = await fitFieldWeights(spec.lexical, (await run.replica()).fieldsInUse, async (lexical, fraction) => {
    await run.report(0.6 * fraction, 'BM25F');
    return score(lexical, training);
  });
  const report = { before: await score(spec.lexical, heldOut), learned: await score(learned, heldOut) };
  return { lexical: report.learned > report.before ? learned : spec.lexical, report };
}

async function mixerExamples(run: RunContext, searcher: Searcher, queries: JudgedQuery[]): Promise<MixerExample[]> {
  const examples: MixerExample[] = [];
  for await (const { vector, candidates, grades } of run.retrieve(searcher, queries, { from: 0.6, to: 0.65 })) {
    const rivals = [candidates.dense, candidates.lexical].flatMap(({ top }) => idsOf(top.slice(0, RIVALS_PER_SIDE)));
    const ids = [...new Set([...positivesOf(grades).slice(0, RIVALS_PER_SIDE), ...rivals])];
    const features = await searcher.parts.dense!.index.features(vector, ids);
    examples.push({
      vector,
      candidates: features.map(({ fields }, i) => ({ cosines: fields, isRelevant: (grades.get(ids[i]) ?? 0) > 0 })),
    });
  }
  return examples;
}

/** Learns the fields' weights on both sides, and picks the aggregation that mixes best with BM25F on held-out queries. */
export async function fitFields(run: RunContext): Promise<Partial<RunState>> {
  const { base, encoder, data } = run.state;
  const bare = {
    ...base,
    encoder,
    aggregation: 'concat' as Aggregation,
    fieldMixers: undefined,
    qdapS: undefined,
    qdapL: undefined,
    ranker: undefined,
  };
  if (data.synthetic || (await run.replica()).fieldsInUse.length < 2) return { candidate: bare, fields: {} };
  const roles = await run.roles();
  const { searcher } = await run.release(bare);
  const { lexical, report } = await lexicalWeights(run, searcher, roles);
  const weighted = { ...bare, lexical };
  if (!encoder?.fieldVectors) return { candidate: weighted, fields: { lexical: report } };

  const fusion = sampleOf(roles.fusion, MAX_QUERIES);
  const [{ fitted, held } = { fitted: fusion, held: fusion }] = foldsOf(fusion);
  const examples = await mixerExamples(
    run,
    new Searcher({ ...weighted, aggregation: 'linear' }, searcher.parts),
    fitted,
  );
  const device = await run.device();
  const mixers = {
    linear: await fitFieldMixer(device, examples, lexical.fields.length, 'linear'),
    attention: await fitFieldMixer(device, examples, lexical.fields.length, 'attention'),
  };
  const aggregations: NonNullable<FieldReport['aggregations']> = {};
  for (const [i, aggregation] of AGGREGATIONS.entries()) {
    const trial = new Searcher({ ...weighted, aggregation }, { ...searcher.parts, mixers });
    const at = 0.65 + (0.35 * i) / AGGREGATIONS.length;
    const curves = await run.curves(trial, held, { from: at, to: at });
    const alpha = fitAlpha(curves);
    const scoreAt = (value: number): number => mean(curves.map((curve) => curve[ALPHAS.indexOf(value)]));
    aggregations[aggregation] = { dense: scoreAt(1), mixed: scoreAt(alpha) };
  }
  const { artifacts } = run.store;
  const fieldMixers = {
    linear: await artifacts.put(encodeMixer(mixers.linear)),
    attention: await artifacts.put(encodeMixer(mixers.attention)),
  };
  const aggregation = maxBy(AGGREGATIONS, (name) => aggregations[name].mixed);
  return { candidate: { ...weighted, aggregation, fieldMixers }, fields: { lexical: report, aggregations } };
}
