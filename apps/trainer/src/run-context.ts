import { type Device, openDevice } from '@tandem/compute';
import {
  type DataVersion,
  type DeviceName,
  embeddedText,
  type EncoderSpec,
  fieldNames,
  type FieldReport,
  getJson,
  type JudgedQuery,
  type Method,
  putJson,
  type ReleaseSpec,
  type Report,
  type RunDetails,
  type RunSettings,
  type Step,
  type TrainingReport,
} from '@tandem/contracts';
import { type Checkpoint, loadCheckpoint, storedFiles } from '@tandem/dense';
import { openEngine } from '@tandem/engines';
import type { HeldOutScores, Roles } from '@tandem/evaluation';
import { alphaCurve, type Candidates } from '@tandem/fusion';
import { mean, sampleOf } from '@tandem/lists';
import {
  type JudgedBatch,
  judgedBatches,
  type OpenRelease,
  openRelease,
  type Replica,
  type Searcher,
} from '@tandem/search';
import { embeddingProgress, type Run, sourceOf, type Store } from '@tandem/store';
import type { CorpusQuery } from '@tandem/training';
import type { JobContext } from './job-context';

const MAX_FUSION_QUERIES = 2000;
const SHORT_QUERY_CHARACTERS = 40;

export type RunQuery = JudgedQuery & CorpusQuery;

/** The fractions of its step that a piece of work runs between. */
interface Range {
  from: number;
  to: number;
}

/** What a run's steps hand on. It travels as job results, so anything large is an artifact's key. */
export interface RunState {
  /** The release that was live when the run began. The run starts from it, unless it is damaged. */
  liveRelease: number;
  baseRelease: number;
  base: ReleaseSpec;
  budgetMinutes: number;
  /** About how long one document takes to embed. */
  documentMs: number;
  data: DataVersion;
  /** The device that `auto` came to. */
  device: DeviceName;
  /** The judged queries as they stood at the start, by role. */
  roles: string;
  /** One artifact of mined queries for each shard. */
  mined: string[];
  encoder: EncoderSpec | null;
  training?: TrainingReport;
  fields: FieldReport;
  candidate: ReleaseSpec;
  /** By method, in the order of `fusionQueries`. */
  heldOut: Partial<Record<string, HeldOutScores>>;
  report: Report;
}

type StoredQuery = Omit<RunQuery, 'grades'> & { grades: [string, number][] };

function mapRoles<A, B>(roles: Roles<A>, change: (query: A) => B): Roles<B> {
  return Object.fromEntries(Object.entries(roles).map(([role, queries]) => [role, queries.map(change)])) as Roles<B>;
}

/** What a step of a tuning run works with. Whatever it opens here is closed when the step ends. */
export class RunContext {
  readonly store: Store;
  readonly settings: RunSettings;
  private readonly closers: (() => Promise<void>)[] = [];
  private opened?: Replica;

  private constructor(
    readonly job: JobContext,
    readonly record: Run,
    readonly state: RunState,
    private readonly step: Step,
  ) {
    this.store = job.store;
    this.settings = record.settings;
  }

  static async open(job: JobContext, step: Step): Promise<RunContext> {
    const { runId, state, shard, sharded } = job.job.data;
    if (!shard && !sharded) await job.report({ step, fraction: 0 });
    const handed = state ?? (await job.results<RunState | null>()).find((result) => result?.base);
    return new RunContext(job, await job.store.runs.get(runId!), (handed ?? {}) as RunState, step);
  }

  report(fraction: number, detail?: string): Promise<void> {
    return this.job.report({ step: this.step, fraction, detail });
  }

  note(details: RunDetails): Promise<void> {
    return this.store.runs.note(this.record.id, details);
  }

  saveRoles(roles: Roles<RunQuery>): Promise<string> {
    return putJson(
      this.store.artifacts,
      mapRoles(roles, (query): StoredQuery => ({ ...query, grades: [...query.grades] })),
    );
  }

  async roles(): Promise<Roles<RunQuery>> {
    const stored = await getJson<Roles<StoredQuery>>(this.store.artifacts, this.state.roles);
    return mapRoles(stored, (query) => ({ ...query, grades: new Map(query.grades) }));
  }

  /** The queries that fit the fusion and choose among the methods. */
  async fusionQueries(): Promise<RunQuery[]> {
    return sampleOf((await this.roles()).fusion, MAX_FUSION_QUERIES);
  }

  /** DBSF+ compares every word of a query with every word of its hits, which suits only short queries. */
  fuzzyMethods(queries: RunQuery[]): Method[] {
    return mean(queries.map(({ text }) => text.length)) <= SHORT_QUERY_CHARACTERS ? ['dbsf-plus'] : [];
  }

  /** Beside a title, a body's own vectors nearly repeat those of the whole text. */
  async wantsFieldVectors(): Promise<boolean> {
    const { length } = (await this.replica()).fieldsInUse;
    return length > 1 && (this.settings.fieldVectors ?? (this.state.base.encoder?.fieldVectors || length > 2));
  }

  async replica(): Promise<Replica> {
    if (this.opened) return this.opened;
    const { id, seq, live } = await this.store.collections.get(this.record.collectionId);
    const { lexical } = await this.store.releases.spec(id, live);
    const engine = this.owned(await openEngine(this.job.services, this.store.installation));
    return (this.opened = await engine.open(sourceOf(this.store, id), lexical, seq));
  }

  /** The text that the encoder reads for each document that still exists. */
  async texts(ids: Iterable<string>): Promise<{ id: string; text: string }[]> {
    const entries = await (await this.replica()).entries([...new Set(ids)]);
    const fields = fieldNames(this.state.base);
    return [...entries].map(([id, { document }]) => ({ id, text: embeddedText(document, fields) }));
  }

  async release(spec: ReleaseSpec): Promise<OpenRelease> {
    return this.owned(await openRelease(await this.replica(), this.store.artifacts, spec));
  }

  async device(name = this.state.device): Promise<Device> {
    return this.owned(await openDevice(name));
  }

  checkpoint({ files }: EncoderSpec): Promise<Checkpoint> {
    return loadCheckpoint(storedFiles(this.store.artifacts, files));
  }

  /** Waits until every document written so far has its vectors under an encoder. */
  async awaitVectors(encoder: EncoderSpec | null): Promise<void> {
    if (!encoder) return;
    const collection = await this.store.collections.get(this.record.collectionId);
    for await (const { done, total } of embeddingProgress(this.store, collection, encoder, this.job.signal)) {
      await this.report(this.step === 'embed' ? done / (total || 1) : 0, `waiting for vectors: ${done} of ${total}`);
    }
  }

  /** Begins each batch of queries, and reports the progress. */
  async *batches(
    searcher: Searcher,
    queries: readonly RunQuery[],
    { from, to }: Range,
  ): AsyncGenerator<JudgedBatch<RunQuery>> {
    let done = 0;
    for (const batch of judgedBatches(searcher, queries)) {
      await this.report(from + ((to - from) * done) / queries.length);
      done += batch.queries.length;
      yield batch;
    }
  }

  /** Each query with its vector and its candidates, and among those any that `include` names. */
  async *retrieve(
    searcher: Searcher,
    queries: readonly RunQuery[],
    { include, ...range }: Range & { include?: (query: RunQuery) => string[] },
  ): AsyncGenerator<RunQuery & { vector: Float32Array; candidates: Candidates }> {
    for await (const { queries: batch, retrieval } of this.batches(searcher, queries, range)) {
      for (const [i, vector] of (await retrieval.vectors()).entries()) {
        yield { ...batch[i], vector, candidates: await retrieval.widened(i, include?.(batch[i]) ?? []) };
      }
    }
  }

  /** Each query's nDCG@10 at every alpha. */
  async curves(searcher: Searcher, queries: RunQuery[], range: Range): Promise<number[][]> {
    const curves = [];
    for await (const { candidates, grades } of this.retrieve(searcher, queries, range))
      curves.push(alphaCurve(candidates, grades));
    return curves;
  }

  async close(): Promise<void> {
    for (const close of this.closers) await close();
  }

  owned<T extends { close(): Promise<void> }>(resource: T): T {
    this.closers.push(() => resource.close());
    return resource;
  }
}
