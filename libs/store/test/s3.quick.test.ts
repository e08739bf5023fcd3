import { buffer } from 'node:stream/consumers';
import { fileWith, mockServer } from '@tandem/testing';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { s3Files } from '../src/s3-files';

const BYTES = Buffer.from('some vectors');

afterEach(() => void vi.unstubAllEnvs());

async function storeThat(answer, timeoutMs?) {
  const requests = [];
  const server = await mockServer(async (request, response) => {
    requests.push({ headers: request.headers, body: await buffer(request) });
    answer(response, requests.length);
  });
  onTestFinished(server.close);
  vi.stubEnv('AWS_ENDPOINT_URL_S3', server.url).stubEnv('AWS_REGION', 'us-east-1').stubEnv('AWS_PROFILE', undefined);
  vi.stubEnv('AWS_ACCESS_KEY_ID', 'id')
    .stubEnv('AWS_SECRET_ACCESS_KEY', 'key')
    .stubEnv('AWS_EC2_METADATA_DISABLED', 'true');
  return { requests, files: await s3Files('s3://bucket/prefix', timeoutMs) };
}

test('every operation gives up on a silent store, and says what to check', async () => {
  const { files } = await storeThat(() => {}, 100);
  const calls = [
    files.read('a'),
    files.stream('a'),
    files.write('a', BYTES),
    files.writeFrom('a', fileWith('a', BYTES)),
  ];
  const failure = {
    code: 'BAD_GATEWAY',
    message: expect.stringMatching(/did not answer in time. Check AWS_ENDPOINT_URL/),
  };
  await Promise.all(
    [...calls, files.names(), files.writtenMs('a'), files.delete('a')].map((call) =>
      expect(call).rejects.toMatchObject(failure),
    ),
  );
});

test.each(['write', 'writeFrom'])('%s is tried again, as plain bytes without checksum headers', async (method) => {
  const { files, requests } = await storeThat((response, at) => response.writeHead(at === 1 ? 503 : 200).end());
  await files[method]('a', method === 'write' ? BYTES : fileWith('a', BYTES));
  expect(requests.map(({ body }) => body)).toEqual([BYTES, BYTES]);
  expect(Object.keys(requests[1].headers).filter((name) => /checksum|trailer|encoding/.test(name))).toEqual([]);
});

test('a body that is cut is read again', async () => {
  const { files } = await storeThat((response, at) => {
    response.writeHead(200, { 'content-length': BYTES.length });
    if (at > 1) response.end(BYTES);
    else response.write('some', () => setTimeout(() => response.destroy(), 50));
  });
  expect(Buffer.from(await files.read('a'))).toEqual(BYTES);
});

test.each([
  [403, 'AccessDenied', 'Check AWS_ACCESS_KEY_ID'],
  [404, 'NoSuchBucket', 'Create the bucket'],
])('%i %s is not tried again, and says what to do', async (status, code, advice) => {
  const { files, requests } = await storeThat((response) =>
    response.writeHead(status).end(`<Error><Code>${code}</Code></Error>`),
  );
  await expect(files.read('a')).rejects.toThrow(advice);
  expect(requests).toHaveLength(1);
});
