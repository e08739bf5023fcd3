import { paginateListObjectsV2, S3 } from '@aws-sdk/client-s3';
import { messageOf, TandemError } from '@tandem/contracts';
import type { Files } from './artifacts';

/** Objects under `s3://bucket/prefix`. The endpoint, region and credentials are found as AWS's own tools find them. */
export function s3Files(url: string): Files {
  const [Bucket, ...folders] = url.slice('s3://'.length).split('/').filter(Boolean);
  const Prefix = folders.map((folder) => `${folder}/`).join('');
  const { AWS_ENDPOINT_URL, AWS_ENDPOINT_URL_S3 } = process.env;
  // Servers other than Amazon's seldom have a host name for each bucket.
  const client = new S3({ forcePathStyle: Boolean(AWS_ENDPOINT_URL_S3 || AWS_ENDPOINT_URL) });
  const at = (name: string): { Bucket: string; Key: string } => ({ Bucket, Key: Prefix + name });
  const fail = (cause: unknown): never => {
    throw new TandemError('BAD_GATEWAY', `The artifact store failed: ${messageOf(cause)}`, { cause });
  };
  return {
    write: async (name, Body) => void (await client.putObject({ ...at(name), Body }).catch(fail)),
    read: (name) =>
      client
        .getObject(at(name))
        .then(({ Body }) => Body!.transformToByteArray())
        .catch((error: Error) => (error.name === 'NoSuchKey' ? undefined : fail(error))),
    async names() {
      const names: string[] = [];
      for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket, Prefix, Delimiter: '/' }))
        names.push(...Contents.map(({ Key }) => Key!.slice(Prefix.length)));
      return names;
    },
    writtenMs: async (name) => (await client.headObject(at(name))).LastModified!.getTime(),
    delete: async (name) => void (await client.deleteObject(at(name))),
  };
}
