import type { Prisma, PrismaClient } from './generated/client';

export type Database = PrismaClient;
export type Transaction = Prisma.TransactionClient;

/** An import is one transaction, and a write may have to wait for one. */
export const LONG_TRANSACTION = { maxWait: 60_000, timeout: 6 * 3_600_000 };

/** Selects the runs that have not ended. */
export const ACTIVE = { status: { in: ['queued', 'running'] } };
