import type { ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { mockServer } from './mock-server';

interface Request {
  url?: string;
  key?: string;
  body: { model?: string; messages: { role: string; content: string }[] };
}

/**
 * A chat completions endpoint on loopback, which keeps what it was asked. `reply` returns the message's content, or
 * undefined if it has dealt with the response itself.
 */
export async function mockLanguageModel(reply: (request: Request, response: ServerResponse) => unknown) {
  const server = await mockServer(async (incoming, response) => {
    const body = (await json(incoming)) as Request['body'];
    const request = { url: incoming.url, key: incoming.headers.authorization, body };
    mock.requests.push(request);
    const content = reply(request, response);
    if (content !== undefined)
      response.writeHead(mock.status).end(JSON.stringify({ choices: [{ message: { content } }] }));
  });
  const mock = { requests: [] as Request[], status: 200, url: `${server.url}/v1`, close: server.close };
  return mock;
}
