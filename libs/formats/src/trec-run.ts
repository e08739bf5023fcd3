import { type Scored, TandemError } from '@tandem/contracts';
import { badInput, linesOf } from './text';

/** Hits by query id. As in trec_eval, the rank column and anything after the tag are ignored. */
export async function readRun(path: string): Promise<Map<string, Scored[]>> {
  const run = new Map<string, Map<string, Scored>>();
  for await (const { text, place } of linesOf(path)) {
    const [queryId, , id, , scoreText] = text.trim().split(/\s+/);
    if (scoreText === undefined) throw badInput(place, 'expected a query, Q0, a document, a rank, a score and a tag.');
    const score = Number(scoreText);
    if (!Number.isFinite(score)) throw badInput(place, `the score "${scoreText}" is not a number.`);
    const hits = run.get(queryId) ?? new Map<string, Scored>();
    if (hits.has(id)) throw badInput(place, `query "${queryId}" lists the document "${id}" twice.`);
    run.set(queryId, hits.set(id, { id, score }));
  }
  if (run.size === 0) throw badInput(path, 'the run is empty.');
  return new Map([...run].map(([queryId, hits]) => [queryId, [...hits.values()]]));
}

export function runLines(queryId: string, hits: readonly Scored[], tag: string): string {
  const spaced = [queryId, ...hits.map(({ id }) => id)].find((id) => /\s/.test(id));
  if (spaced) throw new TandemError('BAD_REQUEST', `The id "${spaced}" has white space, which a TREC run cannot hold.`);
  return hits.map(({ id, score }, i) => `${queryId} Q0 ${id} ${i + 1} ${score} ${tag}\n`).join('');
}
