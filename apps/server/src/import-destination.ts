import { fieldNames, withFields } from '@tandem/contracts';
import type { Destination } from '@tandem/formats';
import type { Store } from '@tandem/store';

/** What the readers of files need to know of the collection that they add to. Undefined if it is new. */
export async function destinationOf(store: Store, name: string): Promise<Destination | undefined> {
  const collection = await store.collections.find(name);
  if (!collection) return undefined;
  const { id, live } = collection;
  const fields = fieldNames(await store.releases.spec(id, live));
  return {
    fields,
    hasDocuments: (await store.collections.counts(id)).documents > 0,
    idColumn: await store.imports.idColumn(id),
    query: async (queryId) => (await store.judgments.withIds(id, [queryId]))[0],
    document: async (documentId) =>
      (await store.documents.get(id, [documentId])).map((document) => withFields(document, fields))[0],
  };
}
