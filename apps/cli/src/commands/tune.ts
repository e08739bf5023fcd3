import { isDeepStrictEqual } from 'node:util';
import { isActive, type RunSettings, runSettingsSchema, TandemError } from '@tandem/contracts';
import { releaseFate } from '@tandem/report';
import type { Client } from '../client';
import { note, printJson, printTable } from '../output';
import { type Session, withSession } from '../session';
import { followRun } from './follow-run';
import { printReport, writeReportPage } from './report';

interface TuneFlags extends Partial<Omit<RunSettings, 'budgetMinutes'>> {
  budget?: number;
  json?: boolean;
  html?: string;
}

/** The same command again, after it was killed, follows the run that it left behind. */
async function startOrRejoin({ api }: Client, collection: string, settings: Partial<RunSettings>): Promise<number> {
  const last = (await api.runs.list.query({ collection })).at(-1);
  const rejoins = last && isActive(last.status) && isDeepStrictEqual(last.settings, runSettingsSchema.parse(settings));
  const { id } = rejoins ? last : await api.runs.start.mutate({ collection, ...settings });
  note(`${rejoins ? 'Going on with' : 'Queued'} run ${id}. Ctrl-C cancels it.`);
  return id;
}

export async function tune(
  session: Session,
  collection: string,
  { budget, json, html, ...settings }: TuneFlags,
): Promise<void> {
  const { api } = session;
  const runId = await startOrRejoin(session, collection, { ...settings, ...(budget && { budgetMinutes: budget }) });
  const run = await followRun(session, runId);
  const { report } = (await api.releases.list.query({ collection })).find(({ number }) => number === run.release)!;
  if (html) await writeReportPage(html, collection, run.release!, report!);
  if (json) return printJson({ run, report });
  printReport(report!);
  console.log(releaseFate(run, 'is live'));
}

export function tuneCommand(collection: string, flags: TuneFlags): Promise<void> {
  return withSession({ trainer: true }, (session) => tune(session, collection, flags));
}

export async function runsCommand(collection: string, { json }: { json?: boolean }): Promise<void> {
  const runs = await withSession({ trainer: false }, ({ api }) => api.runs.list.query({ collection }));
  if (json) return printJson({ runs });
  const rows = runs.map(({ id, kind, gate, status, progress, release, promoted, message }) => [
    id,
    gate?.verdict ?? '',
    status,
    kind,
    progress?.step ?? '',
    release ? `${release}${promoted ? ', promoted' : ''}` : '',
    message ?? '',
  ]);
  printTable(['run', 'gate', 'status', 'kind', 'step', 'release', 'note'], rows);
}

export async function cancelCommand(runId: number): Promise<void> {
  const { status } = await withSession({ trainer: false }, ({ api }) => api.runs.cancel.mutate({ runId }));
  if (status !== 'cancelled') throw new TandemError('CONFLICT', `Run ${runId} has already ${status}.`);
  console.log(`Run ${runId} is cancelled.`);
}
