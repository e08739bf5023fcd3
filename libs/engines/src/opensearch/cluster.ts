import { hash } from 'node:crypto';
import { type Client, errors } from '@opensearch-project/opensearch';
import { inGroupsOf } from '@tandem/lists';
import { ask, BUSY, failure, RETRIES, SLOW } from './requests';

/** A piece of OpenSearch's JSON. */
export type Json = Record<string, unknown>;

export interface Answer<Aggregations = never> {
  hits: { total: { value: number }; hits: { sort: unknown[] }[] };
  aggregations: Aggregations;
  suggest: { near: { options: { text: string }[] }[] };
}

export interface Put {
  key: string;
  source: object;
  /** A put that is no newer than what is stored has no effect, so any number of processes may make it. */
  version: number;
}

const BULK_BYTES = 4_000_000;
const KEYS_PER_GET = 1000;
const IDS_PER_PAGE = 5000;
const PROGRESS = 'progress';

/** OpenSearch's own ids are at most 512 bytes. */
export function keyOf(id: string): string {
  return hash('sha256', id, 'base64url');
}

/** The ids of hits that were sorted by id last. */
export function idsIn({ hits }: Answer): string[] {
  return hits.hits.map(({ sort }) => sort.at(-1) as string);
}

/** Asks for the ids of the best hits, with ties in Tandem's order. */
export function best(size: number, query: Json): Json {
  return { size, query, sort: ['_score', { id: 'desc' }], _source: false, track_total_hits: false };
}

/** One index. It is reached through an alias, so that a write to a deleted one fails and does not make it anew. */
export class RemoteIndex<Progress extends object> {
  constructor(
    private readonly client: Client,
    private readonly name: string,
    private readonly definition: { settings: Json; mappings: Json },
  ) {}

  /** How far the index has got. It is made if it does not exist, and then this is undefined. */
  async progress(): Promise<Progress | undefined> {
    const { found, error, _source } = await ask<{ found?: boolean; error?: unknown; _source: Progress }>(() =>
      this.client.get({ index: this.name, id: PROGRESS }, { ignore: [404] }),
    );
    if (error) await this.create();
    return found ? _source : undefined;
  }

  /** Makes the puts so far searchable, and then records that. */
  async reach(progress: Progress): Promise<void> {
    await this.refresh();
    await ask(() => this.client.index({ index: this.name, id: PROGRESS, body: progress, require_alias: true }));
  }

  async refresh(): Promise<void> {
    await ask(() => this.client.indices.refresh({ index: this.name }, SLOW));
  }

  put(puts: readonly Put[]): Promise<void> {
    return this.bulk(puts, ({ key, source, version }) => [
      { index: { _id: key, version, version_type: 'external' } },
      JSON.stringify(source),
    ]);
  }

  /** Leaves alone what has been put with a higher version. */
  delete(deletes: readonly Omit<Put, 'source'>[]): Promise<void> {
    return this.bulk(deletes, ({ key, version }) => ({ delete: { _id: key, version, version_type: 'external_gte' } }));
  }

  /** Each delete takes the version after the one that it finds. The record of progress is kept. */
  async deleteWhere(query: Json): Promise<void> {
    await this.refresh();
    const body = { query: { bool: { filter: query, must_not: { ids: { values: [PROGRESS] } } } } };
    await ask(() => this.client.deleteByQuery({ index: this.name, conflicts: 'proceed', body }, SLOW));
  }

  /** Gives an index that was made with fewer fields the rest. */
  async addFields(properties: Json): Promise<void> {
    await ask(() => this.client.indices.putMapping({ index: this.name, body: { properties } as never }));
  }

  async count(query: Json): Promise<number> {
    return (await this.search([{ size: 0, track_total_hits: true, query }]))[0].hits.total.value;
  }

  async get<Source>(keys: readonly string[]): Promise<(Source | undefined)[]> {
    const sources: (Source | undefined)[] = [];
    for (const ids of inGroupsOf(KEYS_PER_GET, keys)) {
      const { docs } = await ask<{ docs: { _source?: Source; error?: { reason: string } }[] }>(() =>
        this.client.mget({ index: this.name, body: { ids } }),
      );
      for (const { _source, error } of docs) {
        if (error) throw failure(error.reason);
        sources.push(_source);
      }
    }
    return sources;
  }

  /** An answer that lacks a shard is an error. */
  async search<Aggregations = never>(searches: readonly Json[]): Promise<Answer<Aggregations>[]> {
    if (searches.length === 0) return [];
    const body = searches.flatMap((search) => [{ allow_partial_search_results: false }, search]);
    const { responses } = await ask<{ responses: Answer<Aggregations>[] }>(async () => {
      const result = await this.client.msearch({ index: this.name, body });
      const failed = (result.body.responses as { status?: number; error?: Json }[]).find(({ error }) => error);
      if (failed) throw new errors.ResponseError({ ...result, statusCode: failed.status, body: failed } as never);
      return result;
    });
    return responses;
  }

  async allIds(query: Json): Promise<string[]> {
    const ids: string[] = [];
    for (;;) {
      const after = ids.length ? { search_after: [ids.at(-1)] } : {};
      const [answer] = await this.search([{ size: IDS_PER_PAGE, query, sort: ['id'], _source: false, ...after }]);
      ids.push(...idsIn(answer));
      if (answer.hits.hits.length < IDS_PER_PAGE) return ids;
    }
  }

  private async create(): Promise<void> {
    const { settings, mappings } = this.definition;
    const body = {
      aliases: { [this.name]: {} },
      settings: { 'index.auto_expand_replicas': '0-1', ...settings },
      mappings: { dynamic: false, ...mappings },
    };
    await ask(() => this.client.indices.create({ index: `${this.name}.1`, body })).catch((error: Error) => {
      if (!error.message.includes('resource_already_exists')) throw error;
    });
  }

  /** The client's helper splits the items into requests, and sends again those that a busy node turns away. */
  private async bulk<T>(items: readonly T[], onDocument: (item: T) => unknown): Promise<void> {
    await ask(async () => {
      let problem: string | undefined;
      const body = await this.client.helpers.bulk(
        {
          index: this.name,
          require_alias: true,
          datasource: [...items],
          onDocument: onDocument as never,
          flushBytes: BULK_BYTES,
          concurrency: 1,
          retries: RETRIES.count,
          wait: RETRIES.pauseMs,
          onDrop({ status, error }) {
            // 409 is an item that is out of date, and a delete of what is already gone has no error.
            if (status === 429) problem = BUSY;
            else if (error && status !== 409) problem = error.reason;
          },
        },
        { ...SLOW },
      );
      if (problem) throw new Error(problem);
      return { body };
    });
  }
}
