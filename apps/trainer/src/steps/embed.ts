import { embedSpace } from '../embedding';
import type { RunContext, RunState } from '../run-context';

/** Embeds the corpus with the checkpoint that was kept. If that is the old one, at most its fields are left to do. */
export async function embed(run: RunContext): Promise<Partial<RunState>> {
  const { encoder, base } = run.state;
  if (!encoder || encoder.fingerprint === base.encoder?.fingerprint) {
    await run.awaitVectors(encoder);
    return {};
  }
  // Wanting nothing makes the space without setting the indexing queue to work on it too.
  const space = await run.store.spaces.want(run.record.collectionId, encoder, 0);
  await embedSpace(run.job, space.id);
  return {};
}
