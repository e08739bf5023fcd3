import { duration, TandemError } from '@tandem/contracts';
import { type Client, follow } from '../client';
import { note } from '../output';
import { withProgress } from '../progress';
import type { Session } from '../session';

type Run = Awaited<ReturnType<Client['api']['runs']['get']['query']>>;

/** Shows a run's progress to its end, and throws unless it succeeded. An interruption cancels it. */
export function followRun(session: Session, runId: number): Promise<Run> {
  const { api } = session;
  const withdraw = session.onInterrupt(() => api.runs.cancel.mutate({ runId }));
  let estimated = false;
  return withProgress(async (progress) => {
    const ended = await follow<Run>(
      (handlers) => api.runs.onProgress.subscribe({ runId }, handlers),
      ({ progress: at, estimateMs }) => {
        if (estimateMs && !estimated) {
          progress.end();
          note(`The run should take about ${duration(estimateMs)}.`);
          estimated = true;
        }
        if (at?.step === 'baseline' && estimated) return;
        progress.show(at?.step ?? 'queued', at?.fraction ?? 0, at ? at.detail : 'waiting for a trainer');
      },
    );
    if (ended?.status === 'succeeded') return ended;
    throw new TandemError('PRECONDITION_FAILED', ended?.message ?? `Run ${runId} was cancelled.`);
  }).finally(withdraw);
}
