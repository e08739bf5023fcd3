import { openPrivateDatabase } from '@tandem/store';
import { fileWith, folderWith, Home } from '@tandem/testing';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';

test("with ?schema=, Tandem imports, backs up and restores beside another program's Prisma tables", async () => {
  const database = await openPrivateDatabase(folderWith());
  const sql = new pg.Pool({ connectionString: database.url });
  onTestFinished(() => sql.end().finally(() => database.close()));
  await sql.query(`CREATE TABLE _prisma_migrations AS SELECT 'theirs' AS migration_name`);
  const [first, copy] = ['search', 'copy'].map(
    (schema) => new Home({ DATABASE_URL: `${database.url}?schema=${schema}` }),
  );
  const [corpus, backup] = [fileWith('corpus.jsonl', '{"_id":"a","text":"Water the tomatoes."}'), folderWith()];
  await first.run('import', 'words', corpus, '--model', 'none', '--language', 'en');
  await first.run('backup', backup);
  await copy.run('restore', backup);
  expect((await copy.json('search', 'words', 'tomato')).hits).toMatchObject([{ id: 'a' }]);
  const { rows } = await sql.query(`SELECT schemaname FROM pg_tables WHERE tablename = 'Collection' ORDER BY 1`);
  expect(rows.map(({ schemaname }) => schemaname)).toEqual(['copy', 'search']);
});
