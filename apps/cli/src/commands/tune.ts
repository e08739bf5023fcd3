import { type RunSettings, TandemError } from '@tandem/contracts';
import { type Client, follow } from '../client';
import { note, printJson, printReport, printTable } from '../output';
import { duration, withProgress } from '../progress';
import { type Session, withSession } from '../session';

type Run = Awaited<ReturnType<Client['api']['runs']['get']['query']>>;

interface TuneFlags extends Partial<Omit<RunSettings, 'budgetMinutes'>> {
  budget?: number;
  json?: boolean;
}

async function followRun({ api }: Client, runId: number): Promise<Run> {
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
  });
}

export async function tune(
  session: Session,
  collection: string,
  { budget, json, ...settings }: TuneFlags,
): Promise<void> {
  const { api } = session;
  const { id: runId } = await api.runs.start.mutate({ collection, budgetMinutes: budget, ...settings });
  note(`Queued run ${runId}. Ctrl-C cancels it.`);
  const withdraw = session.onInterrupt(() => api.runs.cancel.mutate({ runId }));
  const run = await followRun(session, runId).finally(withdraw);
  const { report } = (await api.releases.list.query({ collection })).find(({ number }) => number === run.release)!;
  if (json) return printJson({ run, report });
  printReport(report!);
  console.log(`Release ${run.release} ${run.promoted ? 'is live' : 'was not promoted'}: ${run.message}.`);
}

export function tuneCommand(collection: string, flags: TuneFlags): Promise<void> {
  return withSession({ trainer: true }, (session) => tune(session, collection, flags));
}

export async function runsCommand(collection: string, { json }: { json?: boolean }): Promise<void> {
  const runs = await withSession({ trainer: false }, ({ api }) => api.runs.list.query({ collection }));
  if (json) return printJson({ runs });
  const rows = runs.map(({ id, status, progress, release, message }) => [
    id,
    status,
    progress?.step ?? '',
    release ?? '',
    message ?? '',
  ]);
  printTable(['run', 'status', 'step', 'release', 'note'], rows);
}

export async function cancelCommand(runId: number): Promise<void> {
  const { status } = await withSession({ trainer: false }, ({ api }) => api.runs.cancel.mutate({ runId }));
  if (status !== 'cancelled') throw new TandemError('CONFLICT', `Run ${runId} has already ${status}.`);
  console.log(`Run ${runId} is cancelled.`);
}
