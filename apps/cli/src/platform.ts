import type { Services } from '@tandem/contracts';
import type { ServerOptions } from '@tandem/server';
import { home, makeHome } from './home';
import { readSettings, servicesOf } from './settings';

interface Part {
  close(): Promise<void>;
}

export interface Platform extends Part {
  services: Services;
  /** Absent without a server. */
  url?: string;
}

/** Starts the apps over the services that the environment names, and over private ones for the rest. */
export async function startPlatform(apps: { server?: ServerOptions; trainer: boolean }): Promise<Platform> {
  const settings = readSettings();
  const started: Part[] = [];
  const close = async (): Promise<void> => {
    for (const part of started.splice(0).reverse()) await part.close();
  };
  const start = async <T extends Part>(part: Promise<T>): Promise<T> => {
    started.push(await part);
    return part;
  };
  try {
    makeHome();
    const services = servicesOf(
      settings.DATABASE_URL ?? (await start((await import('@tandem/store')).openPrivateDatabase(home))).url,
    );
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
