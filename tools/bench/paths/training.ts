import { openDevice } from '@tandem/compute';
import { positivesOf } from '@tandem/contracts';
import { folderFiles, loadCheckpoint } from '@tandem/dense';
import { inGroupsOf, sum } from '@tandem/lists';
import { type Example, sequencesOf } from '@tandem/training';
import { type DataSet, modelFolder } from '../data-set';
import { figure, printRace, printRow } from '../measure';
import { peerPairsPerSecond, tandemPairsPerSecond } from '../training-race';
import { keywordSearch } from './bm25';

const BATCH_SIZE = 32;
const TIMED_BATCHES = 2;
/** Without hardware for it, bf16 is slower by orders of magnitude. The peer is stopped at this many times its fp32 run. */
const BF16_PATIENCE = 1.5;

/** Whole steps on the same token ids. Each pair gets BM25's best other document as its negative. */
export async function training(set: DataSet): Promise<void> {
  const folder = await modelFolder();
  const checkpoint = await loadCheckpoint(await folderFiles(folder));
  const [{ ids, texts, warmUp }, search] = [await set.data(), await keywordSearch(set)];
  const textOf = new Map(ids.map((id, i) => [id, texts[i]]));
  const examples: Example[] = [];
  for (const { text, grades } of warmUp) {
    const pair = [positivesOf(grades)[0], search(text).find(({ id }) => !grades.has(id))!.id].map((id) =>
      textOf.get(id)!,
    );
    if (!pair[0]) continue;
    const [[query], chunks] = [
      await checkpoint.tokenizer.queries([text]),
      await checkpoint.tokenizer.documents(pair, 1),
    ];
    const [positive, negative] = chunks.map(([{ tokens }]) => ({ tokens, identities: [] }));
    examples.push({ query, relevant: new Set(), positive, negatives: [negative] });
  }
  const batches = inGroupsOf(BATCH_SIZE, examples).slice(0, 1 + TIMED_BATCHES);
  const race = { checkpoint, folder, batches, warmUp: 1, dropout: 0.1 };
  const device = await openDevice('cpu');
  // Tandem records each shape of pass once, so it goes through all the batches to warm up.
  const value = await tandemPairsPerSecond(
    { ...race, batches: [...batches.slice(1), ...batches.slice(1)], warmUp: TIMED_BATCHES },
    device,
  );
  await device.close();
  const startMs = performance.now();
  const fp32 = peerPairsPerSecond(race, { cachesGradients: true })!;
  const timeoutMs = Math.round(BF16_PATIENCE * (performance.now() - startMs));
  const bf16 = peerPairsPerSecond(race, { cachesGradients: true, bf16: true }, timeoutMs);
  printRace('Fine-tuning', 'pairs/s', { value }, [
    { name: 'sentence-transformers fp32', value: fp32 },
    ...(bf16 ? [{ name: 'sentence-transformers bf16', value: bf16 }] : []),
  ]);
  if (!bf16)
    printRow('Fine-tuning', 'sentence-transformers bf16', '', `stopped at ${BF16_PATIENCE} times its fp32 run`);
  const timed = batches.slice(1).flat();
  printRow(
    'Fine-tuning',
    '',
    figure((value * sum(sequencesOf(timed).map(({ length }) => length))) / timed.length, 'tokens/s'),
  );
}
