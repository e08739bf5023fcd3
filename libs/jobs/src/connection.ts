import { logFailure, messageOf, type Services, TandemError } from '@tandem/contracts';
import { createPostgresBackend, FlowProducer, Queue, withBackend, Worker, type WorkerOptions } from 'bullmq';
import { Redis } from 'ioredis';

export interface Connection {
  queue(name: string): Queue;
  flows(): FlowProducer;
  worker(name: string, processorFile: string, options: Omit<WorkerOptions, 'connection'>): Worker;
  /** Call after closing everything that was made here. */
  close(): void;
}

const logQueueError = logFailure('reach the queue');

async function openRedis(url: string): Promise<Redis> {
  const redis = new Redis(url, { maxRetriesPerRequest: null, lazyConnect: true });
  let cause: unknown;
  redis.on('error', (error) => (cause = error));
  try {
    await redis.connect();
    return redis;
  } catch (error) {
    redis.disconnect();
    const message = `Could not connect to Redis at ${redis.options.host}:${redis.options.port}: ${messageOf(cause ?? error)}`;
    throw new TandemError('PRECONDITION_FAILED', message, { cause });
  }
}

/** `prefix` keeps apart the installations that share a Redis. A PostgreSQL database holds only one. */
export async function connect({ databaseUrl, redisUrl }: Services, prefix: string): Promise<Connection> {
  const redis = redisUrl ? await openRedis(redisUrl) : undefined;
  // The two backends' classes behave alike, and differ only in the type of their connection.
  const redisClasses = { Queue, FlowProducer, Worker };
  const classes = redis ? redisClasses : (withBackend(createPostgresBackend) as unknown as typeof redisClasses);
  const base = redis
    ? { connection: redis, prefix }
    : { connection: { connectionString: databaseUrl, max: 2, migrate: true } as never };
  return {
    queue: (name) => new classes.Queue(name, base).on('error', logQueueError),
    flows: () => new classes.FlowProducer(base).on('error', logQueueError),
    worker: (name, file, options) => new classes.Worker(name, file, { ...options, ...base }).on('error', logQueueError),
    close: () => redis?.disconnect(),
  };
}
