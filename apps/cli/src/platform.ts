import { join, resolve } from 'node:path';
import { type Services, TandemError } from '@tandem/contracts';
import type { ServerOptions } from '@tandem/server';
import { home, makeHome } from './home';

export interface Platform {
  /** Absent without a server. */
  url?: string;
  close(): Promise<void>;
}

/** Starts the apps over the services that the environment names, and over private ones for the rest. */
export async function startPlatform(apps: { server?: ServerOptions; trainer: boolean }): Promise<Platform> {
  const { DATABASE_URL, REDIS_URL, TANDEM_ARTIFACTS, TANDEM_RERANKER } = process.env;
  const { TANDEM_LLM_URL: url, TANDEM_LLM_MODEL: model, TANDEM_LLM_API_KEY: apiKey } = process.env;
  if (TANDEM_ARTIFACTS?.includes('://')) throw new TandemError('BAD_REQUEST', 'TANDEM_ARTIFACTS must be a folder.');
  const started: Platform[] = [];
  const close = async (): Promise<void> => {
    for (const part of started.splice(0).reverse()) await part.close();
  };
  const start = async <T extends Platform>(part: Promise<T>): Promise<T> => {
    started.push(await part);
    return part;
  };
  try {
    makeHome();
    const services: Services = {
      databaseUrl: DATABASE_URL || (await start((await import('@tandem/store')).openPrivateDatabase(home))).url,
      redisUrl: REDIS_URL || undefined,
      artifactsFolder: resolve(TANDEM_ARTIFACTS || join(home, 'artifacts')),
      languageModel: url ? { url, model, apiKey } : undefined,
    };
    const server =
      apps.server &&
      (await start(
        (await import('@tandem/server')).startServer(services, {
          ...apps.server,
          reranker: TANDEM_RERANKER || undefined,
        }),
      ));
    if (apps.trainer) await start((await import('@tandem/trainer')).startTrainer(services));
    return { url: server?.url, close };
  } catch (error) {
    await close();
    throw error;
  }
}
