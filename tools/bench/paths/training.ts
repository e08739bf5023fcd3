// Races Tandem's training against sentence-transformers' on a BEIR folder: npm run bench:training -- FOLDER [MODEL]
import { openDevice, seededRandom, shuffled } from '@tandem/compute';
import { embeddedText, inGroupsOf } from '@tandem/contracts';
import { folderFiles, isCheckpointFile, loadCheckpoint } from '@tandem/dense';
import { InvertedIndex, Scorer } from '@tandem/sparse';
import { downloadModel } from '@tandem/store';
import type { Example } from '@tandem/training';
import { readBeir } from './read-beir';
import { peerPairsPerSecond, printRace, tandemPairsPerSecond } from './training-race';

const BATCH_SIZE = 32;
const BATCHES = 6;
const FIELDS = ['title', 'text'];

const [data, model = 'sentence-transformers/all-MiniLM-L6-v2'] = process.argv.slice(2);
const folder = await downloadModel(model, { wanted: isCheckpointFile });
const checkpoint = await loadCheckpoint(await folderFiles(folder));

const { judgments, ...read } = await readBeir(data);
const documents = new Map(read.documents.map((document) => [document.id, document]));
const queries = new Map(read.queries.map((query) => [query.id, query]));
const index = await InvertedIndex.open(FIELDS, 'en');
const scorer = new Scorer(index, { k1: 1.2, fields: FIELDS.map((name) => ({ name, weight: 1, b: 0.75 })) });
for (const document of documents.values()) index.set(document);

// Each train pair gets BM25's best other document as its negative.
const textOf = (id: string): string => embeddedText(documents.get(id)!, FIELDS);
const pairs = judgments.filter(
  ({ queryId, documentId, grade }) => grade > 0 && queries.get(queryId)!.split === 'train' && textOf(documentId),
);
const examples: Example[] = [];
for (const { queryId, documentId } of shuffled(pairs, seededRandom(1)).slice(0, BATCH_SIZE * BATCHES)) {
  const { text } = queries.get(queryId)!;
  const rival =
    scorer.topK(scorer.terms(text, { typos: false }), 2).find(({ id }) => id !== documentId)?.id ?? documentId;
  const [query] = await checkpoint.tokenizer.queries([text]);
  const chunks = await checkpoint.tokenizer.documents([documentId, rival].map(textOf), 1);
  const [positive, negative] = chunks.map(([{ tokens }]) => ({ tokens, identities: [] }));
  examples.push({ query, relevant: new Set(), positive, negatives: [negative] });
}

for (const dropout of [0.1, 0]) {
  const race = { checkpoint, folder, batches: inGroupsOf(BATCH_SIZE, examples), warmUp: 1, dropout };
  const device = await openDevice('cpu');
  const tandem = await tandemPairsPerSecond(race, device);
  await device.close();
  printRace(`dropout ${dropout}`, tandem, peerPairsPerSecond(race, 'cpu'));
}
