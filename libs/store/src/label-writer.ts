import { isDeepStrictEqual } from 'node:util';
import { type ChangeCounts, idsOf, type Judgment, type Query, queryKey, TandemError } from '@tandem/contracts';
import { mapYielding, pause } from '@tandem/runtime';
import type { Transaction } from './database';
import { freeIds, groupedBy, hasMadeId, mainFirst, storedIds } from './query-ids';
import { refuseRepeats } from './repeats';

export interface LabelOptions {
  /** Keeps judgments whose document is not in the collection. They count as misses. */
  allowAbsent?: boolean;
  /** False refuses a query whose id belongs to a different stored query, whose grades it would take over. */
  allowReword?: boolean;
  /** Who made the judgments that name nobody. */
  author?: string;
}

type KeyedQuery = Query & { key: string };

const QUOTED_CHARACTERS = 100;
/** The expression of the unique index on judgments, which holds a hash in place of the document's id. */
const DOCUMENT_HASH = `sha256(decode(replace("documentId", chr(92), chr(92) || chr(92)), 'escape'))`;

/** A query that is sent again without a split, language or tags keeps those it has. */
function updated(stored: KeyedQuery | undefined, { id, text, key, split, language, tags }: KeyedQuery): KeyedQuery {
  return {
    id,
    text,
    key,
    split: split ?? stored?.split,
    language: language ?? stored?.language,
    tags: tags ?? stored?.tags ?? [],
  };
}

function rewordRefusal(stored: Query, given: Query): TandemError {
  const [was, is] = [stored, given].map(({ text }) => text.slice(0, QUOTED_CHARACTERS).toWellFormed());
  return new TandemError(
    'CONFLICT',
    `The query id "${given.id}" belongs to "${was}", but the import gives it to "${is}". Nothing was changed. ` +
      'Give new queries ids of their own, or none. To reword the stored query and keep its grades, use --allow-reword (allowReword in the API).',
  );
}

/** Stores the queries and judgments of one transaction, which holds the collection's lock, and counts what changes. */
export class LabelWriter {
  readonly counts: Record<'queries' | 'judgments', ChangeCounts> = {
    queries: { added: 0, changed: 0, unchanged: 0 },
    judgments: { added: 0, changed: 0, unchanged: 0 },
  };
  /** The stored id of each query that was given under a made id. */
  private readonly aliases = new Map<string, string>();
  /** The keys of the queries that this writer added. Their twins come from the same source, and so are meant. */
  private readonly addedKeys = new Set<string>();

  constructor(
    private readonly tx: Transaction,
    private readonly collectionId: number,
    private readonly options: LabelOptions,
  ) {}

  async putQueries(queries: Query[]): Promise<void> {
    const { tx, collectionId } = this;
    refuseRepeats('query', idsOf(queries));
    const keys = await mapYielding(queries, ({ text }) => queryKey(text));
    const stored = await this.storedQueries(idsOf(queries), keys);
    const placed = await this.placed(
      queries.map((query, i) => ({ ...query, key: keys[i] })),
      stored,
    );
    const rows = new Map<string, KeyedQuery>();
    for (const query of placed) rows.set(query.id, updated(rows.get(query.id) ?? stored.get(query.id), query));
    const differing = [...rows.values()].filter((row) => {
      const before = stored.get(row.id);
      const change = !before ? 'added' : isDeepStrictEqual(before, row) ? 'unchanged' : 'changed';
      this.counts.queries[change]++;
      return change !== 'unchanged';
    });
    await tx.$executeRaw`
      INSERT INTO "Query" ("collectionId", id, text, key, split, language, tags)
      SELECT ${collectionId}, * FROM json_to_recordset(${JSON.stringify(differing)}::json)
        AS given (id text, text text, key text, split text, language text, tags text[])
      ON CONFLICT ("collectionId", id) DO UPDATE
        SET text = excluded.text, key = excluded.key, split = excluded.split, language = excluded.language, tags = excluded.tags`;
  }

  /** A judgment that is sent again with its grade keeps its author and reason, unless it brings others. */
  async putJudgments(given: Judgment[]): Promise<void> {
    const judgments = await this.checked(given);
    const json = JSON.stringify(judgments, ['queryId', 'documentId', 'grade', 'author', 'reason']);
    const [{ added, changed }] = await this.tx.$queryRawUnsafe<{ added: number; changed: number }[]>(
      `WITH written AS (
        INSERT INTO "Judgment" AS j ("collectionId", "queryId", "documentId", grade, author, reason)
        SELECT $1, "queryId", "documentId", grade, coalesce(author, $3::text), reason FROM json_to_recordset($2::json)
          AS given ("queryId" text, "documentId" text, grade int, author text, reason text)
        ON CONFLICT ("collectionId", "queryId", ${DOCUMENT_HASH}) DO UPDATE SET grade = excluded.grade,
          author = CASE WHEN j.grade = excluded.grade THEN coalesce(nullif(excluded.author, $3), j.author) ELSE excluded.author END,
          reason = CASE WHEN j.grade = excluded.grade THEN coalesce(excluded.reason, j.reason) ELSE excluded.reason END
        WHERE j.grade <> excluded.grade OR excluded.reason <> coalesce(j.reason, '') OR nullif(excluded.author, $3) <> coalesce(j.author, '')
        RETURNING xmax = 0 AS "isNew")
      SELECT count(*) FILTER (WHERE "isNew")::int AS added, count(*) FILTER (WHERE NOT "isNew")::int AS changed FROM written`,
      this.collectionId,
      json,
      this.options.author ?? null,
    );
    const counts = this.counts.judgments;
    counts.added += added;
    counts.changed += changed;
    counts.unchanged += judgments.length - added - changed;
  }

  /** The stored queries that have one of the ids or keys, by id. */
  private async storedQueries(ids: string[], keys: string[]): Promise<Map<string, KeyedQuery>> {
    const rows = await this.tx.$queryRaw<{ json: string }[]>`
      SELECT json_strip_nulls(to_json(q))::text AS json FROM "Query" q
      WHERE "collectionId" = ${this.collectionId} AND (id = ANY(${ids}::text[]) OR key = ANY(${keys}::text[]))`;
    const queries = rows.map(({ json }) => updated(undefined, JSON.parse(json) as KeyedQuery));
    return new Map(queries.map((query) => [query.id, query]));
  }

  /** The queries under the ids that they are to be stored by. A stored query that takes a given id is renamed, in `stored` too. */
  private async placed(queries: KeyedQuery[], stored: Map<string, KeyedQuery>): Promise<KeyedQuery[]> {
    const twins = groupedBy(stored.values(), ({ key }) => key);
    const givenIds = new Set(idsOf(queries));
    const placed: KeyedQuery[] = [];
    for (const query of queries) {
      await pause();
      const { id, key } = query;
      const [own, isMade] = [stored.get(id), hasMadeId(query, key)];
      const [twin] = this.addedKeys.has(key) ? [] : mainFirst(twins.get(key) ?? []);
      let place: Partial<Query> = {};
      if (own?.key === key) {
        if (isMade) place = { text: own.text };
      } else if (isMade && twin) place = { id: twin.id, text: twin.text };
      else if (isMade && own) place = { id: (await freeIds(this.tx, this.collectionId, [query.text])).get(query.text) };
      else if (own && this.options.allowReword === false) throw rewordRefusal(own, query);
      else if (!own && twin && hasMadeId(twin, key) && !givenIds.has(twin.id)) {
        await this.rename(twin.id, id, stored, placed);
        twins.set(key, [{ ...twin, id }]);
      } else if (!own && !twin) this.addedKeys.add(key);
      if (place.id) this.aliases.set(id, place.id);
      placed.push({ ...query, ...place });
    }
    return placed;
  }

  /** The grades follow, through their foreign key. */
  private async rename(from: string, to: string, stored: Map<string, KeyedQuery>, placed: KeyedQuery[]): Promise<void> {
    await this.tx
      .$executeRaw`UPDATE "Query" SET id = ${to} WHERE "collectionId" = ${this.collectionId} AND id = ${from}`;
    stored.set(to, stored.get(from)!).delete(from);
    for (const query of placed) if (query.id === from) query.id = to;
    for (const [alias, id] of this.aliases) if (id === from) this.aliases.set(alias, to);
    this.aliases.set(from, to);
  }

  /** The judgments under their queries' stored ids, once their queries and documents are known to exist. */
  private async checked(judgments: Judgment[]): Promise<Judgment[]> {
    const { tx, collectionId } = this;
    const meant = judgments.map(({ queryId }) => this.aliases.get(queryId) ?? queryId);
    const queryIds = await storedIds(tx, collectionId, meant);
    const where = { collectionId, id: { in: judgments.map(({ documentId }) => documentId) }, body: { not: null } };
    const documentIds = new Set(idsOf(await tx.document.findMany({ where, select: { id: true } })));
    const placed = judgments.map((judgment, i) => {
      const { queryId, documentId, source } = judgment;
      const refuse = (problem: string): TandemError =>
        new TandemError('BAD_REQUEST', `${source ? `${source}: ` : ''}${problem}`);
      if (!queryIds.has(meant[i]))
        throw refuse(`a judgment names the query "${queryId}", which is not in the collection.`);
      if (!this.options.allowAbsent && !documentIds.has(documentId)) {
        throw refuse(
          `query "${queryId}" is judged on the document "${documentId}", which is not in the collection. ` +
            'Add the document, or keep such judgments with --allow-absent (allowAbsent in the API).',
        );
      }
      return { ...judgment, queryId: queryIds.get(meant[i])! };
    });
    refuseRepeats(
      'judgment',
      placed.map(({ queryId, documentId }) => `${queryId}" for "${documentId}`),
    );
    return placed;
  }
}
