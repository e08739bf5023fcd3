import { TandemError } from '@tandem/contracts';
import { printJson, printTable } from '../output';
import { withSession } from '../session';

interface ListFlags {
  limit?: number;
  json?: boolean;
}

export async function judgeCommand(
  collection: string,
  text: string,
  documentId: string,
  grade: number,
  { author, reason }: { author?: string; reason?: string },
): Promise<void> {
  const id = await withSession({ trainer: false }, async ({ api }) => {
    const { id, text: stored } = await api.judgments.find.query({ collection, query: text });
    const judgment = { queryId: id, documentId, grade, author, reason };
    await api.judgments.upsert.mutate({ collection, queries: [{ id, text: stored }], judgments: [judgment] });
    return id;
  });
  console.log(`Stored the grade ${grade} under the query ${id}.`);
}

export async function removeQueriesCommand(
  collection: string,
  texts: string[],
  { id: ids = [], unjudged }: { id?: string[]; unjudged?: boolean },
): Promise<void> {
  if (texts.length + ids.length === 0 && !unjudged)
    throw new TandemError('BAD_REQUEST', 'Name the queries by their text or with --id, or use --unjudged.');
  const { queries, judgments } = await withSession({ trainer: false }, ({ api }) =>
    api.judgments.deleteQueries.mutate({ collection, ids, texts, unjudged }),
  );
  console.log(`Removed ${queries} queries and ${judgments} judgments from "${collection}".`);
}

export async function auditCommand(collection: string, { limit, json }: ListFlags): Promise<void> {
  const result = await withSession({ trainer: false }, ({ api }) => api.judgments.audit.query({ collection, limit }));
  if (json) return printJson(result);
  printTable(
    ['query', 'document', 'grade', 'suggested', 'doubt', 'ndcg@10 if changed', 'author', 'reason'],
    result.items.map(
      ({ query, documentId, grade, suggested, doubt, ndcg, correctedNdcg, author = '', reason = '' }) => [
        query,
        documentId,
        grade,
        suggested,
        doubt.toFixed(2),
        `${ndcg.toFixed(2)} -> ${correctedNdcg.toFixed(2)}`,
        author,
        reason,
      ],
    ),
  );
}

export async function suggestCommand(collection: string, { limit, json }: ListFlags): Promise<void> {
  const result = await withSession({ trainer: false }, ({ api }) => api.judgments.suggest.query({ collection, limit }));
  if (json) return printJson(result);
  printTable(
    ['query', 'document', 'rank', 'searches', 'why'],
    result.items.map(({ query, documentId, rank, searches, why }) => [query, documentId, rank ?? '', searches, why]),
  );
}

export async function logCommand(
  collection: string,
  flags: ListFlags & { days?: number; off?: boolean },
): Promise<void> {
  const result = await withSession({ trainer: false }, async ({ api }) => {
    if (flags.days ?? flags.off) await api.log.retain.mutate({ collection, days: flags.days ?? null });
    return api.log.list.query({ collection, limit: flags.limit });
  });
  if (flags.json) return printJson(result);
  if (!result.days) return console.log(`"${collection}" keeps no query log. --days N starts one.`);
  console.log(`Each query is kept for ${result.days} days after it was last seen.`);
  printTable(
    ['query', 'feedback on', 'count', 'last seen'],
    result.items.map(({ text, documentId, count, lastAt }) => [text, documentId, count, lastAt]),
  );
}
