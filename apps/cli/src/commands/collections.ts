import { TandemError } from '@tandem/contracts';
import { printJson, printTable } from '../output';
import { withSession } from '../session';

export async function collectionsCommand({ json }: { json?: boolean }): Promise<void> {
  const collections = await withSession({ trainer: false }, async ({ api }) =>
    Promise.all(
      (await api.collections.list.query()).map(({ name }) => api.collections.get.query({ collection: name })),
    ),
  );
  if (json) return printJson({ collections });
  const rows = collections.map(({ name, counts, live, settings }) => [
    name,
    counts.documents,
    counts.queries,
    counts.judgments,
    live,
    settings.language,
    settings.model,
  ]);
  printTable(['collection', 'documents', 'queries', 'judgments', 'live release', 'language', 'model'], rows);
}

export async function deleteCommand(collection: string, { yes }: { yes?: boolean }): Promise<void> {
  if (!yes)
    throw new TandemError(
      'BAD_REQUEST',
      `This deletes "${collection}" with its judgments and releases, for good. Add --yes to go ahead.`,
    );
  await withSession({ trainer: false }, ({ api }) => api.collections.delete.mutate({ collection }));
  console.log(`Deleted "${collection}".`);
}
