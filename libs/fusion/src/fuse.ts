import { byRank, type FuseRequest, idsOf, type Scored, TandemError } from '@tandem/contracts';
import { distribution, fixedRange, minMax, type Normaliser, reciprocalRank, theoreticalMinMax } from './normalisers';
import { ScoreTable } from './score-table';

type List = FuseRequest['lists'][number];

function normaliserFor(method: FuseRequest['method'], { range, min }: List, place: string): Normaliser {
  if (method === 'rrf') return reciprocalRank;
  if (method === 'dbsf') return distribution;
  if (method === 'min-max') return minMax;
  if (method === 'theoretical' && min !== undefined) return theoreticalMinMax(min);
  if (method === 'dbsf-fixed' && range) return fixedRange(range);
  throw new TandemError(
    'BAD_REQUEST',
    `${place}: ${method} needs the list's ${method === 'theoretical' ? 'min' : 'range'}.`,
  );
}

/** Merges any scored lists by the weighted sum of their normalised scores. A list that lacks a document adds 0. */
export function fuse({ lists, method, limit }: FuseRequest): Scored[] {
  const normalised = lists.map((list, i) => {
    if (new Set(idsOf(list.hits)).size < list.hits.length)
      throw new TandemError('BAD_REQUEST', `lists[${i}]: an id is there twice.`);
    const sign = list.lowerIsBetter ? -1 : 1;
    const hits = list.hits.map(({ id, score }) => ({ id, score: sign * score })).sort(byRank);
    const range = list.range && (list.lowerIsBetter ? [-list.range[1], -list.range[0]] : list.range);
    return normaliserFor(
      method,
      { ...list, range: range as List['range'], min: list.min && sign * list.min },
      `lists[${i}]`,
    )(hits);
  });
  return new ScoreTable(normalised).top(
    lists.map(({ weight }) => weight),
    limit,
  );
}
