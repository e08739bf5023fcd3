import { printJson, printTable } from '../output';
import { withSession } from '../session';
import { followEmbedding } from './embedding';

export async function releasesCommand(collection: string, { json }: { json?: boolean }): Promise<void> {
  const releases = await withSession({ trainer: false }, ({ api }) => api.releases.list.query({ collection }));
  if (json) return printJson({ releases });
  const rows = releases.map(({ number, live, spec, report, createdAt }) => {
    const scores = (['dev', 'test'] as const).map(
      (split) => report?.splits[split]?.after[spec.method]['ndcg@10'].toFixed(4) ?? '',
    );
    return [number, live ? 'live' : '', spec.method, ...scores, createdAt];
  });
  printTable(['release', '', 'method', 'dev ndcg@10', 'test ndcg@10', 'made'], rows);
}

export async function promoteCommand(collection: string, release: number): Promise<void> {
  await withSession({ trainer: true }, async (session) => {
    await followEmbedding(session, collection, release);
    await session.api.releases.promote.mutate({ collection, release });
  });
  console.log(`Release ${release} is live.`);
}

export async function rollbackCommand(collection: string): Promise<void> {
  const { live } = await withSession({ trainer: true }, async (session) => {
    const { previous } = await session.api.collections.get.query({ collection });
    if (previous) await followEmbedding(session, collection, previous);
    return session.api.releases.rollback.mutate({ collection });
  });
  console.log(`Release ${live} is live.`);
}
