import type { Change, IndexChange } from '@tandem/contracts';
import type { Engine } from '@tandem/engines';
import type { Replica } from '@tandem/search';
import { type ConfigureRun, sourceOf } from '@tandem/store';
import { embedSpace } from '../embedding';
import type { JobContext } from '../job-context';
import { copyVectors } from '../shared-vectors';

/** The share of the `index` step that keying the texts takes, roughly. */
const KEYING_SHARE = 0.3;

/** Registers the plan's index, keys the stored documents for it and builds its inverted index, which servers then load. */
export async function buildIndex(
  context: JobContext,
  engine: Engine,
  { collectionId, plan }: ConfigureRun,
): Promise<Replica> {
  const { store } = context;
  // A job that comes back from its embedding shards has been here before, and its progress must not go back.
  const isResumed = context.job.data.sharded;
  const report = (fraction: number, detail?: string): Promise<void> =>
    context.report(isResumed ? { step: 'embed', fraction: 1 } : { step: 'index', fraction, detail });
  await report(0);
  // An engine may still hold the vectors of a pruned release with this encoder, which the new ones must not be added to.
  await engine.collect(store.indexes.inUse);
  const index = await store.indexes.add(collectionId, plan.spec);
  const { seq } = await store.collections.get(collectionId);
  const total = await store.documents.countUpTo(collectionId, seq);

  async function* reported(pages: AsyncIterable<Change[]>, from: number, to: number): AsyncGenerator<Change[]> {
    let done = 0;
    for await (const page of pages) {
      yield page;
      done = Math.min(total, done + page.length);
      await report(from + ((to - from) * done) / (total || 1), `${done} of ${total} documents`);
    }
  }
  const base = await store.indexes.of(collectionId, await store.releases.spec(collectionId, plan.baseRelease));
  const lacksKeys = !isResumed && index.firstKey !== null && index.firstKey !== base.firstKey;
  const start = lacksKeys ? KEYING_SHARE : 0;
  if (lacksKeys) {
    for await (const page of reported(store.documents.changesAfter(collectionId, 0), 0, start))
      await store.indexes.addTextKeys(index, page);
  }
  const source = await sourceOf(store, collectionId, plan.spec);
  let isBuilt = false;
  const changesAfter = (after: number): AsyncIterable<Change[]> =>
    isBuilt ? source.changesAfter(after) : reported(source.changesAfter(after), start, 1);
  const replica = await engine.open({ ...source, changesAfter }, plan.spec.lexical, seq);
  isBuilt = true;
  return replica;
}

/** Gives the plan's index its vectors. Only the texts that the encoder has never read are embedded. */
export async function buildVectors(context: JobContext, run: ConfigureRun): Promise<IndexChange['texts']> {
  const { runs, spaces } = context.store;
  const { collectionId, plan } = run;
  if (!plan.spec.encoder) return undefined;
  // Asking for the vectors up to write 0 makes the space, and gives the indexing queue no work that a cancellation would leave running.
  const space = await spaces.want(collectionId, plan.spec, 0);
  let { texts } = run.details;
  if (!texts) {
    const missing = await spaces.missing(space);
    const embedded = (await copyVectors(context, space, missing)).length;
    texts = { embedded, reused: missing.length - embedded };
    await runs.note(run.id, { texts });
  }
  // A space that is behind a write, as the live one may be, is already with the indexing queue.
  if (space.embeddedSeq < space.wantedSeq) await context.awaitVectors(collectionId, plan.spec, 'embed');
  else await embedSpace(context, space.id);
  return texts;
}
