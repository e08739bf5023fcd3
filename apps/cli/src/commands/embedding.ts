import { type Client, follow } from '../client';
import { withProgress } from '../progress';

const NO_TRAINER = 'waiting for a trainer; tandem train-worker starts one';

/** Shows the embedding of whatever a release still lacks, to its end. */
export async function followEmbedding({ api }: Client, collection: string, release?: number): Promise<void> {
  await withProgress((progress) =>
    follow<{ done: number; total: number; hasTrainer: boolean }>(
      (handlers) => api.collections.onEmbedding.subscribe({ collection, release }, handlers),
      ({ done, total, hasTrainer }) =>
        total > 0 && progress.show('embed', done / total, hasTrainer ? `${done} of ${total} texts` : NO_TRAINER),
    ),
  );
}
