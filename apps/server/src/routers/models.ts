import { setTimeout as sleep } from 'node:timers/promises';
import { hubIdSchema } from '@tandem/contracts';
import { CHECKPOINT_DOWNLOAD } from '@tandem/dense';
import { downloadModel } from '@tandem/hub';
import { z } from 'zod';
import { SHARED, writer, router } from '../trpc';

const PROGRESS_MS = 200;

export const models = router({
  /** Downloads a Hugging Face model to the server, with progress. Without this, the first use downloads it. */
  download: writer
    .meta(SHARED)
    .input(z.strictObject({ model: hubIdSchema }))
    .subscription(async function* ({ input }) {
      let latest = { path: '', fraction: 0 };
      const download = downloadModel(input.model, {
        ...CHECKPOINT_DOWNLOAD,
        onProgress: (progress) => (latest = progress),
      });
      while (!(await Promise.race([download, sleep(PROGRESS_MS)]))) yield latest;
    }),
});
