import type { Span } from '@tandem/contracts';
import { minMax } from '@tandem/fusion';
import { maxBy, sum } from '@tandem/lists';
import type { Occurrence } from '@tandem/sparse';
import type { DenseFeatures } from './indexes';

/** A text that is no longer than this is its own passage. */
export const PASSAGE_CHARACTERS = 1000;
const OVERLAP_CHARACTERS = 150;
const WORD_REACH = 40;

/** Moves an offset back to the start of its word, and never leaves it inside a character. */
function wordStart(text: string, offset: number): number {
  if (offset <= 0 || offset >= text.length) return Math.max(0, Math.min(offset, text.length));
  const space = text.slice(Math.max(0, offset - WORD_REACH), offset).search(/\s\S*$/);
  if (space >= 0) return Math.max(0, offset - WORD_REACH) + space + 1;
  return /[\udc00-\udfff]/.test(text[offset]) ? offset - 1 : offset;
}

function windowsFrom(text: string, covered: number): Span[] {
  const windows: Span[] = [];
  for (let end = covered; end < text.length;) {
    const start = wordStart(text, end - OVERLAP_CHARACTERS);
    windows.push({ start, end: (end = wordStart(text, start + PASSAGE_CHARACTERS)) });
  }
  return windows;
}

/** The weight of the different query terms in each span. Spans and occurrences both run from the start of the text. */
function termWeights(spans: readonly Span[], found: readonly Occurrence[]): number[] {
  let first = 0;
  return spans.map(({ start, end }) => {
    while (first < found.length && found[first].end <= start) first++;
    const weights = new Map<string, number>();
    for (let i = first; i < found.length && found[i].end <= end; i++)
      weights.set(found[i].term.key, found[i].term.weight);
    return sum(weights.values());
  });
}

/**
 * The encoder's chunk that the two sides, mixed as the method mixes them, like best. Text that no chunk covers is cut
 * into windows, which only their words can recommend.
 */
export function bestPassage(
  text: string,
  chunks: DenseFeatures['chunks'],
  found: readonly Occurrence[],
  denseShare: number,
): string {
  const spans = [...chunks, ...windowsFrom(text, chunks.at(-1)?.end ?? 0)];
  const scaled = (scores: number[]): number[] =>
    minMax(scores.map((score) => ({ id: '', score }))).map(({ score }) => score);
  const [dense, lexical] = [scaled(chunks.map(({ cosine }) => cosine)), scaled(termWeights(spans, found))];
  // On a tie the words decide, since the reader can see them.
  const best = maxBy([...spans.keys()], (i) => denseShare * (dense[i] ?? 0) + (1 - denseShare + 1e-6) * lexical[i]);
  return text.slice(wordStart(text, spans[best].start), spans[best].end).trim();
}
