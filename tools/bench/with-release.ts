import { homedir } from 'node:os';
import { join } from 'node:path';
import type { JudgedQuery } from '@tandem/contracts';
import { openEngine } from '@tandem/engines';
import { openRelease, type Replica, type Searcher } from '@tandem/search';
import { openPrivateDatabase, openStore, sourceOf, type Store } from '@tandem/store';

export const home = process.env.TANDEM_HOME || join(homedir(), '.tandem');

export interface OpenCollection {
  store: Store;
  replica: Replica;
  searcher: Searcher;
  judged: JudgedQuery[];
}

/** Loads a release of a collection in `TANDEM_HOME`, by default the live one, into this process. */
export async function withRelease(
  name: string,
  release: number | undefined,
  work: (open: OpenCollection) => Promise<void>,
): Promise<void> {
  const database = await openPrivateDatabase(home);
  const store = await openStore({ databaseUrl: database.url, artifacts: join(home, 'artifacts') });
  try {
    const { id, seq, live } = await store.collections.named(name);
    const spec = await store.releases.spec(id, release ?? live);
    const replica = await (
      await openEngine({}, store.installation)
    ).open(await sourceOf(store, id, spec), spec.lexical, seq);
    const { searcher, close } = await openRelease(replica, store.artifacts, spec);
    await work({ store, replica, searcher, judged: await store.judgments.judged(id) }).finally(close);
  } finally {
    await store.close();
    await database.close();
  }
}
