import { existsSync, readdirSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { type Document, TandemError } from '@tandem/contracts';
import { writeBeir, writeSpreadsheets } from '@tandem/formats';
import { type Client, pages } from '../client';
import { withSession } from '../session';

interface ExportFlags {
  release?: number;
  csv?: boolean;
}

async function writeAll(
  { api, download }: Client,
  collection: string,
  folder: string,
  flags: ExportFlags,
): Promise<string> {
  const releases = await api.releases.list.query({ collection });
  const release = releases.find(({ number, live }) => (flags.release ? number === flags.release : live));
  if (!release) throw new TandemError('NOT_FOUND', `"${collection}" has no release ${flags.release}.`);

  const documents = (): AsyncIterable<Document[]> =>
    pages((range) => api.documents.list.query({ collection, ...range }));
  const queries = (await Array.fromAsync(pages((range) => api.judgments.list.query({ collection, ...range })))).flat();
  await writeBeir(folder, documents(), queries);
  if (flags.csv) await writeSpreadsheets(folder, documents, queries);

  for (const [path, key] of Object.entries(release.spec.encoder?.files ?? {})) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), await download(key));
  }
  return release.spec.encoder ? `, with the checkpoint of release ${release.number}` : '';
}

/** The folder is at once a BEIR collection and a sentence-transformers model. It appears whole or not at all. */
export async function exportCommand(collection: string, folder: string, flags: ExportFlags): Promise<void> {
  if (existsSync(folder) && readdirSync(folder).length)
    throw new TandemError('CONFLICT', `${folder} is not empty. Export to a new folder.`);
  const parent = dirname(resolve(folder));
  await mkdir(parent, { recursive: true });
  const partial = await mkdtemp(join(parent, '.tandem-export-'));
  try {
    const extra = await withSession({ trainer: false }, (session) =>
      writeAll(session, collection, join(partial, 'export'), flags),
    );
    await rename(join(partial, 'export'), folder);
    console.log(`Exported "${collection}" to ${folder}${extra}.`);
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
}
