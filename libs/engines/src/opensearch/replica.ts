import type { Client } from '@opensearch-project/opensearch';
import { type CollectionSource, type EncoderSpec, type LexicalSpec } from '@tandem/contracts';
import type { DocumentLookUp, Entry, LexicalIndex, Replica } from '@tandem/search';
import { fieldsInUse } from '@tandem/sparse';
import pLimit from 'p-limit';
import { remoteDenseIndex } from './dense-index';
import { RemoteDictionary } from './dictionary';
import { type Current, remoteLexicalIndex } from './lexical-index';
import { PurgeFollower } from './purge-follower';
import { RecentDocuments } from './recent-documents';
import { LIVE, StoredDocuments } from './stored-documents';
import { RemoteVectors } from './vectors';

/** An index of a collection in OpenSearch. Every server and trainer may bring it up to date, from where the last one stopped. */
export class OpenSearchReplica implements Replica {
  readonly lexical: LexicalIndex;
  private readonly spaces = new Set<RemoteVectors>();
  private readonly purges: PurgeFollower;
  private readonly inTurn = pLimit(1);
  private current!: Current & { seq: number };

  private constructor(
    private readonly client: Client,
    private readonly name: string,
    private readonly source: CollectionSource,
    private readonly stored: StoredDocuments,
  ) {
    this.lexical = remoteLexicalIndex(stored, () => this.current);
    this.purges = new PurgeFollower(source, stored.index, (seq) => seq);
  }

  static async open(
    client: Client,
    name: string,
    source: CollectionSource,
    lexical: LexicalSpec,
    seq: number,
  ): Promise<Replica> {
    const replica = new OpenSearchReplica(client, name, source, new StoredDocuments(client, name, lexical));
    await replica.catchUp(seq);
    return replica;
  }

  get size(): number {
    return this.current.dictionary.size;
  }

  get fieldsInUse(): string[] {
    return fieldsInUse(this.stored.fields, this.current.dictionary.totals);
  }

  readonly documents: DocumentLookUp = async (ids) => {
    const entries = await this.entries(ids);
    return ids.map((id) => entries.get(id)?.document);
  };

  ids(): Promise<string[]> {
    return this.stored.index.allIds(LIVE);
  }

  async entries(ids: readonly string[]): Promise<Map<string, Entry>> {
    const changes = await this.current.recent.get(ids);
    return new Map(
      changes.map(({ id, body, textKeys, language }) => [
        id,
        { document: this.stored.documentIn(body!), textKeys, language: language! },
      ]),
    );
  }

  /** The vector indexes have the documents' attributes too, for filters, so no stage leaves them behind. */
  catchUp(seq: number): Promise<void> {
    return this.inTurn(() => this.applyWrites(seq));
  }

  async followVectors(encoder: EncoderSpec, width: number): ReturnType<Replica['followVectors']> {
    const space = new RemoteVectors(this.client, this.name, this.source, this.stored, encoder, width);
    await space.catchUp(this.current.seq);
    // Only what was written meanwhile is left to do in turn with the writes.
    await this.inTurn(async () => {
      await space.catchUp(this.current.seq);
      this.spaces.add(space);
    });
    return {
      index: remoteDenseIndex(space, (ids) => this.current.recent.get(ids)),
      close: () => this.spaces.delete(space),
    };
  }

  private async applyWrites(wanted: number): Promise<void> {
    const { index } = this.stored;
    const from = (await index.progress())?.seq ?? 0;
    const seq = Math.max(wanted, from);
    if (seq > from) {
      for await (const changes of this.source.changesAfter(from)) await this.stored.put(changes);
      await index.reach({ seq });
    }
    if ((await this.purges.catchUp(seq)) || seq > from || seq !== this.current?.seq) {
      const dictionary = new RemoteDictionary(this.stored, await this.stored.totals());
      this.current = { seq, dictionary, recent: new RecentDocuments(this.stored) };
    }
    for (const space of this.spaces) await space.catchUp(seq);
  }
}
