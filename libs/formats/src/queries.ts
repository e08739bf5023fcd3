import { idForQuery, languageSchema, type Query, queryKey, querySchema, type Split } from '@tandem/contracts';
import { COLUMNS, isKnownColumn, NOTE_COLUMNS } from './columns';
import { isJsonOrParquet, rowsOf } from './rows';
import { checked, filledColumns, findColumn, idIn, listed, noteIn, type Row, rowOf, textIn } from './rows/row';
import { badInput, extensionOf, linesOf, startOf } from './text';

/** The split that a word such as `validation`, or a file name such as `qrels.dev.txt`, stands for. */
export function splitNamed(name: string): Split | undefined {
  const word = /(?<![a-z])(train(?:ing)?|dev|val|valid|validation|test)(?![a-z])/.exec(name.toLowerCase())?.[1];
  return word === undefined ? undefined : word === 'test' ? 'test' : word.startsWith('train') ? 'train' : 'dev';
}

export function splitIn(row: Row): Split | undefined {
  const name = textIn(row, 'split').trim();
  const split = splitNamed(name);
  if (name && !split) throw badInput(row.place, `the split "${name}" is not train, dev or test.`);
  return split;
}

/** A language that is no code, such as "English", still parts the report, as a tag. */
function labelsIn(row: Row): Pick<Query, 'language' | 'tags'> {
  const language = noteIn(row, COLUMNS.language)?.normalize('NFKC').replace(/\.$/, '');
  const isCode = languageSchema.safeParse(language).success;
  const listedTags = noteIn(row, NOTE_COLUMNS.tags)?.split(/[,;|]/) ?? [];
  const tags = [...listedTags, ...(language && !isCode ? [language] : [])].map((tag) => tag.trim()).filter(Boolean);
  return { ...(isCode && { language }), ...(tags.length && { tags }) };
}

/** TREC topics, whose tags need not be closed. The query is the title. */
async function* topicRows(path: string): AsyncGenerator<Row> {
  let topic: { text: string; place: string } | undefined;
  for await (const line of linesOf(path)) {
    for (const text of line.text.split(/(?=<top>)/i)) {
      if (/<top>/i.test(text) && topic) throw badInput(topic.place, 'the topic has no </top>.');
      if (/<top>/i.test(text)) topic = { text: '', place: line.place };
      if (!topic) continue;
      topic.text += `${text}\n`;
      if (!/<\/top>/i.test(text)) continue;
      const id = /<num>\s*(?:Number:)?([^<]*)/i.exec(topic.text)?.[1];
      const title = /<title>\s*(?:Topic:)?([^<]*)/i.exec(topic.text)?.[1];
      if (!id || !title) throw badInput(topic.place, 'a topic needs a <num> and a <title>.');
      yield rowOf(Object.entries({ id, text: title.replace(/\s+/g, ' ') }), topic.place);
      topic = undefined;
    }
  }
  if (topic) throw badInput(topic.place, 'the topic has no </top>.');
}

async function* numberedLines(path: string): AsyncGenerator<Row> {
  for await (const { text, place } of linesOf(path)) yield rowOf([['text', text]], place);
}

export async function isTopicsFile(path: string): Promise<boolean> {
  return extensionOf(path) !== 'parquet' && /^\s*<top>/im.test(await startOf(path));
}

async function queryRows(path: string): Promise<AsyncIterable<Row>> {
  if (await isTopicsFile(path)) return topicRows(path);
  const isTable =
    ['csv', 'tsv'].includes(extensionOf(path)) || (await isJsonOrParquet(path)) || (await startOf(path)).includes('\t');
  return isTable
    ? rowsOf(path, { isKnownColumn, headerless: (width) => (width === 2 ? ['id', 'text'] : undefined) })
    : numberedLines(path);
}

type PlacedQuery = Query & { place: string };

/** Queries by id. One may come again in another spelling, but two different ones with one id are refused. */
export class QuerySet {
  private readonly byId = new Map<string, PlacedQuery>();

  get(id: string): PlacedQuery | undefined {
    return this.byId.get(id);
  }

  all(): PlacedQuery[] {
    return [...this.byId.values()];
  }

  /** Says whether the query is new. */
  add(query: PlacedQuery): boolean {
    const { id, text, split, language, tags, place } = query;
    const earlier = this.byId.get(id);
    if (!earlier) {
      this.byId.set(id, query);
      return true;
    }
    if (earlier.text !== text && queryKey(earlier.text) !== queryKey(text))
      throw badInput(place, `the query "${id}" has other text at ${earlier.place}.`);
    this.assignSplit(id, split, place);
    earlier.language ??= language;
    if (tags) earlier.tags = [...new Set([...(earlier.tags ?? []), ...tags])];
    return false;
  }

  /** A second split for a query is refused, unless it `overrules` the first. */
  assignSplit(id: string, split: Split | undefined, place: string, overrules = false): void {
    const query = this.byId.get(id)!;
    if (!split || split === query.split) return;
    if (query.split && !overrules)
      throw badInput(
        place,
        `the query "${id}" is in both the ${query.split} and the ${split} split. A query belongs to one.`,
      );
    query.split = split;
  }

  /** Folds each of these queries into another that is the same, if there is one. Returns the ids that they went to. */
  joinToTwins(ids: ReadonlySet<string>): Map<string, string> {
    const joined = new Map<string, string>();
    if (ids.size === 0) return joined;
    for (const id of [...this.byId.keys()].filter((id) => !ids.has(id)).sort()) {
      const twin = this.byId.get(idForQuery(this.byId.get(id)!.text));
      if (!twin || !ids.has(twin.id)) continue;
      this.byId.delete(twin.id);
      this.add({ ...twin, id });
      joined.set(twin.id, id);
    }
    return joined;
  }
}

/** Reads a table, TREC topics, or one query a line. Rows without ids are numbered from 1. */
export async function readQueryFile(
  path: string,
): Promise<{ rows: PlacedQuery[]; isNumbered: boolean; unread: string[] }> {
  const [rows, filled] = [[] as PlacedQuery[], new Set<string>()];
  let columns: { id?: string; text?: string } | undefined;
  for await (const row of await queryRows(path)) {
    const { cells, place } = row;
    columns ??= { id: findColumn(cells.keys(), COLUMNS.queryId), text: findColumn(cells.keys(), COLUMNS.queryText) };
    if (!columns.text || !cells.has(columns.text))
      throw badInput(place, `none of the columns ${listed(cells.keys())} is the query. Name it "query" or "text".`);
    const id = columns.id ? idIn(row, columns.id) : String(rows.length + 1);
    const query = { id, text: textIn(row, columns.text).trim(), split: splitIn(row), ...labelsIn(row) };
    rows.push({ ...checked(querySchema, query, place), place });
    for (const column of filledColumns(row)) filled.add(column);
  }
  if (!columns) throw badInput(path, 'the file holds no queries.');
  const read = [
    columns.id,
    columns.text,
    'split',
    findColumn(filled, COLUMNS.language),
    findColumn(filled, NOTE_COLUMNS.tags),
  ];
  return { rows, isNumbered: !columns.id, unread: [...filled].filter((column) => !read.includes(column)) };
}

/** A file's queries, each id once. */
export async function readQueries(path: string): Promise<PlacedQuery[]> {
  const queries = new QuerySet();
  for (const row of (await readQueryFile(path)).rows) queries.add(row);
  return queries.all();
}
