import { embeddedTexts, idsOf, withFields } from '@tandem/contracts';
import { encodeSegment, segmentOf } from '@tandem/dense';
import { type MissingText, type Shard, textKey, type VectorSpace } from '@tandem/store';
import { compactVectors, mendVectors } from './compaction';
import { documentEncoder, unloadDocumentEncoder } from './document-encoder';
import type { JobContext } from './job-context';
import { extendGraph } from './neighbour-graph';
import { copyVectors } from './shared-vectors';

const TEXTS_PER_SHARD = 4000;
const MAX_SHARDS = 64;
/** A segment is also the most that a crash or a stop can cost. */
const PER_SEGMENT = { texts: 256, documentBytes: 16 * 2 ** 20 };

function inSegments<T extends { bytes: number }>(texts: readonly T[]): T[][] {
  const groups: T[][] = [];
  let bytes = Infinity;
  for (const text of texts) {
    if (bytes >= PER_SEGMENT.documentBytes || groups.at(-1)!.length === PER_SEGMENT.texts) {
      groups.push([]);
      bytes = 0;
    }
    groups.at(-1)!.push(text);
    bytes += text.bytes;
  }
  return groups;
}

/**
 * Embeds texts that have no vectors yet, a segment at a time, so a job that is run again resumes. Returns false if a
 * document was edited before its text could be read, since another may still hold that text.
 */
async function embedMissing(
  context: JobContext,
  space: VectorSpace,
  missing: MissingText[],
  shard: Shard = { index: 0, count: 1 },
): Promise<boolean> {
  const { artifacts, documents, spaces } = context.store;
  const { fields } = space;
  if (missing.length === 0) return true;
  const groups = inSegments(missing);
  const encoder = await documentEncoder(context, space.encoder, missing.length);
  let foundAll = true;
  try {
    for (const [i, group] of groups.entries()) {
      await context.report({ step: 'embed', fraction: (shard.index + i / groups.length) / shard.count });
      const held = await documents.get(space.collectionId, idsOf(group));
      const texts = new Map(
        held
          .flatMap((document) => embeddedTexts(withFields(document, fields), fields))
          .map((text) => [textKey(text), text]),
      );
      const keys = group.map(({ key }) => key).filter((key) => texts.has(key));
      foundAll &&= keys.length === group.length;
      if (keys.length === 0) continue;
      const segment = segmentOf(keys, await encoder.embedDocuments(keys.map((key) => texts.get(key)!)));
      const artifact = await artifacts.put(encodeSegment(segment));
      await spaces.segments.add(space.id, { artifact, keys, counts: segment.counts });
    }
  } catch (error) {
    // A GPU that has failed must be opened anew.
    await unloadDocumentEncoder();
    throw error;
  }
  return foundAll;
}

export async function embedShard(context: JobContext): Promise<void> {
  const { spaceId, shard } = context.job.data;
  const space = await context.store.spaces.get(spaceId!);
  await embedMissing(context, space, await context.store.spaces.missing(space, shard), shard);
}

/** Brings a vector space up to the collection's latest write, through shards that any trainer takes. */
export async function embedSpace(context: JobContext, spaceId: number): Promise<void> {
  const { collections, spaces } = context.store;
  const { runId, sharded } = context.job.data;
  const awaitShards = (count: number): Promise<void> => context.awaitShards('embed-shard', count, { runId, spaceId });
  if (sharded) await awaitShards(0);
  await mendVectors(context, spaceId);
  const space = await spaces.get(spaceId);
  const { seq } = await collections.get(space.collectionId);
  let missing = await copyVectors(context, space, await spaces.missing(space));
  if (!sharded && missing.length > TEXTS_PER_SHARD) {
    await awaitShards(Math.min(MAX_SHARDS, Math.ceil(missing.length / TEXTS_PER_SHARD)));
    missing = await spaces.missing(space);
  }

  // What is left is a small job that needed no shards, or what was written while the shards ran.
  while (!(await embedMissing(context, space, missing))) missing = await spaces.missing(space);
  await extendGraph(context, spaceId);
  await spaces.markEmbedded(space, seq);
}

/** A space has one such job at a time, so it is not compacted while the indexing queue embeds it. */
export async function indexSpace(context: JobContext): Promise<void> {
  const { spaces } = context.store;
  const { spaceId, sharded } = context.job.data;
  if (!sharded) {
    await mendVectors(context, spaceId!);
    if ((await spaces.unchecked()).includes(spaceId!)) await compactVectors(context, spaceId!);
    // The vectors of a release that is not live are compacted, but not added to until they are wanted.
    const { embeddedSeq, wantedSeq } = await spaces.get(spaceId!);
    if (embeddedSeq >= wantedSeq) return;
  }
  await embedSpace(context, spaceId!);
}
