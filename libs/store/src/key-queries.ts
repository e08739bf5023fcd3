import { LIMITS, queryKey, SPLITS } from '@tandem/contracts';
import type pg from 'pg';
import { hasMadeId, mainFirst } from './query-ids';

const ROWS_AT_ONCE = 2000;

/** Gives each row of a table the key of its text. */
async function putKeys(client: pg.ClientBase, table: 'Query' | 'LoggedQuery'): Promise<void> {
  await client.query(`DECLARE unkeyed CURSOR FOR SELECT ctid, text FROM "${table}"`);
  for (;;) {
    const { rows } = await client.query<{ ctid: string; text: string }>(`FETCH ${ROWS_AT_ONCE} FROM unkeyed`);
    if (rows.length === 0) break;
    await client.query(
      `UPDATE "${table}" t SET key = given.key FROM unnest($1::tid[], $2::text[]) AS given (place, key) WHERE t.ctid = place`,
      [rows.map(({ ctid }) => ctid), rows.map(({ text }) => queryKey(text))],
    );
  }
  await client.query('CLOSE unkeyed');
}

/**
 * Moves a twin's grades to the main query. Where the two disagree about a document, neither grade may be lost, so the
 * twin stays, with only those.
 */
async function merge(client: pg.ClientBase, collectionId: number, mainId: string, twinId: string): Promise<void> {
  const run = (sql: string, ...more: unknown[]): Promise<unknown> =>
    client.query(sql, [collectionId, mainId, twinId, ...more]);
  // Of two splits the later in `SPLITS` holds, since a query that was held out must stay so.
  await run(
    `UPDATE "Query" m SET language = coalesce(m.language, t.language),
      split = ($4::text[])[greatest(array_position($4::text[], m.split), array_position($4::text[], t.split))],
      tags = (m.tags || ARRAY(SELECT unnest(t.tags) EXCEPT SELECT unnest(m.tags)))[:$5]
    FROM "Query" t WHERE m."collectionId" = $1 AND m.id = $2 AND t."collectionId" = $1 AND t.id = $3`,
    SPLITS,
    LIMITS.tags,
  );
  await run(`
    WITH agreed AS (
      DELETE FROM "Judgment" t USING "Judgment" m
      WHERE m."collectionId" = $1 AND m."queryId" = $2 AND t."collectionId" = $1 AND t."queryId" = $3
        AND t."documentId" = m."documentId" AND t.grade = m.grade
      RETURNING m.id, t.author, t.reason)
    UPDATE "Judgment" m SET author = coalesce(m.author, agreed.author),
      reason = nullif(concat_ws('; ', nullif(m.reason, ''), nullif(nullif(agreed.reason, ''), m.reason)), '')
    FROM agreed WHERE m.id = agreed.id`);
  await run(`
    UPDATE "Judgment" SET "queryId" = $2 WHERE "collectionId" = $1 AND "queryId" = $3
      AND "documentId" NOT IN (SELECT "documentId" FROM "Judgment" WHERE "collectionId" = $1 AND "queryId" = $2)`);
  await client.query(
    `DELETE FROM "Query" WHERE "collectionId" = $1 AND id = $2
      AND NOT EXISTS (SELECT FROM "Judgment" WHERE "collectionId" = $1 AND "queryId" = $2)`,
    [collectionId, twinId],
  );
}

/** Gives stored and logged queries their keys, and joins each query whose id was made from its text to its main twin. */
export async function keyQueries(client: pg.ClientBase): Promise<void> {
  await putKeys(client, 'Query');
  // A logged query's key was its `wordsKey`, so entries that differed still do.
  await putKeys(client, 'LoggedQuery');
  await client.query('ANALYZE "Query", "Judgment"');
  const { rows } = await client.query<{ collectionId: number; twins: { id: string; text: string }[] }>(`
    SELECT "collectionId", json_agg(json_build_object('id', id, 'text', text)) AS twins
    FROM "Query" GROUP BY "collectionId", key HAVING count(*) > 1`);
  for (const { collectionId, twins } of rows) {
    const [main, ...others] = mainFirst(twins);
    for (const twin of others) if (hasMadeId(twin)) await merge(client, collectionId, main.id, twin.id);
  }
}
