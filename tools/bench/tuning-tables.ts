import { join } from 'node:path';
import { seededRandom, shuffled } from '@tandem/compute';
import { type Report, signed, type Suspect } from '@tandem/contracts';
import { percent, pValue } from '@tandem/report';
import { printRow } from './measure';
import { derived, tandem } from './quality-kit';
import { readBeir } from './read-beir';

/** The flags that each collection is imported and tuned with, beside the defaults. */
const TUNED: Record<string, { imported?: string[]; flags?: string[] }> = {
  obliqa: {},
  scifact: { flags: ['--epochs', '2', '--budget', '60'] },
  amqa: { flags: ['--budget', '3'] },
  msrd: { imported: ['--model', 'none'] },
  'ottqa-tables': { imported: ['--model', 'none'] },
};
const LABEL_FREE = ['--labels', 'corpus', '--budget', '2', '--promote', 'never'];
const FLIPPED_SHARE = 0.05;

function tuned(name: string, folder: string, imported: string[], flags: string[]): { report: Report; minutes: string } {
  tandem('import', name, folder, ...imported);
  const startMs = Date.now();
  const { report } = JSON.parse(tandem('tune', name, '--json', ...flags)) as { report: Report };
  return { report, minutes: ((Date.now() - startMs) / 60_000).toFixed(0) };
}

export function tuning(data: string): void {
  const methods = ['bm25', 'dense', 'static', 'qdap-s', 'qdap-l', 'ranker-no-memory', 'ranker', 'oracle'];
  printRow('collection', ...methods, 'chosen', 'gap closed', 'without memory', 'recall@10, map@10', 'gate', 'minutes');
  for (const [name, { imported = [], flags = [] }] of Object.entries(TUNED)) {
    const { report, minutes } = tuned(name, join(data, name), imported, flags);
    const { after, gapClosed, gapClosedWithoutMemory } = report.splits.test!;
    const others = ['recall@10', 'map@10'].map((metric) => after[report.method][metric].toFixed(4)).join(', ');
    const gaps = [gapClosed, gapClosedWithoutMemory].map((gap) => (gap === undefined ? '' : percent(gap)));
    const scores = methods.map((method) => after[method]?.['ndcg@10'].toFixed(3) ?? '');
    printRow(name, ...scores, report.method, ...gaps, others, report.gate.verdict, minutes);
  }
}

export function labelFree(data: string): void {
  printRow('collection', 'dense before', 'after', '95% of gain', 'p');
  for (const name of ['obliqa', 'amqa']) {
    const { before, after, encoder } = tuned(`${name}-label-free`, join(data, name), [], LABEL_FREE).report.splits
      .test!;
    const scores = [before, after].map(({ dense }) => dense['ndcg@10'].toFixed(3));
    printRow(name, ...scores, `${signed(encoder!.low)} to ${signed(encoder!.high)}`, pValue(encoder!.p));
  }
}

/** Each query gets another's judgments. */
export async function shuffledLabels(data: string): Promise<void> {
  const all = await readBeir(join(data, 'amqa'));
  const others = shuffled(all.queries, seededRandom(1));
  const swapped = new Map(all.queries.map(({ id }, i) => [id, others[i].id]));
  const judgments = all.judgments.map((each) => ({ ...each, queryId: swapped.get(each.queryId)! }));
  const { gate } = tuned('shuffled', await derived('shuffled', { ...all, judgments }), ['--model', 'none'], []).report;
  printRow('amqa, shuffled', gate.verdict, gate.reason);
}

export async function audit(data: string): Promise<void> {
  const [all, random] = [await readBeir(join(data, 'msrd')), seededRandom(1)];
  const flipped = new Set<string>();
  const judgments = all.judgments.map((each) => {
    if (random() >= FLIPPED_SHARE) return each;
    flipped.add(`${each.queryId} ${each.documentId}`);
    return { ...each, grade: Number(each.grade === 0) };
  });
  tandem('import', 'flipped', await derived('flipped', { ...all, judgments }), '--model', 'none');
  const startMs = Date.now();
  const { items } = JSON.parse(tandem('audit', 'flipped', '--limit', '200', '--json')) as { items: Suspect[] };
  const found = (top: number): number =>
    items.slice(0, top).filter(({ queryId, documentId }) => flipped.has(`${queryId} ${documentId}`)).length;
  printRow('flipped in the top 20', 'in the top 200', 'seconds');
  printRow(`${found(20)}`, `${found(200)}`, ((Date.now() - startMs) / 1000).toFixed(0));
}
