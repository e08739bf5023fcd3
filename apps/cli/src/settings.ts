import { join, resolve } from 'node:path';
import { DEVICES, type Services, TandemError } from '@tandem/contracts';
import { z } from 'zod';
import { home } from './home';

const url = (...protocols: string[]): z.ZodOptional<z.ZodString> =>
  z
    .string()
    .regex(new RegExp(`^(${protocols.join('|')})://`), `must start with ${protocols[0]}://`)
    .optional();
const positive = z.coerce.number('must be a number').positive('must be above 0').optional();

const schema = z.object({
  DATABASE_URL: url('postgresql', 'postgres'),
  REDIS_URL: url('redis', 'rediss'),
  OPENSEARCH_URL: url('http', 'https'),
  TANDEM_URL: url('http', 'https'),
  TANDEM_LLM_URL: url('http', 'https'),
  TANDEM_LLM_MODEL: z.string().optional(),
  TANDEM_LLM_API_KEY: z.string().optional(),
  TANDEM_LLM_TIMEOUT_SECONDS: positive,
  HF_ENDPOINT: url('https', 'http'),
  HF_HUB_DOWNLOAD_TIMEOUT: positive,
  TANDEM_ARTIFACTS: z
    .string()
    .refine((place) => !place.includes('://') || /^s3:\/\/[^/]/.test(place), 'must be a folder, or s3://bucket/prefix')
    .optional(),
  TANDEM_DEVICE: z.enum(DEVICES).optional(),
  TANDEM_RERANKER: z.string().optional(),
  TANDEM_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).optional(),
  TANDEM_CALLS_PER_SECOND: positive,
  TANDEM_REQUESTS_AT_ONCE: positive,
  TANDEM_LOCK_SECONDS: positive,
  TANDEM_EXACT_ROWS: positive,
});

/** The environment, checked. An empty variable is unset, and no message quotes a value, which may hold a password. */
export function readSettings(): z.infer<typeof schema> {
  const { data, error } = schema.safeParse(
    Object.fromEntries(Object.entries(process.env).filter(([, value]) => value)),
  );
  if (data) return data;
  throw new TandemError(
    'BAD_REQUEST',
    error.issues.map(({ path, message }) => `${path.join()}: ${message}.`).join(' '),
  );
}

/** Windows can be a client, but the private database and durable artifacts need POSIX. */
export function refuseUnsupportedPlatform(): void {
  if (process.platform !== 'win32') return;
  throw new TandemError(
    'PRECONDITION_FAILED',
    'Tandem does not run on Windows. Run it in WSL 2 or a container, or set TANDEM_URL to a server elsewhere.',
  );
}

export function servicesOf(databaseUrl: string): Services {
  const { REDIS_URL, TANDEM_ARTIFACTS = join(home, 'artifacts'), ...settings } = readSettings();
  const { TANDEM_LLM_URL: url, TANDEM_LLM_MODEL: model, TANDEM_LLM_API_KEY: apiKey } = settings;
  return {
    databaseUrl,
    redisUrl: REDIS_URL,
    device: settings.TANDEM_DEVICE,
    openSearchUrl: settings.OPENSEARCH_URL,
    artifacts: TANDEM_ARTIFACTS.startsWith('s3://') ? TANDEM_ARTIFACTS : resolve(TANDEM_ARTIFACTS),
    languageModel: url ? { url, model, apiKey, timeoutSeconds: settings.TANDEM_LLM_TIMEOUT_SECONDS } : undefined,
  };
}
