// Prints the tables of docs/quality.md: npm run bench:quality -- DATA_FOLDER [TABLE...]
// The collections stay in TANDEM_HOME, so give it an empty one.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Random, seededRandom, shuffled } from '@tandem/compute';
import { AGGREGATIONS, type Batch } from '@tandem/contracts';
import { sampleOf } from '@tandem/lists';
import { compareNegatives } from './negatives';
import { newDocuments } from './new-documents';
import { printRow } from './measure';
import { scratch } from './peer';
import { derived, evaluated, ndcg, ndcgOfRun, tandem } from './quality-kit';
import { readBeir } from './read-beir';
import { audit, labelFree, shuffledLabels, tuning } from './tuning-tables';
import { withRelease } from './with-release';

const [data, ...chosen] = process.argv.slice(2);

const FIELDS = {
  msrd: 'title,text,tags,genres,director,actors,characters,year',
  'ottqa-tables': 'title,section_title,section_text,intro,header,text,url',
};
const PASSAGE_FIELDS = ['title', 'url', 'text', 'anchor'];
const PASSAGE_SAMPLE = 4000;
const SEPARATELY = ['--field-vectors', '--max-chunks', '1'];
const SAMPLE_SIZE = 800;
const SAMPLE = ['--sample', `${SAMPLE_SIZE}`];

function languages(): void {
  printRow('collection', 'bm25', 'dense', 'static');
  for (const name of [...['en', 'de', 'ru', 'ar', 'hi', 'th', 'tr', 'zh'].map((code) => `xquad-${code}`), 'amqa']) {
    tandem('import', name, join(data, name));
    printRow(name, ...['bm25', 'dense', 'static'].map((method) => ndcg(name, method, '--release', '1')));
  }
}

async function merged(): Promise<void> {
  const codes = ['en', 'de', 'zh'];
  const sets = await Promise.all(codes.map((code) => readBeir(join(data, `xquad-${code}`))));
  const documents = sets.flatMap((set, i) =>
    set.documents.map((each) => ({ ...each, id: `${codes[i]}-${each.id}`, language: codes[i] })),
  );
  printRow('language', 'alone', 'merged and filtered');
  for (const [i, code] of codes.entries()) {
    const judgments = sets[i].judgments.map((each) => ({ ...each, documentId: `${code}-${each.documentId}` }));
    tandem(
      'import',
      `merged-${code}`,
      await derived(`merged-${code}`, { ...sets[i], documents, judgments }),
      '--model',
      'none',
    );
    tandem('import', `alone-${code}`, join(data, `xquad-${code}`), '--model', 'none');
    printRow(code, ndcg(`alone-${code}`, 'bm25'), ndcg(`merged-${code}`, 'bm25', '--filter', `language=${code}`));
  }
}

function fields(): void {
  for (const [set, list] of Object.entries(FIELDS)) {
    const name = `${set}-fields`;
    tandem('import', name, join(data, set), '--fields', list, ...SEPARATELY);
    printRow(name, 'ndcg@10');
    printRow('BM25, concatenated', ndcg(name, 'bm25', '--field-weights', 'concat', ...SAMPLE));
    printRow('BM25F, equal weights', ndcg(name, 'bm25', ...SAMPLE));
    console.error(tandem('tune', name, '--epochs', '0', '--budget', '2', '--promote', 'always'));
    printRow('BM25F, learned weights', ndcg(name, 'bm25', ...SAMPLE));
    for (const aggregation of AGGREGATIONS)
      printRow(`dense, ${aggregation}`, ndcg(name, 'dense', '--aggregation', aggregation, ...SAMPLE));
    printRow('max mixed with BM25F', ndcg(name, 'static', '--aggregation', 'max', ...SAMPLE));
    printRow('chosen aggregation mixed with BM25F', ndcg(name, 'static', ...SAMPLE));
    printRow('the same on 200 queries', ndcg(name, 'static', '--sample', '200'));
    printRow('with its top 10 reranked', ndcg(name, 'static', '--sample', '200', '--rerank-depth', '10'));
  }
}

/** Swaps, drops, doubles or replaces one letter, not the first, in each word of four letters or more. */
function withTypos(text: string, random: Random): string {
  return text.replace(/[a-z]{4,}/gi, (word) => {
    const at = 1 + Math.floor(random() * (word.length - 2));
    const [before, letter, next, after] = [word.slice(0, at), word[at], word[at + 1], word.slice(at + 2)];
    const slips = [
      next + letter,
      next,
      letter + letter + next,
      String.fromCharCode(97 + Math.floor(random() * 26)) + next,
    ];
    return before + slips[Math.floor(random() * slips.length)] + after;
  });
}

async function typos(): Promise<void> {
  const folder = join(data, 'msrd');
  tandem('import', 'msrd-typos', folder);
  const random = seededRandom(1);
  const all = await readBeir(folder);
  const clean = sampleOf(
    all.queries.filter(({ split }) => split === 'test'),
    SAMPLE_SIZE,
  );
  const qrels = join(await derived('typos', { ...all, documents: [], queries: clean }), 'qrels/test.tsv');
  const sets = [clean, clean.map((query) => ({ ...query, text: withTypos(query.text, random) }))];
  printRow('method', 'clean', 'typos');
  for (const flags of ['bm25 --no-typos', 'bm25', 'dense', 'dbsf --no-typos', 'dbsf', 'dbsf-plus']) {
    printRow(flags, ...sets.map((queries) => ndcgOfRun('msrd-typos', queries, qrels, '--method', ...flags.split(' '))));
  }
}

async function passages(): Promise<void> {
  const all = await readBeir(join(data, 'ottqa-passages'), PASSAGE_FIELDS);
  const judged = new Set(all.judgments.map(({ documentId }) => documentId));
  const others = shuffled(
    all.documents.filter(({ id }) => !judged.has(id)),
    seededRandom(1),
  );
  const sample: Batch = {
    ...all,
    documents: [...all.documents.filter(({ id }) => judged.has(id)), ...others].slice(0, PASSAGE_SAMPLE),
  };
  tandem('import', 'passages', await derived('passages', sample), '--fields', PASSAGE_FIELDS.join(), ...SEPARATELY);
  const scores = (dropped: string[]): string[] => {
    const flags = [
      '--aggregation',
      'max',
      ...(dropped.length ? ['--field-weights', dropped.map((field) => `${field}=0`).join()] : []),
    ];
    return ['bm25', 'dense'].map((method) => ndcg('passages', method, ...flags));
  };
  printRow('fields', 'BM25F', 'dense, max');
  printRow('all', ...scores([]));
  for (const field of PASSAGE_FIELDS) {
    printRow(`only ${field}`, ...scores(PASSAGE_FIELDS.filter((other) => other !== field)));
    printRow(`all but ${field}`, ...scores([field]));
  }
  printRow('concatenated', ndcg('passages', 'bm25', '--field-weights', 'concat'), ndcg('passages', 'dense'));
}

function lexical(): void {
  printRow('collection', 'ndcg@10', 'recall@10', 'map@10');
  for (const name of ['obliqa', 'scifact']) {
    tandem('import', `${name}-bm25`, join(data, name), '--model', 'none');
    const metrics = evaluated(`${name}-bm25`, 'bm25');
    printRow(name, ...['ndcg@10', 'recall@10', 'map@10'].map((metric) => metrics[metric].toFixed(4)));
  }
}

async function negatives(): Promise<void> {
  tandem('import', 'obliqa', join(data, 'obliqa'));
  await withRelease('obliqa', 1, compareNegatives);
}

const TABLES = {
  tuning,
  newDocuments,
  labelFree,
  negatives,
  shuffledLabels,
  audit,
  lexical,
  merged,
  languages,
  fields,
  typos,
  passages,
};

for (const [name, table] of Object.entries(TABLES)) {
  if (chosen.length && !chosen.includes(name)) continue;
  console.log(`\n## ${name}\n`);
  await table(data);
}
rmSync(scratch, { recursive: true });
