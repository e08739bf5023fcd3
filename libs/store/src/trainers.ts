import type { Database } from './database';
import type { Trainer } from './generated/client';

/** A trainer that has been silent for this long is taken to be gone. */
const SILENCE_MS = 15_000;

/** The trainers that are running, for operators and for callers who wait on one. No job depends on it. */
export class Trainers {
  constructor(private readonly database: Database) {}

  async announce(name: string, cores: number): Promise<void> {
    const seenAt = new Date();
    await this.database.trainer.upsert({ where: { name }, create: { name, cores, seenAt }, update: { seenAt } });
  }

  async withdraw(name: string): Promise<void> {
    await this.database.trainer.deleteMany({
      where: { OR: [{ name }, { seenAt: { lt: new Date(Date.now() - SILENCE_MS) } }] },
    });
  }

  list(): Promise<Trainer[]> {
    return this.database.trainer.findMany({
      where: { seenAt: { gte: new Date(Date.now() - SILENCE_MS) } },
      orderBy: { startedAt: 'asc' },
    });
  }
}
