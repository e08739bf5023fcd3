import { createWriteStream } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type Document, type Judgment, type Query, valueText } from '@tandem/contracts';
import { stringify } from 'csv-stringify/sync';

export interface ExportedQuery extends Query {
  judgments: Pick<Judgment, 'documentId' | 'grade' | 'author' | 'reason'>[];
}

/** A document as one flat record. An attribute that shares a name with the id, or with a field of other text, is kept under `metadata`. */
function recordOf({ id, fields, attributes = {}, language, group }: Document): Record<string, unknown> {
  const own = { _id: id, ...fields, ...(language && { language }), ...(group && { group }) };
  const others = Object.entries(attributes).map(([name, value]) => {
    const isTaken = Object.hasOwn(own, name) && fields[name] !== valueText(value);
    return [isTaken ? `metadata.${name}` : name, value] as const;
  });
  return { ...own, ...Object.fromEntries(others) };
}

/** Writes corpus.jsonl, queries.jsonl and qrels/<split>.tsv. Judgments without a split go to qrels/all.tsv. */
export async function writeBeir(
  folder: string,
  documents: AsyncIterable<Document[]>,
  queries: ExportedQuery[],
): Promise<void> {
  await mkdir(join(folder, 'qrels'), { recursive: true });
  await pipeline(
    async function* () {
      for await (const page of documents)
        yield page.map((document) => `${JSON.stringify(recordOf(document))}\n`).join('');
    },
    createWriteStream(join(folder, 'corpus.jsonl')),
  );
  if (queries.length === 0) return;
  await writeFile(
    join(folder, 'queries.jsonl'),
    queries.map(
      ({ id, text, split, language, tags }) => `${JSON.stringify({ _id: id, text, split, language, tags })}\n`,
    ),
  );
  for (const split of new Set(queries.filter(({ judgments }) => judgments.length).map((query) => query.split))) {
    const rows = queries
      .filter((query) => query.split === split)
      .flatMap(({ id, judgments }) => judgments.map(({ documentId, grade }) => [id, documentId, grade]));
    await writeFile(
      join(folder, 'qrels', `${split ?? 'all'}.tsv`),
      stringify([['query-id', 'corpus-id', 'score'], ...rows], { delimiter: '\t' }),
    );
  }
}

/** Writes documents.csv and judgments.csv for people. A cell that a spreadsheet would run as a formula stays text. */
export async function writeSpreadsheets(
  folder: string,
  documents: () => AsyncIterable<Document[]>,
  queries: ExportedQuery[],
): Promise<void> {
  const names = new Set<string>();
  for await (const page of documents())
    for (const document of page) for (const name of Object.keys(recordOf(document))) names.add(name);
  const options = { escape_formulas: true, cast: { boolean: String } };
  await pipeline(
    async function* () {
      yield stringify([[...names]], { ...options, bom: true });
      for await (const page of documents()) {
        const records = page.map((document) => new Map(Object.entries(recordOf(document))));
        yield stringify(
          records.map((record) => [...names].map((name) => record.get(name))),
          options,
        );
      }
    },
    createWriteStream(join(folder, 'documents.csv')),
  );
  const rows = queries.flatMap(({ id, text, split, judgments }) =>
    judgments.map(({ documentId, grade, author, reason }) => [id, text, documentId, grade, split, author, reason]),
  );
  await writeFile(
    join(folder, 'judgments.csv'),
    stringify([['query_id', 'query', 'document_id', 'grade', 'split', 'author', 'reason'], ...rows], {
      ...options,
      bom: true,
    }),
  );
}
