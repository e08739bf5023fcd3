import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

interface Request {
  url?: string;
  key?: string;
  body: { model?: string; messages: { role: string; content: string }[] };
}

/** A chat completions endpoint on loopback, which answers with `reply` and keeps what it was asked. */
export async function mockLanguageModel(reply: (request: Request) => string) {
  const mock = { requests: [] as Request[], status: 200, url: '', close: () => void server.close() };
  const server = createServer(async (incoming, response) => {
    const request = {
      url: incoming.url,
      key: incoming.headers.authorization,
      body: JSON.parse((await incoming.toArray()).join('')),
    };
    mock.requests.push(request);
    response.writeHead(mock.status).end(JSON.stringify({ choices: [{ message: { content: reply(request) } }] }));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  mock.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return mock;
}
