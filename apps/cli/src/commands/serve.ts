import { messageOf, TandemError } from '@tandem/contracts';
import { planImport } from '@tandem/formats';
import { packageFile } from '@tandem/runtime';
import { createClient } from '../client';
import { adminKey, announceServer, keyFile, runningServer } from '../home';
import { interruption } from '../interruption';
import { note } from '../output';
import { startPlatform } from '../platform';
import { interruptible, type Session } from '../session';
import { readSettings } from '../settings';
import { importPlan } from './import';
import { printReport } from './report';
import { tune } from './tune';

/** Its 40 steps take under a minute. The budget is ample, so that a slow or busy machine gets the same encoder. */
const SAMPLE = { collection: 'sample', budget: 15, batchSize: 16, epochs: 4 };

export interface ServeFlags {
  host: string;
  port: number;
  /** False with --no-api-key. */
  apiKey: boolean;
  sample?: boolean;
}

/** Imports and tunes the sample the first time, and afterwards shows what that came to. */
async function showSample(session: Session): Promise<void> {
  const { collection, ...settings } = SAMPLE;
  const { api } = session;
  if (!(await api.collections.list.query()).some(({ name }) => name === collection)) {
    note('Loading the sample: a model-written help desk for an invented greenhouse controller.');
    await importPlan(session, collection, await planImport({ paths: [packageFile('examples/sample')] }), {});
  }
  const report = (await api.releases.list.query({ collection })).at(-1)?.report;
  if (report) printReport(report);
  else await tune(session, collection, settings);
  note(`Try: npm run -s tandem -- search ${collection} "the roof windows stay shut"`);
}

export async function serveCommand(flags: ServeFlags, trainer: boolean): Promise<void> {
  const { host, port } = flags;
  const running = await runningServer();
  if (running && trainer) throw new TandemError('CONFLICT', `Tandem is already running for this home, at ${running}.`);
  const stopped = interruption();
  const platform = await startPlatform({
    server: { host, port, apiKey: flags.apiKey ? adminKey() : null, preload: true },
    trainer,
  });
  const url = platform.url!;
  const withdraw = await announceServer(url);
  try {
    if (flags.sample)
      await interruptible(createClient(url, adminKey()), showSample).catch((error) =>
        note(`The sample was not finished. ${messageOf(error)}`),
      );
    const key = process.env.TANDEM_API_KEY ? 'TANDEM_API_KEY' : keyFile;
    // The link goes only to the person at `up`, and not into a production log.
    const path = flags.apiKey && trainer ? (await createClient(url, adminKey()).api.keys.link.mutate()).path : '/';
    console.log(
      `Tandem is listening at ${url}/trpc. ${flags.apiKey ? `The API key is in ${key}.` : 'It needs no API key.'}\nDashboard: ${url}${path}`,
    );
    await stopped;
  } finally {
    withdraw();
    await platform.close();
  }
}

export async function dashboardCommand(): Promise<void> {
  const url = (readSettings().TANDEM_URL ?? (await runningServer()))?.replace(/\/+$/, '');
  if (!url)
    throw new TandemError('PRECONDITION_FAILED', 'No server is running. Start one with tandem up, or set TANDEM_URL.');
  console.log(url + (await createClient(url, adminKey()).api.keys.link.mutate()).path);
}

export async function trainWorkerCommand(): Promise<void> {
  const stopped = interruption();
  const platform = await startPlatform({ trainer: true });
  console.log('The trainer is waiting for jobs.');
  await stopped;
  await platform.close();
}
