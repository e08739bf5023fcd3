import type { Gate } from '@tandem/contracts';
import type { Database } from './database';

/**
 * Adds the gate's verdict to each run that made a release. A run keeps a copy in its details, since the release may be
 * pruned. Where it has none, the release's report says.
 */
export async function withGates<Run extends { id: number; release: number | null }>(
  database: Database,
  runs: Run[],
): Promise<(Run & { gate?: Gate })[]> {
  const ids = runs.filter(({ release }) => release).map(({ id }) => id);
  if (ids.length === 0) return runs;
  const rows = await database.$queryRaw<{ id: number; gate: Gate | null }[]>`
    SELECT run.id, coalesce(run.details -> 'gate', (made.report -> 'gate')::jsonb) AS gate FROM "Run" run
    LEFT JOIN "Release" made ON made."collectionId" = run."collectionId" AND made.number = run.release
    WHERE run.id = ANY(${ids}::int[])`;
  const gates = new Map(rows.map(({ id, gate }) => [id, gate ?? undefined]));
  return runs.map((run) => ({ ...run, gate: gates.get(run.id) }));
}
