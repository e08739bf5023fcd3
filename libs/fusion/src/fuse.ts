import { byRank, type FuseRequest, idsOf, type Scored, TandemError } from '@tandem/contracts';
import { TopK } from '@tandem/lists';
import { forEachYielding } from '@tandem/runtime';
import { distribution, fixedRange, minMax, type Normaliser, reciprocalRank, theoreticalMinMax } from './normalisers';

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

/** Adds a list's weighted, normalised scores to the sums. */
function addList(sums: Map<string, number>, { lists, method }: FuseRequest, i: number): void {
  const list = lists[i];
  if (new Set(idsOf(list.hits)).size < list.hits.length)
    throw new TandemError('BAD_REQUEST', `lists[${i}]: an id is there twice.`);
  const sign = list.lowerIsBetter ? -1 : 1;
  const hits = list.hits.map(({ id, score }) => ({ id, score: sign * score })).sort(byRank);
  const range = list.range && (list.lowerIsBetter ? [-list.range[1], -list.range[0]] : list.range);
  const signed = { ...list, range: range as List['range'], min: list.min && sign * list.min };
  for (const { id, score } of normaliserFor(method, signed, `lists[${i}]`)(hits))
    sums.set(id, (sums.get(id) ?? 0) + list.weight * score);
}

/** Merges any scored lists by the weighted sum of their normalised scores. A list that lacks a document adds 0. */
export function fuse(request: FuseRequest): Scored[] {
  const [sums, top] = [new Map<string, number>(), new TopK(request.limit)];
  for (const i of request.lists.keys()) addList(sums, request, i);
  for (const [id, score] of sums) if (score >= top.floor) top.offer(id, score);
  return top.ranked();
}

/** `fuse`, for a server that has other requests to answer. */
export async function fuseInTurns(request: FuseRequest): Promise<Scored[]> {
  const [sums, top] = [new Map<string, number>(), new TopK(request.limit)];
  await forEachYielding(request.lists.keys(), (i) => addList(sums, request, i));
  await forEachYielding(sums, ([id, score]) => score >= top.floor && top.offer(id, score));
  return top.ranked();
}
