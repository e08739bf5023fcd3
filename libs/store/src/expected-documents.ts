import { isDeepStrictEqual } from 'node:util';
import { type Document, documentIn, fieldNames, idsOf, TandemError, withFields } from '@tandem/contracts';
import { lockCollection, specOf } from './collections';
import type { Transaction } from './database';

/** What a writer last saw under an id: a document, or null for none. */
export interface ExpectedDocument {
  id: string;
  document: Document | null;
}

/** Takes the collection's lock, so that what it has checked holds until the transaction ends. */
export async function refuseIfChanged(
  tx: Transaction,
  collectionId: number,
  expected: readonly ExpectedDocument[] = [],
): Promise<void> {
  if (expected.length === 0) return;
  const { live } = await lockCollection(tx, collectionId);
  const fields = fieldNames(await specOf(tx, collectionId, live));
  const rows = await tx.document.findMany({
    where: { collectionId, id: { in: idsOf(expected) }, body: { not: null } },
    select: { id: true, body: true },
  });
  const bodies = new Map(rows.map(({ id, body }) => [id, body]));
  for (const { id, document } of expected) {
    const body = bodies.get(id);
    if (isDeepStrictEqual(body ? withFields(documentIn(body), fields) : null, document && withFields(document, fields)))
      continue;
    const problem = !document ? 'exists already' : `was ${body ? 'changed' : 'deleted'} after it was read`;
    throw new TandemError('CONFLICT', `The document "${id}" ${problem}. Nothing was written.`);
  }
}
