import type { ServerResponse } from 'node:http';
import type { FastifyInstance } from 'fastify';

const DRAIN_MS = 20_000;
const SWEEP_MS = 50;

/** Returns how to stop an app. Requests in hand finish first. Subscriptions are cut, and their clients reconnect. */
export function drain(app: FastifyInstance): () => Promise<void> {
  const open = new Set<ServerResponse>();
  app.server.on('request', (_, response: ServerResponse) =>
    open.add(response.once('close', () => open.delete(response))),
  );
  return async () => {
    const endMs = Date.now() + DRAIN_MS;
    const timer = setInterval(() => {
      const isWorking = [...open].some(({ req }) => req.headers.accept !== 'text/event-stream');
      if (!isWorking || Date.now() > endMs) app.server.closeAllConnections();
    }, SWEEP_MS);
    await app.close().finally(() => clearInterval(timer));
  };
}
