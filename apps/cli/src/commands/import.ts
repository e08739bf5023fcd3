import {
  type CollectionSettings,
  type ImportChanges,
  importReportLines,
  type Query,
  type Split,
  TandemError,
} from '@tandem/contracts';
import { type Destination, type ImportPlan, ImportReader, planImport } from '@tandem/formats';
import { started } from '@tandem/runtime';

import { pages } from '../client';
import { note, printable, printJson } from '../output';
import { type Session, withSession } from '../session';
import { followEmbedding } from './embedding';
import { downloadModel, modelSetting } from './model';

export interface ImportFlags extends Omit<CollectionSettings, 'model'> {
  model?: string;
  id?: string;
  documents?: string[];
  queries?: string[];
  qrels?: string[];
  split?: Split;
  allowAbsent?: boolean;
  allowErase?: boolean;
  allowReword?: boolean;
  json?: boolean;
}

async function existingCollection({ api }: Session, collection: string): Promise<Destination | undefined> {
  const { existing } = await api.imports.destination.query({ collection });
  if (!existing) return undefined;
  let stored: Promise<Map<string, Query>> | undefined;
  const load = async (): Promise<Map<string, Query>> => {
    const queries = new Map<string, Query>();
    for await (const page of pages((range) => api.judgments.list.query({ collection, ...range }))) {
      for (const query of page) queries.set(query.id, query);
    }
    return queries;
  };
  return {
    ...existing,
    document: async (id) => (await api.documents.getMany.query({ collection, ids: [id] }))[0],
    query: async (id) => (await (stored ??= load())).get(id),
  };
}

/** Says what was detected, and fetches the model with a progress bar. */
async function prepareNewCollection(
  session: Session,
  importId: string,
  asked: CollectionSettings,
): Promise<CollectionSettings> {
  const settings = await session.api.imports.inspect.query({ importId, settings: asked });
  const { fields, language, model } = settings;
  const chosen = (setting: keyof CollectionSettings, how: string): string =>
    asked[setting] ? '' : ` (${how}; --${setting} sets it)`;
  const spoken =
    language === 'und'
      ? 'mixed or unclear, so each document is analysed by its own'
      : new Intl.DisplayNames('en', { type: 'language' }).of(language);
  note(`Fields: ${fields.join(', ')}`);
  note(`Language: ${spoken}${chosen('language', 'detected')}`);
  note(`Model: ${typeof model === 'string' ? model : model.name}${chosen('model', 'the default for that')}`);
  await downloadModel(session, model);
  return settings;
}

export async function importPlan(
  session: Session,
  collection: string,
  plan: ImportPlan,
  flags: ImportFlags,
): Promise<void> {
  const { api } = session;
  const { fields, language, precision, maxChunks, fieldVectors, id, split, allowAbsent, allowErase, allowReword } =
    flags;
  const model = await modelSetting(session, flags.model);
  const existing = await existingCollection(session, collection);
  const reader = new ImportReader(plan, { id, fields, split, existing });
  const { importId } = await api.imports.begin.mutate();
  const abort = (): Promise<unknown> => api.imports.abort.mutate({ importId });
  const withdraw = session.onInterrupt(abort);
  let changes: ImportChanges;
  try {
    // The server takes in one batch while the next is read.
    let sending = Promise.resolve();
    for await (const batch of reader.batches()) {
      await sending;
      sending = started(api.imports.append.mutate({ importId, source: reader.source, ...batch }));
      if (process.stderr.isTTY) process.stderr.write(`Read ${reader.counts.documents} documents\r`);
    }
    await sending;
    if (process.stderr.isTTY) process.stderr.clearLine(0);
    const asked = { fields, language, model, precision, maxChunks, fieldVectors };
    const settings = existing
      ? asked
      : await prepareNewCollection(session, importId, { ...asked, fields: reader.fields });
    const allowed = { allowAbsent, allowErase, allowReword };
    changes = await api.imports.commit.mutate({
      importId,
      collection,
      settings,
      idColumn: reader.idColumn,
      ...allowed,
    });
  } catch (error) {
    await abort().catch(() => {});
    throw error;
  } finally {
    withdraw();
  }
  // The import is stored by now, so it is reported even if its embedding fails.
  try {
    await followEmbedding(session, collection);
    await api.collections.wait.query({ collection });
  } finally {
    const report = { ...changes, skipped: reader.skipped };
    if (flags.json) printJson(report);
    else for (const line of importReportLines(collection, report)) console.log(printable(line));
  }
}

export async function importCommand(collection: string, paths: string[], flags: ImportFlags): Promise<void> {
  const { documents = [], queries = [], qrels = [], fields = [], id } = flags;
  if (paths.length + documents.length + queries.length + qrels.length === 0)
    throw new TandemError('BAD_REQUEST', 'Name a file or folder to import.');
  const plan = await planImport({ paths, documents, queries, qrels, named: id ? [id, ...fields] : fields });
  await withSession({ trainer: flags.model !== 'none' }, (session) => importPlan(session, collection, plan, flags));
}
