import { LIMITS } from '@tandem/contracts';
import { inGroupsOf } from '@tandem/lists';
import { withSession } from '../session';

export async function removeCommand(collection: string, ids: string[]): Promise<void> {
  await withSession({ trainer: false }, async ({ api }) => {
    // An id that is not there is more likely a slip than a wish, so nothing is removed.
    for (const id of ids) await api.documents.get.query({ collection, id });
    for (const group of inGroupsOf(LIMITS.batchItems, ids))
      await api.documents.delete.mutate({ collection, ids: group });
  });
  console.log(`Removed ${new Set(ids).size} documents from "${collection}".`);
}
