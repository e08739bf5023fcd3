import { indexLabels } from '@tandem/report';
import { printJson, printTable } from '../output';
import { type Session, withSession } from '../session';
import { followEmbedding } from './embedding';
import { printVerdict } from './report';

export async function releasesCommand(collection: string, { json }: { json?: boolean }): Promise<void> {
  const releases = await withSession({ trainer: false }, ({ api }) => api.releases.list.query({ collection }));
  if (json) return printJson({ releases });
  const indexes = indexLabels(releases);
  const rows = releases.map(({ number, live, spec, report, createdAt }, i) => {
    const scores = (['dev', 'test'] as const).map(
      (split) => report?.splits[split]?.after[spec.method]['ndcg@10'].toFixed(4) ?? '',
    );
    return [
      number,
      live ? 'live' : '',
      report?.gate.verdict ?? '',
      spec.method,
      ...scores,
      createdAt,
      ...(indexes ? [indexes[i]] : []),
    ];
  });
  printTable(
    ['release', '', 'gate', 'method', 'dev ndcg@10', 'test ndcg@10', 'made', ...(indexes ? ['index'] : [])],
    rows,
  );
}

/** The server changes nothing for a request that was aborted. */
function abortedOnInterrupt(session: Session): AbortSignal {
  const request = new AbortController();
  session.onInterrupt(async () => request.abort());
  return request.signal;
}

async function announceLive({ api }: Session, collection: string, release: number): Promise<void> {
  const { report } = (await api.releases.list.query({ collection })).find(({ number }) => number === release) ?? {};
  if (report) printVerdict(report.gate);
  console.log(`Release ${release} is live.`);
}

export function promoteCommand(collection: string, release: number): Promise<void> {
  return withSession({ trainer: true }, async (session) => {
    const signal = abortedOnInterrupt(session);
    await followEmbedding(session, collection, release);
    await session.api.releases.promote.mutate({ collection, release }, { signal });
    await announceLive(session, collection, release);
  });
}

export function rollbackCommand(collection: string): Promise<void> {
  return withSession({ trainer: true }, async (session) => {
    const { previous: release } = await session.api.collections.get.query({ collection });
    const signal = abortedOnInterrupt(session);
    if (release) await followEmbedding(session, collection, release);
    const { live } = await session.api.releases.rollback.mutate({ collection, release }, { signal });
    await announceLive(session, collection, live);
  });
}
