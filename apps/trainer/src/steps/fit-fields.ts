import {
  AGGREGATIONS,
  type FieldReport,
  idsOf,
  type JudgedQuery,
  type LexicalSpec,
  positivesOf,
  type ReleaseSpec,
} from '@tandem/contracts';
import { encodeMixer } from '@tandem/dense';
import { foldsOf, meanMetrics, type Roles } from '@tandem/evaluation';
import { ALPHAS, fitAlpha } from '@tandem/fusion';
import { maxBy, mean, sampleOf } from '@tandem/lists';
import { rankJudged, Searcher, unfittedStates } from '@tandem/search';
import {
  alphaCurves,
  between,
  fitFieldMixer,
  fitFieldWeights,
  type MixerExample,
  retrieveJudged,
} from '@tandem/training';
import { loadRoles } from '../run-queries';
import type { StepContext } from '../step-context';
import type { Baseline } from './baseline';
import type { FineTuned } from './fine-tune';

const MAX_QUERIES = 1000;
const RIVALS_PER_SIDE = 16;

export interface FittedFields {
  /** The new release, so far. Later steps add to it. */
  candidate: ReleaseSpec;
  fields: FieldReport;
}

/** BM25F has learned from no query, so it may use the encoder's. The new weights are kept only if the fusion queries agree. */
async function lexicalWeights(
  step: StepContext,
  { spec, parts }: Searcher,
  fieldsInUse: string[],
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
  const learned = await fitFieldWeights(spec.lexical, fieldsInUse, async (lexical, fraction) => {
    await step.report(0.6 * fraction, 'BM25F');
    return score(lexical, training);
  });
  const report = { before: await score(spec.lexical, heldOut), learned: await score(learned, heldOut) };
  return { lexical: report.learned > report.before ? learned : spec.lexical, report };
}

async function mixerExamples(step: StepContext, searcher: Searcher, queries: JudgedQuery[]): Promise<MixerExample[]> {
  const examples: MixerExample[] = [];
  for await (const { vector, candidates, grades } of retrieveJudged(
    searcher,
    queries,
    between(step.report, 0.6, 0.65),
  )) {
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
export async function fitFields(step: StepContext, input: Baseline & FineTuned): Promise<FittedFields> {
  const { base, encoder, data } = input;
  // What was fitted to the old encoder does not suit the new.
  const bare: ReleaseSpec = {
    ...base,
    encoder,
    aggregation: 'concat',
    fieldMixers: undefined,
    methods: unfittedStates(base.methods),
  };
  const collection = await step.collection(base);
  const { fieldsInUse } = collection.replica;
  if (data.synthetic || fieldsInUse.length < 2) return { candidate: bare, fields: {} };
  const roles = await loadRoles(step.store.artifacts, input.roles);
  const searcher = await collection.searcher(bare);
  const { lexical, report } = await lexicalWeights(step, searcher, fieldsInUse, roles);
  const weighted = { ...bare, lexical };
  if (!encoder?.fieldVectors) return { candidate: weighted, fields: { lexical: report } };

  const fusion = sampleOf(roles.fusion, MAX_QUERIES);
  const [{ fitted, held } = { fitted: fusion, held: fusion }] = foldsOf(fusion);
  const examples = await mixerExamples(
    step,
    new Searcher({ ...weighted, aggregation: 'linear' }, searcher.parts),
    fitted,
  );
  const device = await step.device(input.device);
  const mixers = {
    linear: await fitFieldMixer(device, examples, lexical.fields.length, 'linear'),
    attention: await fitFieldMixer(device, examples, lexical.fields.length, 'attention'),
  };
  const aggregations: NonNullable<FieldReport['aggregations']> = {};
  for (const [i, aggregation] of AGGREGATIONS.entries()) {
    const trial = new Searcher({ ...weighted, aggregation }, { ...searcher.parts, mixers });
    const at = 0.65 + (0.35 * i) / AGGREGATIONS.length;
    const curves = await alphaCurves(trial, held, () => step.report(at));
    const alpha = fitAlpha(curves);
    const scoreAt = (value: number): number => mean(curves.map((curve) => curve[ALPHAS.indexOf(value)]));
    aggregations[aggregation] = { dense: scoreAt(1), mixed: scoreAt(alpha) };
  }
  const { artifacts } = step.store;
  const fieldMixers = {
    linear: await artifacts.put(encodeMixer(mixers.linear)),
    attention: await artifacts.put(encodeMixer(mixers.attention)),
  };
  const aggregation = maxBy(AGGREGATIONS, (name) => aggregations[name].mixed);
  return { candidate: { ...weighted, aggregation, fieldMixers }, fields: { lexical: report, aggregations } };
}
