import { type Document, type Query, TandemError } from '@tandem/contracts';
import { type DocumentColumns, DocumentMapper } from './documents';
import { beyondQueries, looksLikeQueries } from './file-kind';
import type { DocumentSource } from './import-plan';

const COMPARED_ROWS = 20;

/** The existing collection that an import adds to. */
export interface Destination {
  fields: string[];
  hasDocuments: boolean;
  /** The column that an earlier import took the documents' ids from. */
  idColumn?: string;
  query(id: string): Promise<Query | undefined>;
  document(id: string): Promise<Document | undefined>;
}

/** The first documents of a table that has only the columns of queries. */
async function bareDocuments({ rows }: DocumentSource, columns: DocumentColumns): Promise<Document[]> {
  const [mapper, documents] = [new DocumentMapper(columns), [] as Document[]];
  try {
    for await (const row of rows()) {
      if (beyondQueries([...row.cells.keys()])?.length !== 0) return [];
      if (documents.push(mapper.documentOf(row)) === COMPARED_ROWS) break;
    }
  } catch (error) {
    // Reading the file in earnest reports the fault.
    if (!(error instanceof TandemError)) throw error;
  }
  return documents;
}

/** Why a file may not hold documents, going by the file itself and by the stored documents that it would replace. */
export async function doubtAbout(
  source: DocumentSource,
  existing?: Destination,
  id?: string,
): Promise<string | undefined> {
  if (source.doubt || source.isStated || source.layout !== 'table' || !existing?.hasDocuments) return source.doubt;
  const pairs = [];
  for (const given of await bareDocuments(source, { id, usualId: existing.idColumn })) {
    const stored = await existing.document(given.id);
    if (stored) pairs.push({ given, stored });
  }
  return looksLikeQueries(pairs) ? 'it would replace stored documents with texts that look like queries' : undefined;
}
