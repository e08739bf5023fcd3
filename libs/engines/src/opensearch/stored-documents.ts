import type { Client } from '@opensearch-project/opensearch';
import type { Change, Document, LexicalSpec } from '@tandem/contracts';
import { documentIn, fieldNames, fieldText, withFields } from '@tandem/contracts';
import { forEachToken, InvertedIndex, Language, type Totals } from '@tandem/sparse';
import { type Json, keyOf, RemoteIndex } from './cluster';
import { valueTokens } from './values';

/** A deleted document stays without a body until it is purged, so that a process that is behind cannot bring it back. */
export type StoredChange = Change & { language?: string };

export const LIVE = { exists: { field: 'language' } };
/** OpenSearch would cut a longer token in two. */
const MAX_TERM_CHARACTERS = 250;
const MAX_LANGUAGES = 10_000;

export function termToken(key: string): string {
  return key.length > MAX_TERM_CHARACTERS ? keyOf(key) : key;
}

function definition(fields: number): { settings: Json; mappings: Json } {
  const byField = Array.from({ length: fields }, (_, f) => [
    [`text${f}`, { type: 'text', analyzer: 'lines', index_options: 'freqs' }],
    [`length${f}`, { type: 'integer', index: false }],
  ]);
  const keyword = { type: 'keyword' };
  return {
    settings: {
      analysis: {
        tokenizer: { lines: { type: 'char_group', tokenize_on_chars: ['\\n'] } },
        analyzer: { lines: { tokenizer: 'lines' } },
      },
    },
    mappings: {
      _source: { includes: ['id', 'seq', 'body', 'textKeys', 'language'] },
      properties: {
        id: keyword,
        language: keyword,
        values: keyword,
        terms: { ...keyword, doc_values: false },
        ...(Object.fromEntries(byField.flat()) as Json),
      },
    },
  };
}

/** A collection's documents in OpenSearch. Tandem analyses the text, so every language works as it does in memory. */
export class StoredDocuments {
  readonly fields: string[];
  readonly index: RemoteIndex<{ seq: number }>;

  constructor(
    client: Client,
    name: string,
    private readonly lexical: LexicalSpec,
  ) {
    this.fields = fieldNames({ lexical });
    this.index = new RemoteIndex(client, name, definition(this.fields.length));
  }

  /** A stored body, with this index's fields. */
  documentIn(body: string): Document {
    return withFields(documentIn(body), this.fields);
  }

  async put(changes: readonly Change[]): Promise<void> {
    const analysed = await InvertedIndex.open(this.fields, this.lexical.language);
    await this.index.put(
      changes.map((change) => ({
        key: keyOf(change.id),
        version: change.seq,
        source: { ...change, ...(change.body && this.sourceOf(this.documentIn(change.body), analysed)) },
      })),
    );
  }

  /** Leaves out the ids that were never stored. */
  async get(ids: readonly string[]): Promise<StoredChange[]> {
    return (await this.index.get<StoredChange>(ids.map(keyOf))).filter((change) => change !== undefined);
  }

  async totals(): Promise<Map<Language, Totals>> {
    const aggs = Object.fromEntries(this.fields.map((_, f) => [f, { sum: { field: `length${f}` } }]));
    const [{ aggregations }] = await this.index.search<{
      languages: { buckets: ({ key: string; doc_count: number } & Record<number, { value: number }>)[] };
    }>([{ size: 0, aggs: { languages: { terms: { field: 'language', size: MAX_LANGUAGES }, aggs } } }]);
    return new Map(
      aggregations.languages.buckets.map((bucket) => [
        Language.of(bucket.key),
        { documents: bucket.doc_count, lengths: this.fields.map((_, f) => bucket[f].value) },
      ]),
    );
  }

  private sourceOf(document: Document, analysed: InvertedIndex): Json {
    analysed.set(document);
    const ordinal = analysed.ordinals.get(document.id)!;
    const language = analysed.languageAt(ordinal);
    const source: Json = { language: language.code, values: valueTokens(document) };
    const terms = analysed.lengthsAt(ordinal).flatMap((length, f) => {
      const [text, tokens] = [fieldText(document, this.fields[f]), [] as string[]];
      forEachToken(text, (kind, start, end) => tokens.push(termToken(language.term(kind, text.slice(start, end)).key)));
      Object.assign(source, { [`text${f}`]: tokens.join('\n'), [`length${f}`]: length });
      return tokens;
    });
    return { ...source, terms: [...new Set(terms)] };
  }
}
