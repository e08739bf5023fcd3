// Checks the webgpu device's gradients against cpu, and races it against sentence-transformers on the same card.
// It needs no network: the weights are random, in MiniLM-L6's shape. Run it with: npm run bench:gpu
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Device, type Named, openDevice, seededRandom } from '@tandem/compute';
import { folderFiles, readConfig, writeSafetensors } from '@tandem/dense';
import { inGroupsOf } from '@tandem/lists';
import { contrastiveBatch, type Example } from '@tandem/training';
import { randomWeights } from '../testing/random-weights';
import { printRace } from './measure';
import { peerPairsPerSecond, type Race, tandemPairsPerSecond, trainerFor } from './training-race';

const VOCABULARY = 30_522;
const WORDS_IN_USE = 6000;
const SHAPE = {
  num_hidden_layers: 6,
  num_attention_heads: 12,
  hidden_size: 384,
  intermediate_size: 1536,
  max_position_embeddings: 512,
};

const folder = mkdtempSync(join(tmpdir(), 'tandem-gpu-'));
writeFileSync(
  join(folder, 'config.json'),
  JSON.stringify({ model_type: 'bert', hidden_act: 'gelu', vocab_size: VOCABULARY, ...SHAPE }),
);
writeFileSync(join(folder, 'vocab.txt'), '[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n');
const config = await readConfig(await folderFiles(folder));
const weights = randomWeights(config, { tokens: VOCABULARY, positions: SHAPE.max_position_embeddings });
writeFileSync(join(folder, 'model.safetensors'), writeSafetensors(weights));

const random = seededRandom(1);
const text = (least: number, most: number): Int32Array =>
  new Int32Array(least + Math.floor(random() * (most - least + 1))).map(() => 1 + random() ** 3 * WORDS_IN_USE);
const example = (): Example => {
  const [positive, negative] = [text(20, 256), text(20, 256)].map((tokens) => ({ tokens, identities: [] }));
  return { query: text(10, 60), relevant: new Set(), positive, negatives: [negative] };
};

/** The first round through the batches only warms up, since each new shape is recorded and its shaders compiled. */
function raceOf(batchSize: number, count: number, dropout: number): Race {
  const batches = inGroupsOf(batchSize, Array.from({ length: batchSize * count }, example));
  return { checkpoint: { config, weights }, folder, batches: [...batches, ...batches], warmUp: count, dropout };
}

async function gradientsOn(device: Device, race: Race): Promise<Named<Float32Array>> {
  // The same passes on both devices draw the same dropout, and several of them exercise gradient caching.
  const trainer = await trainerFor(race, Object.assign(Object.create(device) as Device, { tokensPerPass: 1024 }));
  const [batch] = race.batches;
  const { loss, gradients } = await trainer.gradients(
    contrastiveBatch(batch, { batchSize: batch.length, negatives: 1 }),
  );
  console.log(`${device.name} loss: ${loss}`);
  return (await device.compile((fetched) => ({ fetched }))(gradients)).fetched;
}

const gpu = await openDevice('webgpu');
const check = raceOf(8, 1, 0.1);
const [actual, expected] = [await gradientsOn(gpu, check), await gradientsOn(await openDevice('cpu'), check)];
// A key's bias has no effect on softmax, so its true gradient is zero and a relative error means nothing.
const errors = Object.keys(expected)
  .filter((name) => !name.endsWith('key.bias'))
  .map((name) => {
    const gap = expected[name].reduce((total, value, i) => total + (value - actual[name][i]) ** 2, 0);
    return Math.sqrt(gap / expected[name].reduce((total, value) => total + value ** 2, 0));
  });
console.log(`Largest relative error of a tensor's gradient: ${Math.max(...errors).toExponential(1)}`);
console.log(`auto picks ${(await openDevice('auto')).name}`);

for (const [batchSize, dropout] of [
  [32, 0.1],
  [32, 0],
  [128, 0.1],
]) {
  const race = raceOf(batchSize, 10, dropout);
  printRace(`Batch ${batchSize}, dropout ${dropout}`, 'pairs/s', { value: await tandemPairsPerSecond(race, gpu) }, [
    { name: 'sentence-transformers', value: peerPairsPerSecond(race, { device: 'cuda' })! },
  ]);
}
rmSync(folder, { recursive: true });
process.exit(Math.max(...errors) < 1e-3 ? 0 : 1);
