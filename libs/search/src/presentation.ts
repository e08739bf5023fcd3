import {
  type Document,
  documentCharacters,
  embeddedText,
  type Explanation,
  fieldText,
  type Highlight,
  type Hit,
  idsOf,
  type Scored,
  type SearchOptions,
  type SearchResult,
  type SideExplanation,
  type Span,
} from '@tandem/contracts';
import type { Blend } from '@tandem/fusion';
import { softmax } from '@tandem/qdap/serving';
import { detached, pause } from '@tandem/runtime';
import type { DenseFeatures } from './indexes';
import { bestPassage, PASSAGE_CHARACTERS } from './passages';
import type { Ranking } from './ranking';
import type { Retrieval } from './retrieval';

const DEFAULT_FACET_SIZE = 20;
const EXPLAINED_AT_ONCE = 20;
/** What a hit's score and punctuation take in JSON. */
const BARE_HIT_CHARACTERS = 40;
const ESTIMATED_CHARACTERS = 32_000;
/** After a hit of this size, other requests get a turn. */
const LARGE_HIT_CHARACTERS = 50_000;

/** Joins the ranges that overlap. */
function merged(spans: readonly Span[]): Span[] {
  const result: Span[] = [];
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else result.push({ start, end });
  }
  return result;
}

/** Makes one query's result: a page of hits with their documents, passages, highlights and explanations, and the facets. */
export class Presentation {
  private readonly text: string;
  private estimated = 0;

  constructor(
    private readonly retrieval: Retrieval,
    private readonly position: number,
    private readonly ranking: Ranking,
  ) {
    this.text = retrieval.texts[position];
  }

  async result(options: SearchOptions): Promise<Omit<SearchResult, 'method'>> {
    const { offset, limit, facets, facetSize = DEFAULT_FACET_SIZE } = options;
    const { hits, alpha, logits, blend } = this.ranking;
    const { parts, lexicalOptions } = this.retrieval;
    const corrections = blend.lexical ? await parts.lexical.corrections(this.text, lexicalOptions) : [];
    const page = await this.hits(hits.slice(offset, offset + limit), options);
    const rest = {
      total: hits.length,
      alpha,
      distribution: options.explain && logits ? softmax(logits) : undefined,
      corrections: corrections.length ? corrections : undefined,
      ...(facets && (await parts.lexical.facets(this.text, facets, facetSize, lexicalOptions))),
    };
    options.onOutput?.(JSON.stringify(rest).length);
    return { hits: page, ...rest };
  }

  private async hits(page: Scored[], options: SearchOptions): Promise<Hit[]> {
    const { content = true, passagesOnly, highlight, explain, onOutput } = options;
    const ids = idsOf(page);
    let explanations: Explanation[] = [];
    const hits = await this.retrieval.mapDocuments(ids, async (document, i) => {
      if (explain && i % EXPLAINED_AT_ONCE === 0)
        explanations = await this.explanations(ids.slice(i, i + EXPLAINED_AT_ONCE));
      if (!document) return undefined;
      const hit: Hit = { id: ids[i], score: page[i].score };
      if (content) Object.assign(hit, !passagesOnly && document, { passage: await this.passage(document) });
      if (highlight) hit.highlights = await this.highlights(document);
      if (explain) hit.explanation = explanations[i % EXPLAINED_AT_ONCE];
      const characters = this.charactersOf(hit);
      onOutput?.(characters);
      if (characters > LARGE_HIT_CHARACTERS) await pause();
      return hit;
    });
    return hits.filter((hit) => hit !== undefined);
  }

  /** A hit's size as JSON. Measuring it costs as much as sending it, so a usual page of one query is only estimated. */
  private charactersOf(hit: Hit): number {
    const { id, passage, fields = {}, attributes, highlights, explanation } = hit;
    if (highlights || explanation) return JSON.stringify(hit).length;
    const bare = id.length + BARE_HIT_CHARACTERS;
    if (passage === undefined) return bare;
    const estimate = bare + passage.length + documentCharacters({ fields, attributes });
    const isUsual = this.retrieval.texts.length === 1 && (this.estimated += estimate) <= ESTIMATED_CHARACTERS;
    return isUsual ? estimate : JSON.stringify(hit).length;
  }

  private async passage(document: Document): Promise<string> {
    const { fields, parts, lexicalOptions } = this.retrieval;
    const text = embeddedText(document, fields);
    if (text.length <= PASSAGE_CHARACTERS) return text;
    const { dense, lexical, fuzzy } = this.ranking.blend;
    const [features] = await this.denseFeatures([document.id]);
    const [found] = await parts.lexical.occurrences(this.text, [{ id: document.id, text }], lexicalOptions);
    const total = (dense?.weight ?? 0) + ((lexical ?? fuzzy)?.weight ?? 0);
    const denseShare = dense ? (total ? dense.weight / total : 0.5) : 0;
    return detached(bestPassage(text, features?.chunks ?? [], found, denseShare));
  }

  private async highlights(document: Document): Promise<Highlight[]> {
    const { fields, parts, lexicalOptions } = this.retrieval;
    const texts = fields.map((field) => ({ id: document.id, text: fieldText(document, field) }));
    const found = await parts.lexical.occurrences(this.text, texts, lexicalOptions);
    return fields.flatMap((field, f) => merged(found[f]).map((span) => ({ field, ...span })));
  }

  private async explanations(ids: string[]): Promise<Explanation[]> {
    const { fields, parts, lexicalOptions } = this.retrieval;
    const terms = await parts.lexical.explain(this.text, ids, lexicalOptions);
    const features = await this.denseFeatures(ids);
    return ids.map((id, i) => {
      const [lexical, dense, fuzzy, ranker] = (['lexical', 'dense', 'fuzzy', 'ranker'] as const).map((side) =>
        this.side(side, id),
      );
      const cosines = fields
        .map((field, f) => [field, features[i]?.fields[f]] as const)
        .filter(([, cosine]) => Number.isFinite(cosine));
      const before = this.ranking.reranked?.findIndex((hit) => hit.id === id) ?? -1;
      return {
        lexical: lexical && { ...lexical, terms: terms[i] },
        dense: dense && { ...dense, fields: Object.fromEntries(cosines) },
        fuzzy,
        ranker: ranker && { ...ranker, features: this.ranking.effects!(id) },
        rerank: before < 0 ? undefined : { score: this.ranking.reranked![before].score, rankBefore: before + 1 },
      };
    });
  }

  private side(name: keyof Blend, id: string): SideExplanation | undefined {
    const [part, raw] = [this.ranking.blend[name], this.ranking.raw[name]];
    if (!part || !raw) return undefined;
    const isHit = (hit: Scored): boolean => hit.id === id;
    const normalised = part.list.find(isHit)?.score ?? 0;
    return {
      score: raw.union.find(isHit)?.score ?? null,
      rank: raw.top.findIndex(isHit) + 1 || null,
      normalised,
      weight: part.weight,
    };
  }

  /** Nothing, if the method did not encode the query. */
  private async denseFeatures(ids: string[]): Promise<DenseFeatures[]> {
    if (!this.ranking.blend.dense) return [];
    return this.retrieval.parts.dense!.index.features((await this.retrieval.vectors())[this.position], ids);
  }
}
