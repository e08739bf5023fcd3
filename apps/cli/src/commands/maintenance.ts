import { existsSync, readdirSync } from 'node:fs';
import { messageOf, type Services, TandemError } from '@tandem/contracts';
import { openEngine } from '@tandem/engines';
import { Jobs } from '@tandem/jobs';
import { backUp, openStore, restore, type Store } from '@tandem/store';
import { unlessInterrupted } from '../interruption';
import { printable, printJson } from '../output';
import { startPlatform } from '../platform';

/** These commands work on the database and the artifacts themselves, with or without a running server. */
async function withStore<T>(work: (services: Services, store: Store) => Promise<T>): Promise<T> {
  if (process.env.TANDEM_URL && !process.env.DATABASE_URL) {
    throw new TandemError(
      'BAD_REQUEST',
      "This command does not go through TANDEM_URL. Run it with the server's own settings.",
    );
  }
  const platform = await startPlatform({ trainer: false });
  try {
    const store = await openStore(platform.services);
    return await unlessInterrupted(() => work(platform.services, store)).finally(() => store.close());
  } finally {
    await platform.close();
  }
}

export async function backupCommand(folder: string): Promise<void> {
  if (existsSync(folder) && readdirSync(folder).length)
    throw new TandemError('CONFLICT', `${folder} is not empty. Back up to a new folder.`);
  await withStore((services, store) => backUp(services, store, folder));
  console.log(`Backed up to ${folder}.`);
}

export async function restoreCommand(folder: string): Promise<void> {
  await withStore((services, store) => restore(services, store, folder));
  console.log(`Restored from ${folder}.`);
}

async function examine(services: Services, store: Store): Promise<{ checked: string[]; problems: string[] }> {
  const [checked, problems] = [['PostgreSQL answers, and its schema is current.'], [] as string[]];
  const check = (passed: string, work: () => Promise<unknown>): Promise<unknown> =>
    work().then(
      () => checked.push(passed),
      (error) => problems.push(messageOf(error)),
    );
  await check(`The queues answer, in ${services.redisUrl ? 'Redis' : 'PostgreSQL'}.`, async () => {
    const jobs = await Jobs.open(services, store.installation);
    await jobs.counts().finally(() => jobs.close());
  });
  if (services.openSearchUrl) {
    const engine = await openEngine(services, store.installation);
    await check('OpenSearch answers, is recent enough, and has the k-NN plugin.', () =>
      engine.check().finally(() => engine.close()),
    );
  }
  await check('Artifacts can be written.', async () =>
    store.artifacts.delete(await store.artifacts.put(Buffer.from(crypto.randomUUID()))),
  );
  const used = await store.usedArtifacts();
  for (const { key, use } of used)
    await store.artifacts.get(key).catch((error) => problems.push(`${messageOf(error)} It is ${use}.`));
  checked.push(`${used.length} artifacts were read and compared with their checksums.`);
  for (const { id, name, live } of await store.collections.list()) {
    await check(`"${name}" has its live release, ${live}, and no failed embedding.`, async () => {
      const failure = (await store.spaces.find(id, await store.releases.spec(id, live)))?.error;
      if (failure) throw new Error(`Embedding "${name}" failed: ${failure}`);
    });
  }
  checked.push(`${(await store.trainers.list()).length} trainers are running.`);
  return { checked, problems };
}

export async function doctorCommand({ json }: { json?: boolean }): Promise<void> {
  const { checked, problems } = await withStore(examine);
  if (json) printJson({ checked, problems });
  else
    for (const line of [...checked.map((each) => `ok       ${each}`), ...problems.map((each) => `PROBLEM  ${each}`)])
      console.log(printable(line));
  if (problems.length)
    throw new TandemError('PRECONDITION_FAILED', `Found ${problems.length} problem${problems.length > 1 ? 's' : ''}.`);
}
