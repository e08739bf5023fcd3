import { learnedQueries, TandemError } from '@tandem/contracts';
import { tuningRoles } from '@tandem/evaluation';
import { estimateRunMs } from '../estimate';
import type { RunContext, RunState } from '../run-context';

/** Fixes what the run starts from: the live release, the judged queries and their roles, and the device. */
export async function baseline(run: RunContext): Promise<Partial<RunState>> {
  const { artifacts, collections, judgments, releases } = run.store;
  const { id, name, live } = await collections.get(run.record.collectionId);
  const { encoder, ...spec } = await releases.spec(id, live);
  if (!encoder) throw new TandemError('PRECONDITION_FAILED', `"${name}" has no model to tune.`);
  const base = (run.state.base = { ...spec, encoder });
  const roles = tuningRoles(name, await judgments.judged(id), await learnedQueries(artifacts, base));
  const device = (await run.device(run.settings.device)).name;

  await run.awaitVectors(encoder);
  await run.job.report({ step: 'baseline', fraction: 1, detail: `device ${device}` }, await estimateRunMs(run, roles));
  return { baseRelease: live, base, device, roles: await run.saveRoles(roles) };
}
