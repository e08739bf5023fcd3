import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { type GetObjectCommandOutput, paginateListObjectsV2, S3 } from '@aws-sdk/client-s3';
import { UndiciHttpHandler } from '@smithy/undici-http-handler';
import { messageOf, TandemError } from '@tandem/contracts';
import { type HttpError, isTimeout, openAgent } from '@tandem/http';
import pRetry from 'p-retry';
import type { Files } from './artifacts';

const TIMEOUT_MS = 10_000;
/** A store is silent while it receives, so an upload also gets the time that it takes at 100 kB a second. */
const SLOWEST_BYTES_PER_MS = 100;

const RETRIES = { retries: 2, minTimeout: 200 };

type S3Error = HttpError & { $metadata?: { httpStatusCode?: number } };

function mayPass({ $metadata }: S3Error): boolean {
  const status = $metadata?.httpStatusCode;
  return !status || status === 429 || status >= 500;
}

function adviceOn(error: S3Error): string {
  const status = error.$metadata?.httpStatusCode ?? 0;
  if (error.name === 'CredentialsProviderError' || status === 401 || status === 403)
    return 'Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and that they may read, write, list and delete there.';
  if (error.name === 'NoSuchBucket') return 'Create the bucket, or correct TANDEM_ARTIFACTS.';
  if (status && mayPass(error)) return 'Try again later.';
  return 'Check AWS_ENDPOINT_URL and AWS_REGION, and that the store is running.';
}

/** Objects under `s3://bucket/prefix`. The endpoint, region and credentials are found as AWS's own tools find them. */
export async function s3Files(url: string, timeoutMs = TIMEOUT_MS): Promise<Files> {
  const [Bucket, ...folders] = url.slice('s3://'.length).split('/').filter(Boolean);
  const Prefix = folders.map((folder) => `${folder}/`).join('');
  const { AWS_ENDPOINT_URL, AWS_ENDPOINT_URL_S3 } = process.env;
  const client = new S3({
    // Servers other than Amazon's seldom have a host name for each bucket, and some refuse the SDK's checksums.
    // An artifact's name is its checksum, and every read checks that.
    forcePathStyle: Boolean(AWS_ENDPOINT_URL_S3 || AWS_ENDPOINT_URL),
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
    // The handler takes any undici from 7 on, but is typed with its own copy of 7.
    requestHandler: new UndiciHttpHandler({
      dispatcher: (await openAgent({ timeoutMs, carriesUserText: true })) as never,
    }),
  });
  const at = (name: string): { Bucket: string; Key: string } => ({ Bucket, Key: Prefix + name });
  const fail = (cause: HttpError): never => {
    const problem = isTimeout(cause) ? 'it did not answer in time' : messageOf(cause).replace(/\.$/, '');
    throw new TandemError('BAD_GATEWAY', `The artifact store ${url} failed: ${problem}. ${adviceOn(cause)}`, { cause });
  };
  const get = async (name: string): Promise<Required<GetObjectCommandOutput>['Body']> =>
    (await client.getObject(at(name))).Body!;
  const failUnlessMissing = (error: Error): undefined => (error.name === 'NoSuchKey' ? undefined : fail(error));
  const put = (name: string, Body: Uint8Array | Readable, ContentLength: number): Promise<unknown> =>
    client.putObject(
      { ...at(name), Body, ContentLength },
      { requestTimeout: timeoutMs + Math.ceil(ContentLength / SLOWEST_BYTES_PER_MS) },
    );
  const list = async (): Promise<string[]> => {
    const names: string[] = [];
    for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket, Prefix, Delimiter: '/' }))
      names.push(...Contents.map(({ Key }) => Key!.slice(Prefix.length)));
    return names;
  };
  return {
    write: async (name, bytes) => void (await put(name, bytes, bytes.length).catch(fail)),
    // The SDK cannot send a stream twice.
    async writeFrom(name, path) {
      const { size } = await stat(path);
      await pRetry(() => put(name, createReadStream(path), size), {
        ...RETRIES,
        shouldRetry: ({ error }) => mayPass(error),
      }).catch(fail);
    },
    // The SDK retries a request until its answer begins, and marks those errors. A body cut later is left to its caller.
    read: (name) =>
      pRetry(async () => (await get(name)).transformToByteArray(), {
        ...RETRIES,
        shouldRetry: ({ error }) => 'code' in error && !('$metadata' in error),
      }).catch(failUnlessMissing),
    stream: (name) => get(name).then((body) => body as Readable, failUnlessMissing),
    names: () => list().catch(fail),
    writtenMs: async (name) => (await client.headObject(at(name)).catch(fail)).LastModified!.getTime(),
    delete: async (name) => void (await client.deleteObject(at(name)).catch(fail)),
  };
}
