import { documentIn, fieldNames, type IndexSpec, withFields } from '@tandem/contracts';
import type pg from 'pg';
import { indexFingerprint } from './indexes';

const DOCUMENTS_AT_ONCE = 500;

/** A field that a document lacked was not filled from an attribute of its name. An empty one keeps it that way. */
async function keepAbsentFieldsEmpty(client: pg.ClientBase, collectionId: number, fields: string[]): Promise<void> {
  for (let after: string | undefined = ''; after !== undefined;) {
    const { rows }: { rows: { id: string; body: string }[] } = await client.query(
      `SELECT id, body FROM "Document" WHERE "collectionId" = $1 AND id > $2 AND body IS NOT NULL ORDER BY id LIMIT $3`,
      [collectionId, after, DOCUMENTS_AT_ONCE],
    );
    for (const { id, body } of rows) {
      const document = documentIn(body);
      const filled = Object.keys(withFields(document, fields).fields);
      if (filled.length === Object.keys(document.fields).length) continue;
      document.fields = { ...Object.fromEntries(filled.map((name) => [name, ''])), ...document.fields };
      const values = [collectionId, id, JSON.stringify(document)];
      await client.query(`UPDATE "Document" SET body = $3 WHERE "collectionId" = $1 AND id = $2`, values);
    }
    after = rows.at(-1)?.id;
  }
}

/** Gives each collection the one index that all of its releases read, with its saved inverted index and its vectors. */
export async function addFirstIndexes(client: pg.ClientBase): Promise<void> {
  const { rows } = await client.query<{ id: number; spec: IndexSpec }>(
    `SELECT c.id, spec FROM "Collection" c JOIN "Release" ON "collectionId" = c.id AND number = live`,
  );
  for (const { id, spec } of rows) {
    const fields = fieldNames(spec);
    await client.query(
      `INSERT INTO "Index" ("collectionId", fingerprint, fields, "firstKey", artifact, "savedSeq")
       SELECT id, $2, $3, $4, "indexArtifact", "indexSeq"::int FROM pg_temp."FormerCollection" WHERE id = $1`,
      [id, indexFingerprint(spec), fields, spec.encoder && 0],
    );
    await client.query(`UPDATE "VectorSpace" SET fields = $2 WHERE "collectionId" = $1`, [id, fields]);
    await keepAbsentFieldsEmpty(client, id, fields);
  }
}
