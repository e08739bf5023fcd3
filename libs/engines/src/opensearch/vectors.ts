import type { Client } from '@opensearch-project/opensearch';
import { type Change, type CollectionSource, type EncoderSpec } from '@tandem/contracts';
import { decodeSegment, encodeSegment, textsOf, type VectorSegment } from '@tandem/dense';
import { inGroupsOf } from '@tandem/lists';
import { readVectors, slotKeys, vectorsSince } from '../stored-vectors';
import { type Json, keyOf, RemoteIndex } from './cluster';
import { PurgeFollower } from './purge-follower';
import type { StoredDocuments } from './stored-documents';
import { valueTokens } from './values';

/** Every write up to `seq` is there, with the vectors that it has in the segments up to that number. */
interface Progress {
  seq: number;
  generation: number;
  segments: number;
}

/** More than a document has slots. Its version rises with its write, and then with each text that gets its vectors. */
const VERSIONS_PER_WRITE = 128;
const DOCUMENTS_PER_PUT = 500;
/** Which generation a text's vectors were last put for. */
const GENERATION = { generation: { type: 'integer' } };
const HNSW = {
  name: 'hnsw',
  engine: 'lucene',
  space_type: 'innerproduct',
  parameters: { m: 24, ef_construction: 100 },
};

function definition(slots: number, dimension: number): { settings: Json; mappings: Json } {
  const chunks = { type: 'nested', properties: { vector: { type: 'knn_vector', dimension, method: HNSW } } };
  const keyword = { type: 'keyword', doc_values: false };
  return {
    settings: {
      'index.knn': true,
      'index.knn.derived_source.enabled': false,
      'index.mapping.nested_fields.limit': slots,
      'index.mapping.nested_objects.limit': 2 ** 30,
    },
    mappings: {
      _source: { excludes: ['slot*', 'values'] },
      properties: {
        id: { type: 'keyword' },
        values: keyword,
        awaited: keyword,
        ...GENERATION,
        ...Object.fromEntries(Array.from({ length: slots }, (_, slot) => [`slot${slot}`, chunks])),
      },
    },
  };
}

/**
 * One encoder's vectors in OpenSearch. Each text's are kept under its key, and each document is indexed with those of
 * its texts. A document lists the texts that it awaits, and is indexed again when they come.
 */
export class RemoteVectors {
  readonly index: RemoteIndex<Progress>;
  readonly slots: number;
  /** Changes whenever what has been read from the index may be out of date. */
  version = '';
  private readonly purges: PurgeFollower;

  constructor(
    client: Client,
    collection: string,
    private readonly source: CollectionSource,
    readonly documents: StoredDocuments,
    readonly encoder: EncoderSpec,
    readonly width: number,
  ) {
    this.slots = encoder.fieldVectors ? 1 + documents.fields.length : 1;
    const name = `${collection}-${encoder.fingerprint}-${this.slots}`;
    this.index = new RemoteIndex(client, name, definition(this.slots, width));
    this.purges = new PurgeFollower(source, this.index, (seq) => (seq + 1) * VERSIONS_PER_WRITE - 1);
  }

  /** The documents must have reached `seq`. */
  async catchUp(seq: number): Promise<void> {
    const from = (await this.index.progress()) ?? { seq: 0, generation: 0, segments: 0 };
    const { generation, segments, numbers } = await vectorsSince(
      this.source,
      this.encoder,
      from.generation,
      from.segments,
    );
    const isRewritten = generation !== from.generation;
    if (isRewritten) {
      await this.index.addFields(GENERATION);
      from.segments = 0;
    }
    for (const artifact of segments) {
      const bytes = await readVectors(this.source, this.encoder, artifact, generation);
      if (bytes) await this.putSegment(decodeSegment(bytes), generation);
    }
    if (isRewritten) {
      const kept = [{ exists: { field: 'id' } }, { range: { generation: { gte: generation } } }];
      await this.index.deleteWhere({ bool: { must_not: kept } });
    }
    if (seq > from.seq)
      for await (const changes of this.source.changesAfter(from.seq)) await this.putDocuments(changes);
    const reached = { seq: Math.max(seq, from.seq), generation, segments: numbers.at(-1) ?? from.segments };
    if (seq > from.seq || segments.length || isRewritten) await this.index.reach(reached);
    await this.purges.catchUp(reached.seq);
    this.version = JSON.stringify(reached);
  }

  /** The vectors of those of the texts that have any, each as a segment of its own. */
  async texts(keys: Iterable<string>): Promise<Map<string, VectorSegment>> {
    const sources = await this.index.get<{ segment: string }>([...new Set(keys)].filter(Boolean));
    const segments = sources.flatMap((source) => (source ? decodeSegment(Buffer.from(source.segment, 'base64')) : []));
    return new Map(segments.map((segment) => [segment.keys[0], segment]));
  }

  private async putSegment(segment: VectorSegment, generation: number): Promise<void> {
    await this.index.put(
      textsOf(segment).map((text) => ({
        key: text.keys[0],
        // Deleting a dead text takes the even version between, so a later generation can bring it back.
        version: 2 * generation + 1,
        source: { generation, segment: Buffer.from(encodeSegment(text)).toString('base64') },
      })),
    );
    for (const ids of inGroupsOf(DOCUMENTS_PER_PUT, await this.index.allIds({ terms: { awaited: segment.keys } })))
      await this.putDocuments(await this.documents.get(ids));
  }

  private async putDocuments(all: readonly Change[]): Promise<void> {
    for (const changes of inGroupsOf(DOCUMENTS_PER_PUT, all)) {
      const keysOf = (change: Change): string[] => (change.body ? slotKeys(this.encoder, change.textKeys) : []);
      const texts = await this.texts(changes.flatMap(keysOf));
      await this.index.put(
        changes.map((change) => {
          const { id, seq, body } = change;
          const keys = keysOf(change);
          const slots = keys.flatMap((key, slot) =>
            texts.has(key) ? [[`slot${slot}`, this.chunksOf(texts.get(key)!)]] : [],
          );
          const awaited = keys.filter((key) => key && !texts.has(key));
          const source = {
            id,
            awaited,
            values: body && valueTokens(this.documents.documentIn(body)),
            ...Object.fromEntries(slots),
          } as Json;
          return { key: keyOf(id), version: seq * VERSIONS_PER_WRITE + slots.length, source };
        }),
      );
    }
  }

  private chunksOf({ vectors }: VectorSegment): Json[] {
    return inGroupsOf(this.width, [...vectors]).map((vector) => ({ vector }));
  }
}
