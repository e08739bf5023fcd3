import { type Device, openDevice } from '@tandem/compute';
import type {
  DeviceName,
  EncoderSpec,
  FieldReport,
  JudgedQuery,
  ReleaseSpec,
  Report,
  RunSettings,
  Step,
  TrainingReport,
} from '@tandem/contracts';
import { embeddedText, getJson, inGroupsOf, putJson } from '@tandem/contracts';
import { type Checkpoint, loadCheckpoint, storedFiles } from '@tandem/dense';
import type { Roles } from '@tandem/evaluation';
import { alphaCurve, type Candidates } from '@tandem/fusion';
import { type OpenRelease, QUERIES_PER_BATCH, Replica, type Searcher } from '@tandem/search';
import { embeddingProgress, type Run, sourceOf, type Store } from '@tandem/store';
import type { JobContext } from './job-context';

/** What a run's steps hand on. It travels as job results, so anything large is an artifact's key. */
export interface RunState {
  baseRelease: number;
  base: ReleaseSpec & { encoder: EncoderSpec };
  /** The device that `auto` came to. */
  device: DeviceName;
  /** The judged queries as they stood at the start, by role. */
  roles: string;
  /** One artifact of mined queries for each shard. */
  mined: string[];
  encoder: EncoderSpec;
  training?: TrainingReport;
  fields: FieldReport;
  candidate: ReleaseSpec;
  report: Report;
}

type StoredQuery = Omit<JudgedQuery, 'grades'> & { grades: [string, number][] };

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

  saveRoles(roles: Roles<JudgedQuery>): Promise<string> {
    return putJson(
      this.store.artifacts,
      mapRoles(roles, (query): StoredQuery => ({ ...query, grades: [...query.grades] })),
    );
  }

  async roles(): Promise<Roles<JudgedQuery>> {
    const stored = await getJson<Roles<StoredQuery>>(this.store.artifacts, this.state.roles);
    return mapRoles(stored, (query) => ({ ...query, grades: new Map(query.grades) }));
  }

  async replica(): Promise<Replica> {
    const { id, seq, live } = await this.store.collections.get(this.record.collectionId);
    const { lexical } = await this.store.releases.spec(id, live);
    return (this.opened ??= await Replica.open(sourceOf(this.store, id), lexical, seq));
  }

  /** The text that the encoder reads for each document that still exists. */
  async texts(ids: Iterable<string>): Promise<{ id: string; text: string }[]> {
    const replica = await this.replica();
    const fields = this.state.base.lexical.fields.map(({ name }) => name);
    return [...new Set(ids)].flatMap((id) => {
      const document = replica.document(id);
      return document ? { id, text: embeddedText(document, fields) } : [];
    });
  }

  async release(spec: ReleaseSpec): Promise<OpenRelease> {
    return this.owned(await (await this.replica()).openRelease(spec));
  }

  async device(name = this.state.device): Promise<Device> {
    return this.owned(await openDevice(name));
  }

  checkpoint({ files }: EncoderSpec): Promise<Checkpoint> {
    return loadCheckpoint(storedFiles(this.store.artifacts, files));
  }

  /** Waits until every document written so far has its vectors under an encoder. */
  async awaitVectors(encoder: EncoderSpec): Promise<void> {
    const collection = await this.store.collections.get(this.record.collectionId);
    for await (const { done, total } of embeddingProgress(this.store, collection, encoder, this.job.signal)) {
      await this.report(this.step === 'embed' ? done / (total || 1) : 0, `waiting for vectors: ${done} of ${total}`);
    }
  }

  /** Retrieves for each query, a batch at a time, reporting progress from one fraction to another. */
  async *retrieve(
    searcher: Searcher,
    queries: readonly JudgedQuery[],
    { from, to, include }: { from: number; to: number; include?: (query: JudgedQuery) => string[] },
  ): AsyncGenerator<JudgedQuery & { vector: Float32Array; candidates: Candidates }> {
    const batches = inGroupsOf(QUERIES_PER_BATCH, queries);
    for (const [b, batch] of batches.entries()) {
      await this.report(from + ((to - from) * b) / batches.length);
      const retrieval = searcher.retrieve(
        batch.map(({ text }) => text),
        ['static'],
      );
      const candidates = await retrieval.candidatesWith(include ? batch.map(include) : []);
      yield* (await retrieval.vectors()).map((vector, i) => ({ ...batch[i], vector, candidates: candidates[i] }));
    }
  }

  /** Each query's vector, and its nDCG@10 at every alpha. */
  async curves(
    searcher: Searcher,
    queries: JudgedQuery[],
    range: { from: number; to: number },
  ): Promise<{ input: Float32Array; curve: number[] }[]> {
    const curves = [];
    for await (const { vector, candidates, grades } of this.retrieve(searcher, queries, range)) {
      curves.push({ input: vector, curve: alphaCurve(candidates, grades) });
    }
    return curves;
  }

  async close(): Promise<void> {
    for (const close of this.closers) await close();
  }

  private owned<T extends { close(): Promise<void> }>(resource: T): T {
    this.closers.push(() => resource.close());
    return resource;
  }
}
