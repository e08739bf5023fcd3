import { type Client, follow } from '../client';
import { withProgress } from '../progress';

/** Shows the embedding of whatever a release still lacks, to its end. */
export async function followEmbedding({ api }: Client, collection: string, release?: number): Promise<void> {
  await withProgress((progress) =>
    follow<{ done: number; total: number }>(
      (handlers) => api.collections.onEmbedding.subscribe({ collection, release }, handlers),
      ({ done, total }) => total > 0 && progress.show('embed', done / total, `${done} of ${total} texts`),
    ),
  );
}
