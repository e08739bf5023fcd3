import { getJson, idsOf, inGroupsOf, type JudgedQuery, sampleOf, TandemError } from '@tandem/contracts';
import { type Checkpoint, storeWeights, type Tokens } from '@tandem/dense';
import { queryKey } from '@tandem/evaluation';
import { type Example, fineTune, type Passage, type Pool, positivesOf, scoreOnPool } from '@tandem/training';
import type { RunContext, RunState } from '../run-context';
import type { Chunk, MinedQuery } from './mine';

/** The rest of the budget is QDAP-L's. */
export const ENCODER_BUDGET_SHARE = 0.92;
/** Scoring a checkpoint costs an embedding of the pool, so the pool grows with the budget. */
const POOL = { queriesPerMinute: 20, minQueries: 60, depth: 3 };
const TEXTS_PER_CALL = 1000;

async function examplesOf(
  run: RunContext,
  { tokenizer }: Checkpoint,
  queries: JudgedQuery[],
  mined: MinedQuery[],
): Promise<Example[]> {
  const replica = await run.replica();
  const ids = mined.flatMap(({ pairs }) =>
    pairs.flatMap(({ positive, negatives }) => [positive, ...negatives].map(([id]) => id)),
  );
  const chunks = new Map<string, Tokens[]>();
  for (const documents of inGroupsOf(TEXTS_PER_CALL, await run.texts(ids))) {
    const tokens = await tokenizer.documents(
      documents.map(({ text }) => text),
      run.state.base.encoder.maxChunks,
    );
    documents.forEach(({ id }, i) =>
      chunks.set(
        id,
        tokens[i].map((chunk) => chunk.tokens),
      ),
    );
  }
  // A document may have been edited or deleted since it was mined.
  const passages = ([id, index]: Chunk): Passage[] => {
    const tokens = chunks.get(id)?.at(index);
    return tokens ? [{ tokens, identities: replica.identities(id) }] : [];
  };

  const pairsOf = new Map(mined.map(({ id, pairs }) => [id, pairs]));
  const queryTokens = await tokenizer.queries(queries.map(({ text }) => text));
  // One question asked under two ids has the answers of both.
  const relevantByKey = new Map<string, Set<string>>();
  return queries.flatMap(({ id, text, grades }, i) => {
    const relevant = relevantByKey.get(queryKey(text)) ?? new Set();
    relevantByKey.set(queryKey(text), relevant);
    for (const identity of positivesOf(grades).flatMap((positive) => replica.identities(positive)))
      relevant.add(identity);
    return pairsOf.get(id)!.flatMap((pair) =>
      passages(pair.positive).map((positive) => ({
        query: queryTokens[i],
        relevant,
        positive,
        negatives: pair.negatives.flatMap(passages),
      })),
    );
  });
}

async function poolOf(run: RunContext, dev: JudgedQuery[]): Promise<Pool> {
  const size = Math.max(POOL.minQueries, POOL.queriesPerMinute * run.settings.budgetMinutes);
  const queries = sampleOf(dev, size);
  const release = await run.release({ ...run.state.base, qdapL: undefined });
  const ids: string[] = [];
  for await (const { candidates, grades } of run.retrieve(release.searcher, queries, { from: 0, to: 0 })) {
    const rivals = [candidates.dense, candidates.lexical].flatMap(({ top }) => idsOf(top.slice(0, POOL.depth)));
    ids.push(...rivals, ...positivesOf(grades));
  }
  return { queries, documents: await run.texts(ids) };
}

export async function fineTuneEncoder(run: RunContext): Promise<Partial<RunState>> {
  const { settings, state, store } = run;
  const fieldVectors = settings.fieldVectors && (await run.replica()).fieldsInUse.length > 1;
  const base = { ...state.base.encoder, fieldVectors };
  if (settings.epochs === 0) return { encoder: base };
  const roles = await run.roles();
  const checkpoint = await run.checkpoint(base);
  const mined = (await Promise.all(state.mined.map((key) => getJson<MinedQuery[]>(store.artifacts, key)))).flat();
  const examples = await examplesOf(run, checkpoint, roles.encoder, mined);
  if (examples.length < 2) {
    const cause = 'The relevant documents are absent or empty, or --easy-share left none.';
    throw new TandemError('PRECONDITION_FAILED', `Mining found ${examples.length} pairs to train on. ${cause}`);
  }
  const pool = await poolOf(run, roles.dev);

  const { weights, ...outcome } = await fineTune({
    device: await run.device(),
    checkpoint,
    examples,
    settings,
    budgetMs: settings.budgetMinutes * 60_000 * ENCODER_BUDGET_SHARE,
    score: (candidate) => scoreOnPool({ ...checkpoint, weights: candidate }, base, pool),
    onStep: ({ step, fraction, loss }) =>
      run.report(fraction, `${state.device}, step ${step}, loss ${loss.toFixed(3)}`),
  });
  const antagonistPairs = mined.flatMap(({ pairs }) => pairs).filter(({ antagonists }) => antagonists > 0).length;
  return {
    encoder: weights ? await storeWeights(store.artifacts, base, weights) : base,
    training: { ...outcome, device: state.device, pairs: examples.length, antagonistPairs },
  };
}
