import { isDeepStrictEqual } from 'node:util';
import { type ConfigureSettings, configureSettingsSchema, isActive, TandemError } from '@tandem/contracts';
import { indexChangeLines, releaseFate } from '@tandem/report';
import { note, printable, printJson } from '../output';
import { type Session, withSession } from '../session';
import { followRun } from './follow-run';
import { downloadModel, modelSetting } from './model';
import { printReport } from './report';

interface ConfigureFlags extends Partial<Omit<ConfigureSettings, 'model'>> {
  model?: string;
  json?: boolean;
}

/** The same command again, after it was killed, follows the run that it left behind. */
async function startOrRejoin(
  session: Session,
  collection: string,
  flags: Omit<ConfigureFlags, 'json'>,
): Promise<number> {
  const { api } = session;
  const [last] = await api.runs.list.query({ collection, limit: 1 });
  const model = await modelSetting(session, flags.model);
  const settings = configureSettingsSchema.parse({ ...flags, ...(model && { model }) });
  if (last && isActive(last.status) && isDeepStrictEqual(last.settings, settings)) {
    note(`Going on with run ${last.id}. Ctrl-C cancels it.`);
    return last.id;
  }
  // The name of the model that it has, which may have been a folder's, needs no download.
  if (model !== (await api.collections.get.query({ collection })).settings.model) await downloadModel(session, model);
  const { id, plan } = await api.configure.mutate({ collection, ...settings });
  for (const line of indexChangeLines(plan)) note(line);
  note(`Queued run ${id}. Release ${plan.baseRelease} goes on serving. Ctrl-C cancels the run.`);
  return id;
}

export async function configureCommand(collection: string, { json, ...flags }: ConfigureFlags): Promise<void> {
  if (!flags.fields && !flags.model && !flags.language)
    throw new TandemError('BAD_REQUEST', 'Say what to change, with --fields, --model or --language.');
  await withSession({ trainer: true }, async (session) => {
    const run = await followRun(session, await startOrRejoin(session, collection, flags));
    const releases = await session.api.releases.list.query({ collection });
    const { report } = releases.find(({ number }) => number === run.release)!;
    if (json) return printJson({ run, report });
    printReport(report!);
    console.log(releaseFate(run, 'is live'));
    const next = run.promoted
      ? `tandem rollback ${collection} goes back.`
      : `Try it with tandem search ${collection} TEXT --release ${run.release}. tandem promote ${collection} ${run.release} makes it live.`;
    console.log(printable(next));
  });
}
