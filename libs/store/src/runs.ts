import type { Gate, ReleaseSpec, Report, RunDetails, RunProgress, RunSettings, RunStatus } from '@tandem/contracts';
import { TandemError } from '@tandem/contracts';
import { lockCollection } from './collections';
import { ACTIVE, type Database, LONG_TRANSACTION } from './database';
import type { Prisma, Run as Row } from './generated/client';
import { pruneReleases } from './pruning';
import { switchLive } from './releases';
import { withGates } from './run-gates';

export interface Run extends Omit<Row, 'status' | 'settings' | 'progress' | 'details'> {
  status: RunStatus;
  settings: RunSettings;
  progress: RunProgress | null;
  details: RunDetails;
  /** The verdict on its release, whether or not that was promoted. */
  gate?: Gate;
}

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

  create(collectionId: number, settings: RunSettings): Promise<Run> {
    return this.database.$transaction(async (tx) => {
      const { name } = await lockCollection(tx, collectionId);
      const active = await tx.run.findFirst({ where: { collectionId, ...ACTIVE } });
      if (active)
        throw new TandemError('CONFLICT', `Run ${active.id} is still tuning "${name}". Wait for it, or cancel it.`);
      return fromRow(await tx.run.create({ data: { collectionId, settings } }));
    }, LONG_TRANSACTION);
  }

  async get(id: number): Promise<Run> {
    const row = await this.database.run.findUnique({ where: { id } });
    if (!row) throw new TandemError('NOT_FOUND', `There is no run ${id}.`);
    return (await withGates(this.database, [fromRow(row)]))[0];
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

  private async change(id: number, data: Prisma.RunUpdateManyMutationInput): Promise<boolean> {
    return (await this.database.run.updateMany({ where: { id, ...ACTIVE }, data })).count > 0;
  }
}
