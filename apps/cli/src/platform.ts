import type { Services } from '@tandem/contracts';
import { once } from '@tandem/runtime';
import type { ServerOptions } from '@tandem/server';
import { home, makeHome } from './home';
import { interruption, lastActs } from './interruption';
import { readSettings, refuseUnsupportedPlatform, servicesOf } from './settings';

interface Part {
  close(): Promise<void>;
}

export interface Platform extends Part {
  services: Services;
  /** Absent without a server. */
  url?: string;
}

/** PostgreSQL would outlive this process, so from here on no signal ends it without closing the database. */
async function privateDatabase(): Promise<Part & { url: string }> {
  const { openPrivateDatabase } = await import('@tandem/store');
  void interruption();
  const opening = openPrivateDatabase(home);
  const close = once(async () => (await opening).close());
  lastActs.add(close);
  return { url: (await opening).url, close };
}

/** Starts the apps over the services that the environment names, and over private ones for the rest. */
export async function startPlatform(apps: { server?: ServerOptions; trainer: boolean }): Promise<Platform> {
  refuseUnsupportedPlatform();
  const settings = readSettings();
  const started: Part[] = [];
  const close = async (): Promise<void> => {
    const last = started.pop();
    // One part that fails to close must not leave the others running.
    if (last) await last.close().finally(close);
  };
  const start = async <T extends Part>(part: Promise<T>): Promise<T> => {
    started.push(await part);
    return part;
  };
  try {
    makeHome();
    const services = servicesOf(settings.DATABASE_URL ?? (await start(privateDatabase())).url);
    const operatorOptions = {
      reranker: settings.TANDEM_RERANKER,
      callsPerSecond: settings.TANDEM_CALLS_PER_SECOND,
      requestsAtOnce: settings.TANDEM_REQUESTS_AT_ONCE,
    };
    const server =
      apps.server &&
      (await start((await import('@tandem/server')).startServer(services, { ...apps.server, ...operatorOptions })));
    if (apps.trainer) await start((await import('@tandem/trainer')).startTrainer(services));
    return { services, url: server?.url, close };
  } catch (error) {
    await close();
    throw error;
  }
}
