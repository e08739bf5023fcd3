import { messageOf, TandemError } from '@tandem/contracts';
import pRetry from 'p-retry';
import pg from 'pg';

const CONNECT_TIMEOUT_SECONDS = 10;
/** The server is restarting, still starting, or full. */
const PASSING_CODES = ['ECONNREFUSED', 'ECONNRESET', 'EAI_AGAIN', '57P03', '53300'];
const NO_TLS = 'The server does not support SSL connections';

export function parameterOf(url: string, name: string): string | undefined {
  return new URLSearchParams(url.split('?').slice(1).join('?')).getAll(name).at(-1) || undefined;
}

/** Appended, because the last of a name counts and `URL` refuses an address without a host, as a socket's is. */
export function withParameter(url: string, name: string, value: string): string {
  return `${url}${url.includes('?') ? '&' : '?'}${name}=${encodeURIComponent(value)}`;
}

/** How a pool or a client connects. */
export function connectionConfig(url: string): pg.ClientConfig {
  return { connectionString: url, keepAlive: true, keepAliveInitialDelayMillis: 10_000 };
}

/** Bounds the connecting alone. A pool's own timeout would also end the wait for a turn behind a long import. */
export class TimedClient extends pg.Client {
  constructor(config: pg.ClientConfig = {}) {
    const seconds = Number(parameterOf(config.connectionString!, 'connect_timeout')) || CONNECT_TIMEOUT_SECONDS;
    super({ ...config, connectionTimeoutMillis: seconds * 1000 });
  }
}

function adviceOn({ code = '', message }: NodeJS.ErrnoException): string {
  if (code.startsWith('28') || /password/i.test(message))
    return 'Check the user, password and sslmode in DATABASE_URL.';
  if (code === '3D000') return 'Create the database, or correct its name in DATABASE_URL.';
  if (/startup parameter/.test(message)) return 'A pooler such as PgBouncer refuses it: take it out of DATABASE_URL.';
  if (message === NO_TLS) return 'Turn TLS on there, or put sslmode=prefer in DATABASE_URL.';
  if (/certificate/i.test(message)) return "Name its authority's file with sslrootcert= in DATABASE_URL.";
  return 'Check that it is running, and DATABASE_URL.';
}

async function connectTo(url: string): Promise<pg.Client> {
  let place = '';
  const attempt = async (): Promise<pg.Client> => {
    // A lost connection also fails the query in hand, or the next.
    const client = new TimedClient(connectionConfig(url)).on('error', () => {});
    place = ` at ${client.host}:${client.port}`;
    await client.connect();
    return client;
  };
  return pRetry(attempt, {
    retries: 3,
    minTimeout: 250,
    shouldRetry: ({ error }) => PASSING_CODES.includes((error as NodeJS.ErrnoException).code!),
  }).catch((cause: Error) => {
    const message = `Could not connect to PostgreSQL${place}: ${messageOf(cause)}. ${adviceOn(cause)}`;
    throw new TandemError('PRECONDITION_FAILED', message, { cause });
  });
}

/** Connects with libpq's meaning of `sslmode`. The returned address gives further connections the same. */
export async function connectAsLibpq(given: string): Promise<{ client: pg.Client; url: string }> {
  const mode = parameterOf(given, 'sslmode') ?? process.env.PGSSLMODE;
  const isOptional = mode === 'prefer' || mode === 'allow';
  const skipsHostCheck =
    isOptional || mode === 'require' || (mode === 'verify-ca' && parameterOf(given, 'sslrootcert'));
  // Otherwise pg checks the whole certificate, which is also what Prisma's `sslaccept=strict` asks for.
  const url =
    skipsHostCheck && parameterOf(given, 'sslaccept') !== 'strict'
      ? withParameter(withParameter(given, 'uselibpqcompat', 'true'), 'sslmode', isOptional ? 'prefer' : mode)
      : given;
  try {
    return { client: await connectTo(url), url };
  } catch (error) {
    if (!isOptional || messageOf((error as Error).cause) !== NO_TLS) throw error;
    return connectAsLibpq(withParameter(url, 'sslmode', 'disable'));
  }
}

/** A pooler in transaction mode lends two idle clients the same server process, and so neither can keep a setting. */
export async function refuseSharedSessions(client: pg.Client, url: string, advice: string): Promise<void> {
  const other = await connectTo(url);
  const processOf = async (each: pg.Client): Promise<number> =>
    (await each.query<{ id: number }>('SELECT pg_backend_pid() AS id')).rows[0].id;
  const [first, second, third] = await (async () => [
    await processOf(client),
    await processOf(other),
    await processOf(client),
  ])().finally(() => other.end());
  if (first !== second && first === third) return;
  const problem = 'DATABASE_URL leads to a pooler in transaction mode. Use its session mode or connect directly';
  throw new TandemError('PRECONDITION_FAILED', `${problem}, or ${advice}.`);
}
