import { idsOf, type RankingOptions, type ReleaseSpec, type Scored, TandemError } from '@tandem/contracts';
import type { CrossEncoder, Encoder, FieldMixer } from '@tandem/dense';
import type { Candidates } from '@tandem/fusion';
import type { AlphaPredictor } from '@tandem/qdap';
import type { Weighting } from '@tandem/sparse';
import type { DenseIndex, DenseOptions, DocumentLookUp, LexicalIndex, LexicalOptions } from './indexes';

/** How many documents each side brings by default. It never depends on the offset, so pages agree. */
export const DEFAULT_DEPTH = 100;

/** A release's models and the indexes they search. */
export interface Parts {
  documents: DocumentLookUp;
  lexical: LexicalIndex;
  dense?: { encoder: Encoder; index: DenseIndex };
  mixers?: Record<'linear' | 'attention', FieldMixer>;
  qdapS?: AlphaPredictor;
  qdapL?: { encoder: Encoder; predictor: AlphaPredictor };
  reranker?: () => Promise<CrossEncoder>;
}

function once<T>(work: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => (result ??= work());
}

export function requireFields({ lexical }: ReleaseSpec, names: readonly string[]): void {
  const known = lexical.fields.map(({ name }) => name);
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
    readonly options: RankingOptions,
  ) {
    const { aggregation = spec.aggregation, filter, typos = true } = options;
    if (aggregation !== 'concat' && !spec.encoder?.fieldVectors) {
      const message = `The aggregation ${aggregation} needs each field encoded on its own. Import with --field-vectors, or tune.`;
      throw new TandemError('PRECONDITION_FAILED', message);
    }
    if (aggregation === 'attention' && !parts.mixers)
      throw new TandemError('PRECONDITION_FAILED', 'The aggregation attention is learned by a tuning run.');
    this.fields = spec.lexical.fields.map(({ name }) => name);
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
    const lists = await this.parts.dense!.index.topK(
      await this.vectors(),
      this.options.depth ?? DEFAULT_DEPTH,
      this.denseOptions,
    );
    // Blank text still has a vector, but nothing answers it.
    return lists.map((list, i) => (this.texts[i].trim() ? list : []));
  });

  readonly candidates = once(() => this.candidatesWith([]));

  /** Each side's best documents, and both true scores for their union and for any ids in `extra`. */
  async candidatesWith(extra: readonly (readonly string[])[]): Promise<Candidates[]> {
    const [denseTop, lexicalTop] = await Promise.all([this.denseTop(), this.lexicalTop()]);
    const unions = this.texts.map((_, i) => [
      ...new Set([...idsOf(denseTop[i]), ...idsOf(lexicalTop[i]), ...(extra[i] ?? [])]),
    ]);
    const [dense, lexical] = await Promise.all([
      this.denseScores(unions),
      this.parts.lexical.scores(this.texts, unions, this.lexicalOptions),
    ]);
    return unions.map((_, i) => ({
      dense: { top: denseTop[i], union: dense[i] },
      lexical: { top: lexicalTop[i], union: lexical[i] },
    }));
  }

  private async denseScores(ids: string[][]): Promise<Scored[][]> {
    return this.parts.dense!.index.scores(await this.vectors(), ids, this.denseOptions);
  }
}
