import { complete } from '@tandem/language-model';
import { mockLanguageModel } from '@tandem/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { askForQuestions } from '../src/written-questions';

const SOON = { 'retry-after': '0.01' };
const PROMPT = [{ role: 'user', content: 'Why?' }];
const documents = Array.from({ length: 40 }, (_, i) => ({ id: `d${i}`, text: `passage${i}` }));

async function modelThat(reply) {
  const mock = await mockLanguageModel((request, response) =>
    reply({ ...request, response, at: mock.requests.length }),
  );
  onTestFinished(mock.close);
  return mock;
}

const numberIn = (body) => Number(/passage(\d+)/.exec(body.messages.at(-1).content)[1]);
const questionsBy = (model) => askForQuestions(model, documents, { endMs: Infinity, onProgress: async () => {} });

test.each([
  ['a 429', (response) => void response.writeHead(429, SOON).end()],
  ['a 503', (response) => void response.writeHead(503, SOON).end()],
  ['a dropped connection', (response) => void response.destroy()],
  ['silence', () => {}],
])('%s is tried again', async (_, fail) => {
  const { url } = await modelThat(({ at, response }) => (at === 1 ? fail(response) : 'Because.'));
  expect(await complete({ url, timeoutSeconds: 1 }, PROMPT)).toBe('Because.');
});

test('the wait is the one that Retry-After asks for', async () => {
  const waits = vi.spyOn(globalThis, 'setTimeout');
  onTestFinished(() => waits.mockRestore());
  const { url } = await modelThat(({ at, response }) =>
    at === 1 ? void response.writeHead(429, { 'retry-after': '0.125' }).end() : 'Because.',
  );
  await complete({ url }, PROMPT);
  expect(waits.mock.calls.map(([, ms]) => ms)).toContain(125);
});

test.each([
  [401, {}, 1, 'Check TANDEM_LLM_API_KEY'],
  [404, {}, 1, 'Check TANDEM_LLM_URL'],
  [500, SOON, 3, 'HTTP 500. Try again'],
  [429, { 'retry-after': '900' }, 1, 'Try again in 900 seconds, or check its quota'],
  [429, { 'retry-after': new Date(Date.now() + 86_400_000).toUTCString() }, 1, 'or check its quota'],
  [200, {}, 1, 'did not answer with a chat completion'],
])('HTTP %i ends in advice, and never quotes the key (%#)', async (status, headers, requests, advice) => {
  const mock = await modelThat(({ key, response }) => void response.writeHead(status, headers).end(`Wrong: ${key}`));
  const error = await complete({ url: mock.url, apiKey: 'secret' }, PROMPT).catch((error) => error);
  expect([error.message, mock.requests.length]).toEqual([expect.stringContaining(advice), requests]);
  expect(JSON.stringify([error.message, error.cause])).not.toContain('secret');
});

test('a model that stays silent is given up on', async () => {
  const { url } = await modelThat(() => {});
  await expect(complete({ url, timeoutSeconds: 0.1 }, PROMPT)).rejects.toThrow('TANDEM_LLM_TIMEOUT_SECONDS');
});

test.each(
  [
    '<think>Let me see.\n</think>\n\nBecause.',
    'The template opened the tag.</think>Because.',
    [{ type: 'thinking' }, { type: 'text', text: 'Because.' }],
  ].map((content) => [content]),
)('thinking is no part of the answer (%#)', async (content) => {
  expect(await complete(await modelThat(() => content), PROMPT)).toBe('Because.');
});

test.each([null, ' ', '<think>Cut off by the token limit'])('%j is no answer', async (content) => {
  await expect(complete(await modelThat(() => content), PROMPT)).rejects.toThrow('gave an empty answer');
});

test('a proxy is passed by for a model on this machine, unless NO_PROXY says otherwise', async () => {
  const [model, proxy] = [await modelThat(() => 'direct'), await modelThat(() => 'proxied')];
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('http_proxy', new URL(proxy.url).origin).stubEnv('no_proxy', undefined).stubEnv('NO_PROXY', undefined);
  expect(await complete(model, PROMPT)).toBe('direct');
  vi.stubEnv('no_proxy', '');
  expect(await complete(model, PROMPT)).toBe('proxied');
});

test('a document that the model fails on is left out, and the others get their questions', async () => {
  const faults = { 3: 400, 9: 500 };
  const model = await modelThat(({ body, response }) => {
    const number = numberIn(body);
    if (faults[number]) return void response.writeHead(faults[number], SOON).end();
    return number >= 20 && number < 28 ? null : `<think>Hm.</think>question${number}`;
  });
  const answered = documents.map((_, i) => i).filter((i) => !faults[i] && (i < 20 || i >= 28));
  expect((await questionsBy(model)).questions).toEqual(
    answered.map((i) => ({ documentId: `d${i}`, text: `question${i}` })),
  );
});

test('when the quota runs out, the questions so far are kept and the asking stops', async () => {
  const model = await modelThat(({ body, response }) =>
    numberIn(body) < 12 ? 'Why?' : void response.writeHead(429, SOON).end(),
  );
  const { questions, failure } = await questionsBy(model);
  expect([questions.length, model.requests.length]).toEqual([12, 12 + 4 * 5]);
  expect(failure.message).toContain('HTTP 429');
});

test('a model that never answers is not asked about every document', async () => {
  const model = await modelThat(() => null);
  expect([(await questionsBy(model)).questions, model.requests.length]).toEqual([[], 24]);
});

test('a job that is stopped does not wait for the model', async () => {
  const stopping = new AbortController();
  const model = await modelThat(({ at }) => void (at === 4 && stopping.abort(new Error('Stopped.'))));
  const options = { endMs: Infinity, signal: stopping.signal, onProgress: async () => {} };
  await expect(askForQuestions(model, documents, options)).rejects.toThrow('Stopped.');
});
