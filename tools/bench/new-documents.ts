import { join } from 'node:path';
import { seededRandom } from '@tandem/compute';
import { type Batch, type Metrics, type Report, signed } from '@tandem/contracts';
import { sampleOf } from '@tandem/lists';
import { packageFile } from '@tandem/runtime';
import { UNRELATED_DOCUMENTS } from '../testing/unrelated';
import { printRow } from './measure';
import { derived, tandem } from './quality-kit';
import { readBeir } from './read-beir';

/** The flags that each collection is tuned with. Every one of XQuAD's documents is judged, and a quarter of ObliQA's. */
const TUNED: Record<string, string[]> = {
  sample: ['--budget', '5', '--batch-size', '16', '--epochs', '4'],
  'xquad-en': ['--epochs', '0', '--budget', '1'],
  amqa: ['--epochs', '0', '--budget', '1'],
  obliqa: ['--epochs', '0', '--budget', '1'],
};
const LATE_SHARE = 0.2;
const ABSTRACTS = 100;
const MOST_QUERIES = '1000';

function scores(collection: string, split: string): { static: number; ranker: number; queries: number } {
  const flags = ['--split', split, '--method', 'static,ranker', '--sample', MOST_QUERIES, '--json'];
  const { methods, queries } = JSON.parse(tandem('eval', collection, ...flags)) as {
    methods: Record<string, Metrics>;
    queries: number;
  };
  return { static: methods.static['ndcg@10'], ranker: methods.ranker['ndcg@10'], queries };
}

/** A collection without a seeded share of its documents, and those with the queries that only they answer. */
function parted({ documents, queries, judgments }: Batch): Record<'early' | 'late', Batch> {
  const random = seededRandom(1);
  const late = new Set(documents.filter(() => random() < LATE_SHARE).map(({ id }) => id));
  const part = (isLate: boolean): Batch => {
    const others = new Set(judgments.flatMap((each) => (late.has(each.documentId) === isLate ? [] : each.queryId)));
    return {
      documents: documents.filter(({ id }) => late.has(id) === isLate),
      queries: queries.filter(({ id }) => !others.has(id)),
      judgments: judgments.filter(({ queryId }) => !others.has(queryId)),
    };
  };
  return { early: part(false), late: part(true) };
}

/** What documents that arrive after tuning do to the ranker: unrelated ones, and then the answers to new queries. */
export async function newDocuments(data: string): Promise<void> {
  const abstracts = sampleOf((await readBeir(join(data, 'scifact'))).documents, ABSTRACTS);
  const documents = [...UNRELATED_DOCUMENTS, ...abstracts.map((each) => ({ ...each, id: `abstract-${each.id}` }))];
  const unrelated = await derived('unrelated', { documents, queries: [], judgments: [] });
  printRow(
    'collection',
    'chosen',
    'static',
    'ranker',
    'unrelated: static',
    'ranker',
    'new answers',
    'static',
    'ranker',
  );
  for (const [name, flags] of Object.entries(TUNED)) {
    const collection = `${name}-growing`;
    const { early, late } = parted(
      await readBeir(name === 'sample' ? packageFile('examples/sample') : join(data, name)),
    );
    tandem('import', collection, await derived(collection, early));
    const { report } = JSON.parse(tandem('tune', collection, '--promote', 'always', '--json', ...flags)) as {
      report: Report;
    };
    const before = scores(collection, 'test');
    tandem('import', collection, unrelated);
    const after = scores(collection, 'test');

    // The new queries take the place of the test split, so that they are scored alone.
    tandem(
      'remove-queries',
      collection,
      ...early.queries.flatMap(({ id, split }) => (split === 'test' ? `--id=${id}` : [])),
    );
    const asTest = late.queries.map((query) => ({ ...query, split: 'test' as const }));
    tandem('import', collection, await derived(`${collection}-late`, { ...late, queries: asTest }));
    const fresh = scores(collection, 'test');
    printRow(
      name,
      report.method,
      ...[before.static, before.ranker].map((score) => score.toFixed(3)),
      ...[after.static - before.static, after.ranker - before.ranker].map(signed),
      `${fresh.queries}`,
      ...[fresh.static, fresh.ranker].map((score) => score.toFixed(3)),
    );
  }
}
