import type { ConfigurePlan, ConfigureSettings, Gate, ReleaseSpec, Report, RunDetails } from '@tandem/contracts';
import { type RunKind, type RunProgress, type RunSettings, type RunStatus, TandemError } from '@tandem/contracts';
import { lockCollection } from './collections';
import { ACTIVE, type Database, LONG_TRANSACTION } from './database';
import type { Prisma, Run as Row } from './generated/client';
import { pruneReleases } from './pruning';
import { switchLive } from './releases';
import { withGates } from './run-gates';

interface RunState extends Omit<Row, 'kind' | 'status' | 'settings' | 'plan' | 'progress' | 'details'> {
  status: RunStatus;
  progress: RunProgress | null;
  details: RunDetails;
  /** The verdict on its release, whether or not that was promoted. */
  gate?: Gate;
}

export interface TuningRun extends RunState {
  kind: 'tune';
  settings: RunSettings;
}

export interface ConfigureRun extends RunState {
  kind: 'configure';
  settings: ConfigureSettings;
  plan: ConfigurePlan;
}

export type Run = TuningRun | ConfigureRun;

export interface Outcome {
  spec: ReleaseSpec;
  report: Report;
  /** Decides on promotion, given the number of the release that is live at that moment. */
  decide(live: number): { promoted: boolean; message: string };
}

function fromRow(row: Row): Run {
  return row as unknown as Run;
}

/** A run ends once: each change applies only while it is active, and says whether it did. */
export class Runs {
  constructor(private readonly database: Database) {}

  create(collectionId: number, settings: RunSettings): Promise<TuningRun> {
    return this.queue({ collectionId, settings }) as Promise<TuningRun>;
  }

  createConfigure(collectionId: number, settings: ConfigureSettings, plan: ConfigurePlan): Promise<ConfigureRun> {
    const data = { collectionId, kind: 'configure', settings, plan: plan as unknown as Prisma.InputJsonValue };
    return this.queue(data) as Promise<ConfigureRun>;
  }

  /** With `kind`, a run of the other kind is not found. */
  async get<Kind extends RunKind>(id: number, kind?: Kind): Promise<Extract<Run, { kind: Kind }>> {
    const row = await this.database.run.findUnique({ where: { id, kind } });
    if (!row) throw new TandemError('NOT_FOUND', `There is no run ${id}.`);
    return (await withGates(this.database, [fromRow(row)]))[0] as Extract<Run, { kind: Kind }>;
  }

  /** The newest `limit` with ids under `before`, oldest first. */
  async list(collectionId: number, { before, limit }: { before?: number; limit?: number } = {}): Promise<Run[]> {
    const where = { collectionId, id: { lt: before } };
    const rows = await this.database.run.findMany({ where, orderBy: { id: 'desc' }, take: limit });
    return withGates(this.database, rows.map(fromRow).reverse());
  }

  async active(): Promise<Run[]> {
    return (await this.database.run.findMany({ where: ACTIVE })).map(fromRow);
  }

  advance(id: number, progress: RunProgress, estimateMs?: number): Promise<boolean> {
    return this.change(id, { status: 'running', progress: { ...progress }, estimateMs });
  }

  async note(id: number, details: RunDetails): Promise<void> {
    await this.database
      .$executeRaw`UPDATE "Run" SET details = details || ${JSON.stringify(details)}::jsonb WHERE id = ${id}`;
  }

  end(id: number, status: 'failed' | 'cancelled', message?: string): Promise<boolean> {
    return this.change(id, { status, message });
  }

  /** Makes the release, perhaps promotes it, prunes the others and ends the run, all at once. An ended run does nothing. */
  async publish({ id, collectionId }: Run, outcome: Outcome): Promise<void> {
    await this.database.$transaction(async (tx) => {
      const collection = await lockCollection(tx, collectionId);
      const number = (await tx.release.aggregate({ where: { collectionId }, _max: { number: true } }))._max.number! + 1;
      const decision = outcome.decide(collection.live);
      const data = { status: 'succeeded', release: number, ...decision };
      if ((await tx.run.updateMany({ where: { id, ...ACTIVE }, data })).count === 0) return;
      const verdict = JSON.stringify({ gate: outcome.report.gate });
      await tx.$executeRaw`UPDATE "Run" SET details = details || ${verdict}::jsonb WHERE id = ${id}`;
      await tx.release.create({
        data: { collectionId, number, spec: outcome.spec, report: outcome.report as unknown as Prisma.InputJsonValue },
      });
      if (decision.promoted) await switchLive(tx, collection, number, [...collection.history, collection.live]);
      await pruneReleases(tx, collectionId);
    }, LONG_TRANSACTION);
  }

  /** A collection has one run at a time, so pruning never takes what another is building. */
  private queue(data: Prisma.RunUncheckedCreateInput): Promise<Run> {
    return this.database.$transaction(async (tx) => {
      const { id, name } = await lockCollection(tx, data.collectionId);
      const active = await tx.run.findFirst({ where: { collectionId: id, ...ACTIVE } });
      if (!active) return fromRow(await tx.run.create({ data }));
      const doing = active.kind === 'tune' ? 'tuning' : 'configuring';
      throw new TandemError('CONFLICT', `Run ${active.id} is still ${doing} "${name}". Wait for it, or cancel it.`);
    }, LONG_TRANSACTION);
  }

  private async change(id: number, data: Prisma.RunUpdateManyMutationInput): Promise<boolean> {
    return (await this.database.run.updateMany({ where: { id, ...ACTIVE }, data })).count > 0;
  }
}
