import type { Batch } from '@tandem/contracts';
import { ImportReader, planImport } from '@tandem/formats';

export async function readBeir(folder: string, fields?: string[]): Promise<Batch> {
  const all: Batch = { documents: [], queries: [], judgments: [] };
  for await (const batch of new ImportReader(await planImport({ paths: [folder] }), { fields }).batches()) {
    all.documents.push(...(batch.documents ?? []));
    all.queries.push(...(batch.queries ?? []));
    all.judgments.push(...(batch.judgments ?? []));
  }
  return all;
}
