import { inGroupsOf, mean } from '@tandem/lists';
import { forEachYielding } from '@tandem/runtime';

/** The ratio takes cubic time at worst, so it reads only this much. */
const MAX_WORD_LENGTH = 40;
const MAX_QUERY_WORDS = 32;
const MAX_REMEMBERED_WORDS = 20_000;
const WORDS_PER_STEP = 64;

/** Ratcliff/Obershelp's count: the longest common run (the earliest in `a`, then in `b`), and so on to each side of it. */
function matching(
  a: readonly string[],
  b: readonly string[],
  aStart: number,
  aEnd: number,
  bStart: number,
  bEnd: number,
): number {
  let [longest, aAt, bAt] = [0, 0, 0];
  for (let i = aStart; i + longest < aEnd; i++) {
    for (let j = bStart; j + longest < bEnd; j++) {
      let length = 0;
      while (i + length < aEnd && j + length < bEnd && a[i + length] === b[j + length]) length++;
      if (length > longest) [longest, aAt, bAt] = [length, i, j];
    }
  }
  return (
    longest &&
    longest + matching(a, b, aStart, aAt, bStart, bAt) + matching(a, b, aAt + longest, aEnd, bAt + longest, bEnd)
  );
}

/** `2M/(len a + len b)`, over code points. It is what Python's difflib calls the ratio. */
export function similarity(a: readonly string[], b: readonly string[]): number {
  return (2 * matching(a, b, 0, a.length, 0, b.length)) / (a.length + b.length);
}

function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+(?:['-][\p{L}\p{M}\p{N}]+)*/gu) ?? [];
}

function lettersOf(word: string): string[] {
  return [...word.slice(0, 2 * MAX_WORD_LENGTH)].slice(0, MAX_WORD_LENGTH);
}

/** DBSF+'s score of a text: the mean, over the query's words, of the best ratio against any of the text's words. */
export function fuzzyScorer(query: string): (text: string) => Promise<number> {
  const asked = wordsOf(query).slice(0, MAX_QUERY_WORDS).map(lettersOf);
  const known = new Map<string, { letters: string[]; ratios: (number | undefined)[] }>();
  const compare = (word: string, best: number[]): void => {
    if (known.size > MAX_REMEMBERED_WORDS) known.clear();
    if (!known.has(word)) known.set(word, { letters: lettersOf(word), ratios: [] });
    const { letters: b, ratios } = known.get(word)!;
    asked.forEach((a, i) => {
      // Lengths alone bound the ratio, which spares most of the comparisons.
      if (2 * Math.min(a.length, b.length) <= best[i] * (a.length + b.length)) return;
      best[i] = Math.max(best[i], (ratios[i] ??= similarity(a, b)));
    });
  };
  return async (text) => {
    const best = asked.map(() => 0);
    await forEachYielding(inGroupsOf(WORDS_PER_STEP, wordsOf(text)), (words) =>
      words.forEach((word) => compare(word, best)),
    );
    // The remembered words are slices, which keep the whole of their text in memory.
    if (text.length > MAX_REMEMBERED_WORDS) known.clear();
    return mean(best);
  };
}
