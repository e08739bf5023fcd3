import { messageOf, TandemError } from '@tandem/contracts';
import { logger, once } from '@tandem/runtime';
import pg from 'pg';
import { connectAsLibpq, connectionConfig, parameterOf, refuseSharedSessions, TimedClient } from './postgres';

/** Where Tandem's tables are. */
export interface DatabasePlace {
  /** An address that pg understands as libpq would the given one. */
  url: string;
  schema: string;
  /** For a pool whose connections find the tables by their plain names. */
  pool: pg.PoolConfig;
}

/** The last migration of the version that put its tables in `public`, whatever `?schema=` said. */
const LAST_IGNORING_SCHEMA = '20270102150000_staged_batches';

export function poolConfig(url: string, searchPath?: string): pg.PoolConfig {
  // Poolers refuse a search path among the startup parameters. The pool waits for this promise, despite its type.
  const onConnect = (client: pg.ClientBase): unknown => searchPath && useSchema(client, searchPath);
  return { ...connectionConfig(url), Client: TimedClient, onConnect };
}

function useSchema(client: pg.ClientBase, schema: string): Promise<unknown> {
  return client.query(`SET search_path TO ${pg.escapeIdentifier(schema)}`);
}

async function hasTables(client: pg.Client, schema: string): Promise<boolean> {
  const { rowCount } = await client.query(
    `SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
     WHERE nspname = $1 AND relname = 'VectorSpace' AND has_table_privilege(c.oid, 'SELECT')`,
    [schema],
  );
  return rowCount === 1;
}

/** A new installation applies all of its version's migrations in one transaction, which tells what version made it. */
async function publicPredatesSchemas(client: pg.Client): Promise<boolean> {
  if (!(await hasTables(client, 'public'))) return false;
  const { rows } = await client.query<{ name: string }>(
    'SELECT migration_name AS name FROM public._prisma_migrations ORDER BY started_at, migration_name DESC LIMIT 1',
  );
  return rows[0].name <= LAST_IGNORING_SCHEMA;
}

const warnOfPublic = once(async () =>
  logger().warn(
    'The tables that Tandem uses are in the schema "public". Take ?schema= out of DATABASE_URL, or move them: back up, and restore into an empty database.',
  ),
);

async function chooseSchema(client: pg.Client, wanted: string): Promise<string> {
  if (wanted === 'public' || (await hasTables(client, wanted)) || !(await publicPredatesSchemas(client))) return wanted;
  await warnOfPublic();
  return 'public';
}

async function createSchema(client: pg.Client, schema: string): Promise<void> {
  if ((await client.query('SELECT FROM pg_namespace WHERE nspname = $1', [schema])).rowCount) return;
  const create = `CREATE SCHEMA IF NOT EXISTS ${pg.escapeIdentifier(schema)}`;
  await client.query(`SELECT pg_advisory_xact_lock(hashtext('tandem schemas')); ${create}`).catch((cause: unknown) => {
    const message = `Could not create the schema "${schema}": ${messageOf(cause)}. Create it, or correct ?schema= in DATABASE_URL.`;
    throw new TandemError('PRECONDITION_FAILED', message, { cause });
  });
}

/**
 * Lends `work` a connection whose search path is Tandem's schema: the one that Prisma's `?schema=` names, or else the
 * connection's own.
 */
export async function withDatabase<T>(
  databaseUrl: string,
  work: (client: pg.Client, place: DatabasePlace) => Promise<T>,
): Promise<T> {
  const { client, url } = await connectAsLibpq(databaseUrl);
  try {
    const [{ current }] = (await client.query<{ current: string | null }>('SELECT current_schema() AS current')).rows;
    const schema = await chooseSchema(client, parameterOf(url, 'schema') ?? current ?? 'public');
    if (schema === current) return await work(client, { url, schema, pool: poolConfig(url) });
    await refuseSharedSessions(client, url, `make "${schema}" the role's search_path`);
    await createSchema(client, schema);
    await useSchema(client, schema);
    return await work(client, { url, schema, pool: poolConfig(url, schema) });
  } finally {
    await client.end();
  }
}
