import { existsSync } from 'node:fs';
import { TandemError } from '@tandem/contracts';
import { CHECKPOINT_DOWNLOAD, CrossEncoder, folderFiles, loadCheckpoint } from '@tandem/dense';
import { downloadModel } from '@tandem/hub';
import { once } from '@tandem/runtime';

const DEFAULT_MODEL = 'cross-encoder/ms-marco-MiniLM-L6-v2';

/** The operator's cross-encoder, loaded by the first search that asks for it. Callers cannot name another. */
export class Reranker {
  constructor(private readonly model: string = DEFAULT_MODEL) {}

  readonly get = once(() =>
    this.load().catch((cause: unknown) => {
      if (!(cause instanceof TandemError)) throw cause;
      throw new TandemError('PRECONDITION_FAILED', `The reranker "${this.model}" cannot be used: ${cause.message}`, {
        cause,
      });
    }),
  );

  async close(): Promise<void> {
    await (await this.get.ifStarted())?.close();
  }

  private async load(): Promise<CrossEncoder> {
    const folder = existsSync(this.model)
      ? this.model
      : await downloadModel(this.model, { ...CHECKPOINT_DOWNLOAD, owner: 'cross-encoder' });
    return new CrossEncoder(await loadCheckpoint(await folderFiles(folder)), 'int8');
  }
}
