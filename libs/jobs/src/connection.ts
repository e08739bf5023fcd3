import { messageOf, type Services, TandemError } from '@tandem/contracts';
import { logFailure } from '@tandem/runtime';
import { parameterOf, poolConfig, refuseSharedSessions, withDatabase, withParameter } from '@tandem/store';
import { createPostgresBackend, FlowProducer, Queue, withBackend, Worker, type WorkerOptions } from 'bullmq';
import { Redis, type RedisOptions } from 'ioredis';

export interface Connection {
  queue(name: string): Queue;
  flows(): FlowProducer;
  worker(name: string, processorFile: string, options: Omit<WorkerOptions, 'connection'>): Worker;
  /** Throws a failure of the queues as an error that says where they are, and what to do. */
  fail: (cause: unknown) => never;
  /** Call after closing everything that was made here. */
  close(): void;
}

const REDIS_TIMEOUT_MS = 10_000;
/** A worker waits out any outage. Its socket may be silent for longer than the 10 s for which BullMQ waits for a job. */
const PATIENT: RedisOptions = { maxRetriesPerRequest: null, commandTimeout: undefined, socketTimeout: 30_000 };

const logQueueError = logFailure('reach the queue');

function connection(
  classes: { Queue: typeof Queue; FlowProducer: typeof FlowProducer; Worker: typeof Worker },
  base: Pick<WorkerOptions, 'connection' | 'prefix'>,
  forWorkers = base,
): Pick<Connection, 'queue' | 'flows' | 'worker'> {
  return {
    queue: (name) => new classes.Queue(name, base).on('error', logQueueError),
    flows: () => new classes.FlowProducer(base).on('error', logQueueError),
    worker: (name, file, options) =>
      new classes.Worker(name, file, { ...options, ...forWorkers }).on('error', logQueueError),
  };
}

async function inRedis(url: string, installation: string): Promise<Connection> {
  const redis = new Redis(url, {
    lazyConnect: true,
    commandTimeout: REDIS_TIMEOUT_MS,
    socketTimeout: REDIS_TIMEOUT_MS,
  });
  const failure = (doing: string, cause: unknown): TandemError => {
    const message = `Could not ${doing} Redis at ${redis.options.host}:${redis.options.port}: ${messageOf(cause).replace(/\.$/, '')}. Check that it is running, and REDIS_URL.`;
    return new TandemError('PRECONDITION_FAILED', message, { cause });
  };
  let reported: unknown;
  redis.on('error', (error) => (reported = error));
  await redis.connect().catch((error: unknown) => {
    redis.disconnect();
    throw failure('connect to', reported ?? error);
  });
  const patient = redis.duplicate(PATIENT).on('error', () => {});
  const prefix = `tandem-${installation}`;
  return {
    ...connection({ Queue, FlowProducer, Worker }, { connection: redis, prefix }, { connection: patient, prefix }),
    fail: (cause) => {
      throw failure('use the queues in', cause);
    },
    close: () => [redis, patient].forEach((client) => client.disconnect()),
  };
}

async function inPostgres(databaseUrl: string, installation: string): Promise<Connection> {
  const { url, schema } = await withDatabase(databaseUrl, async (client, place) => {
    await refuseSharedSessions(client, place.url, 'set REDIS_URL');
    return place;
  });
  const queueSchema = schema === 'public' ? 'bullmq' : `bullmq_${installation.replaceAll('-', '')}`;
  // BullMQ sends its search path as the startup parameter `options`, which poolers refuse and an address's own
  // `options` replaces. So it is always replaced, if only by nothing, and the pool sets the path.
  const address = parameterOf(url, 'options') ? url : withParameter(url, 'options', '');
  const pool = { ...poolConfig(address, queueSchema), schema: queueSchema, max: 2, migrate: true };
  // The two backends' classes behave alike, and differ only in the type of their connection.
  return {
    ...connection(withBackend(createPostgresBackend) as never, { connection: pool }),
    fail: (cause) => {
      const message = `Could not use the queues in PostgreSQL: ${messageOf(cause)}. Check that it is running, and that its user may create the schema "${queueSchema}".`;
      throw new TandemError('PRECONDITION_FAILED', message, { cause });
    },
    close: () => {},
  };
}

/** Installations that share a Redis or a database have separate queues. */
export function connect({ databaseUrl, redisUrl }: Services, installation: string): Promise<Connection> {
  return redisUrl ? inRedis(redisUrl, installation) : inPostgres(databaseUrl, installation);
}
