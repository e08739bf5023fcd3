import {
  type Document,
  documentCharacters,
  fieldNames,
  idsOf,
  type RankingOptions,
  type ReleaseSpec,
  type Scored,
  TandemError,
} from '@tandem/contracts';
import type { CrossEncoder, Encoder, FieldMixer } from '@tandem/dense';
import type { Candidates } from '@tandem/fusion';
import { sum } from '@tandem/lists';
import { once, pause } from '@tandem/runtime';
import type { Weighting } from '@tandem/sparse';
import type { DenseIndex, DenseOptions, DocumentLookUp, LexicalIndex, LexicalOptions } from './indexes';
import type { ReleaseMethods } from './methods/release-methods';

/** How many documents each side brings by default. It never depends on the offset, so pages agree. */
export const DEFAULT_DEPTH = 100;
/**
 * How many documents are read at a time. One may have megabytes, so the first group is a usual page. Each group costs
 * OpenSearch a request, so after one with few `characters`, the next is twice as large.
 */
const DOCUMENT_GROUP = { least: 10, most: 80, characters: 500_000 };

/** A release's models and the indexes they search. */
export interface Parts {
  documents: DocumentLookUp;
  lexical: LexicalIndex;
  dense?: { encoder: Pick<Encoder, 'embedQueries'>; index: DenseIndex };
  mixers?: Record<'linear' | 'attention', FieldMixer>;
  methods: ReleaseMethods;
  reranker?: () => Promise<CrossEncoder>;
}

export interface RetrievalOptions extends RankingOptions {
  /** The queries are being scored or trained on, so judgment memory must leave them out. */
  isJudged?: boolean;
  explain?: boolean;
}

export function requireFields(spec: ReleaseSpec, names: readonly string[]): void {
  const known = fieldNames(spec);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new TandemError('BAD_REQUEST', `There is no field "${unknown}". The fields are ${known.join(', ')}.`);
}

function weightingOf(spec: ReleaseSpec, asked: RankingOptions['fieldWeights'] = {}): Weighting {
  const { k1, fields } = spec.lexical;
  if (asked === 'concat')
    return { k1, concatenate: true, fields: fields.map(({ name }) => ({ name, weight: 1, b: 0.75 })) };
  requireFields(spec, Object.keys(asked));
  return {
    k1,
    fields: fields.map((field) => (Object.hasOwn(asked, field.name) ? { ...field, weight: asked[field.name] } : field)),
  };
}

/** What the retrievers say about a batch of queries. Each part is worked out once, and only if a method asks for it. */
export class Retrieval {
  readonly fields: string[];
  readonly lexicalOptions: LexicalOptions;
  private readonly denseOptions: DenseOptions;

  constructor(
    readonly spec: ReleaseSpec,
    readonly parts: Parts,
    readonly texts: readonly string[],
    readonly options: RetrievalOptions,
  ) {
    const { aggregation = spec.aggregation, filter, typos = true } = options;
    if (aggregation !== 'concat' && !spec.encoder?.fieldVectors) {
      const message = `The aggregation ${aggregation} needs each field encoded on its own. Import with --field-vectors, or tune.`;
      throw new TandemError('PRECONDITION_FAILED', message);
    }
    if (aggregation === 'attention' && !parts.mixers)
      throw new TandemError('PRECONDITION_FAILED', 'The aggregation attention is learned by a tuning run.');
    this.fields = fieldNames(spec);
    this.lexicalOptions = { weighting: weightingOf(spec, options.fieldWeights), typos, filter };
    this.denseOptions = {
      aggregation,
      filter,
      searched: this.lexicalOptions.weighting.fields.map(({ weight }) => weight > 0),
      mixer: aggregation === 'concat' || aggregation === 'max' ? undefined : parts.mixers?.[aggregation],
    };
  }

  readonly vectors = once(() => this.parts.dense!.encoder.embedQueries(this.texts));

  readonly lexicalTop = once(() =>
    this.parts.lexical.topK(this.texts, this.options.depth ?? DEFAULT_DEPTH, this.lexicalOptions),
  );

  readonly denseTop = once(async (): Promise<Scored[][]> => {
    if (!this.parts.dense) return this.texts.map(() => []);
    const lists = await this.parts.dense.index.topK(
      await this.vectors(),
      this.options.depth ?? DEFAULT_DEPTH,
      this.denseOptions,
    );
    // Blank text still has a vector, but nothing answers it.
    return lists.map((list, i) => (this.texts[i].trim() ? list : []));
  });

  /** Each side's best documents, and both true scores for their union. Without a model, the dense side is empty. */
  readonly candidates = once(async (): Promise<Candidates[]> => {
    const [dense, lexical] = await Promise.all([this.denseTop(), this.lexicalTop()]);
    const lacking = (own: Scored[], other: Scored[]): string[] => {
      const known = new Set(idsOf(own));
      return idsOf(other).filter((id) => !known.has(id));
    };
    const [denseScores, lexicalScores] = await Promise.all([
      this.denseScores(
        [...this.texts.keys()],
        dense.map((top, i) => lacking(top, lexical[i])),
      ),
      this.parts.lexical.scores(
        this.texts,
        lexical.map((top, i) => lacking(top, dense[i])),
        this.lexicalOptions,
      ),
    ]);
    return this.texts.map((_, i) => ({
      dense: { top: dense[i], union: dense[i].concat(denseScores[i]) },
      lexical: { top: lexical[i], union: lexical[i].concat(lexicalScores[i]) },
    }));
  });

  /** One query's candidates, with both scores for some more documents. */
  async widened(position: number, ids: readonly string[]): Promise<Candidates> {
    const { dense, lexical } = (await this.candidates())[position];
    if (ids.length === 0) return { dense, lexical };
    const known = new Set(idsOf(lexical.union));
    const added = ids.filter((id) => !known.has(id));
    const [[denseScores], [lexicalScores]] = await Promise.all([
      this.denseScores([position], [added]),
      this.parts.lexical.scores([this.texts[position]], [added], this.lexicalOptions),
    ]);
    return {
      dense: { top: dense.top, union: dense.union.concat(denseScores) },
      lexical: { top: lexical.top, union: lexical.union.concat(lexicalScores) },
    };
  }

  /** Reads any number of documents in little memory, and lets other requests in between. */
  async mapDocuments<T>(
    ids: readonly string[],
    read: (document: Document | undefined, index: number) => T | Promise<T>,
  ): Promise<T[]> {
    const results: T[] = [];
    for (let size = DOCUMENT_GROUP.least; results.length < ids.length;) {
      if (results.length) await pause();
      const documents = await this.parts.documents(ids.slice(results.length, results.length + size));
      for (const document of documents) results.push(await read(document, results.length));
      if (results.length === ids.length) break;
      const characters = sum(documents.map((document) => (document ? documentCharacters(document) : 0)));
      size = characters < DOCUMENT_GROUP.characters ? Math.min(2 * size, DOCUMENT_GROUP.most) : DOCUMENT_GROUP.least;
    }
    return results;
  }

  private async denseScores(positions: number[], ids: string[][]): Promise<Scored[][]> {
    if (!this.parts.dense) return ids.map(() => []);
    const vectors = await this.vectors();
    return this.parts.dense.index.scores(
      positions.map((i) => vectors[i]),
      ids,
      this.denseOptions,
    );
  }
}
