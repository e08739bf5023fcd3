import { hash } from 'node:crypto';
import { Client, errors } from '@opensearch-project/opensearch';
import { inGroupsOf, messageOf, TandemError } from '@tandem/contracts';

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

const BULK_CHARACTERS = 4_000_000;
const KEYS_PER_GET = 1000;
const IDS_PER_PAGE = 5000;
const TIMEOUT_MS = 120_000;
const PROGRESS = 'progress';

export function connect(urls: string): Client {
  return new Client({ nodes: urls.split(',').map((url) => url.trim()), requestTimeout: TIMEOUT_MS });
}

function failure(cause: unknown): TandemError {
  return new TandemError('BAD_GATEWAY', `OpenSearch failed: ${messageOf(cause)}`, { cause });
}

export async function bodyOf<T>(request: Promise<{ body: unknown }>): Promise<T> {
  return (await request.catch((cause: unknown) => Promise.reject(failure(cause)))).body as T;
}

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
    const { found, error, _source } = await bodyOf<{ found?: boolean; error?: unknown; _source: Progress }>(
      this.client.get({ index: this.name, id: PROGRESS }, { ignore: [404] }),
    );
    if (error) await this.create();
    return found ? _source : undefined;
  }

  /** Makes the puts so far searchable, and then records that. */
  async reach(progress: Progress): Promise<void> {
    await this.refresh();
    await bodyOf(this.client.index({ index: this.name, id: PROGRESS, body: progress, require_alias: true }));
  }

  async refresh(): Promise<void> {
    await bodyOf(this.client.indices.refresh({ index: this.name }));
  }

  async put(puts: readonly Put[]): Promise<void> {
    let body = '';
    for (const [i, { key, source, version }] of puts.entries()) {
      body += `${JSON.stringify({ index: { _id: key, version, version_type: 'external' } })}\n${JSON.stringify(source)}\n`;
      if (body.length < BULK_CHARACTERS && i < puts.length - 1) continue;
      const { items } = await bodyOf<{ items: { index: { status: number; error?: { reason: string } } }[] }>(
        this.client.bulk({ index: this.name, require_alias: true, body: body as never }),
      );
      const failed = items.find(({ index }) => index.error && index.status !== 409);
      if (failed) throw failure(failed.index.error!.reason);
      body = '';
    }
  }

  async get<Source>(keys: readonly string[]): Promise<(Source | undefined)[]> {
    const sources: (Source | undefined)[] = [];
    for (const ids of inGroupsOf(KEYS_PER_GET, keys)) {
      const { docs } = await bodyOf<{ docs: { _source?: Source; error?: { reason: string } }[] }>(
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
    const { responses } = await bodyOf<{ responses: (Answer<Aggregations> & { error?: Json })[] }>(
      this.client.msearch({ index: this.name, body }),
    );
    const error = responses.find((response) => response.error)?.error;
    if (error) throw failure(JSON.stringify(error.root_cause));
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
    await this.client.indices.create({ index: `${this.name}.1`, body }).catch((error: unknown) => {
      if (!(error instanceof errors.ResponseError && error.message.includes('resource_already_exists')))
        throw failure(error);
    });
  }
}
