import {
  AdamW,
  type Device,
  differentiate,
  type HostTensor,
  type Named,
  prefixed,
  type Random,
  shuffled,
  unprefixed,
  zeros,
} from '@tandem/compute';
import type { Checkpoint, Tokens, Weights } from '@tandem/dense';
import { ALPHAS } from '@tandem/fusion';
import { inGroupsOf } from '@tandem/lists';
import { type AlphaPredictor, headFolder, headLogits, initialHead, qdapLoss, qdapTarget } from '@tandem/qdap';
import * as tf from '@tensorflow/tfjs';
import { EncoderTrainer, type Objective } from './encoder/encoder-trainer';
import { Schedule } from './schedule';

const BATCH_SIZE = 32;
const HEAD_RATE = 1e-2;
/** QDAP-L's head starts out trained, and needs only to follow its encoder. */
const LARGE_RATES = { encoder: 3e-5, head: 1e-3 };
const SMALL = { epochs: 10, minSteps: 300 };
const LARGE = { epochs: 3, minSteps: 20 };

interface QdapOptions<Input> {
  device: Device;
  /** Each query with its nDCG@10 at every alpha. */
  queries: readonly { input: Input; curve: readonly number[] }[];
  temperature: number;
  random: Random;
}

const objective: Objective = (vectors, { targets, shares }, weights) =>
  tf.sum(tf.mul(qdapLoss(headLogits(vectors, weights), targets), shares));

/** Shuffled batches of one shape: a short one is filled with rows that weigh nothing. */
function batches<Input>(
  { queries, temperature, random }: QdapOptions<Input>,
  { epochs, minSteps }: typeof SMALL,
): { inputs: Input[]; labels: Named<HostTensor> }[] {
  const rounds = Math.max(epochs, Math.ceil(minSteps / Math.ceil(queries.length / BATCH_SIZE)));
  const groups = Array.from({ length: rounds }, () => inGroupsOf(BATCH_SIZE, shuffled(queries, random))).flat();
  return groups.map((group) => {
    const targets = zeros([BATCH_SIZE, ALPHAS.length]);
    const shares = zeros([BATCH_SIZE]);
    shares.data.fill(1 / group.length, 0, group.length);
    group.forEach(({ curve }, row) => targets.data.set(qdapTarget(curve, temperature), row * ALPHAS.length));
    return { inputs: group.map(({ input }) => input), labels: { targets, shares } };
  });
}

/** QDAP-S: the head alone, on the retriever's frozen query vectors. */
export async function fitQdapS(
  options: QdapOptions<Float32Array>,
): Promise<{ predictor: AlphaPredictor; head: Weights }> {
  const { device } = options;
  const width = options.queries[0].input.length;
  const optimiser = await AdamW.create(device, initialHead(width), { weightDecay: 0.01, maxGradientNorm: 1 });
  const backward = device.compile((inputs) => ({
    kept: differentiate(unprefixed('weight/', inputs), (head) => objective(inputs.vectors, inputs, head)).gradients,
  }));
  try {
    const all = batches(options, SMALL);
    const schedule = new Schedule(all.length, Infinity);
    for (const { inputs, labels } of all) {
      const vectors = zeros([BATCH_SIZE, width]);
      inputs.forEach((vector, row) => vectors.data.set(vector, row * width));
      const { kept } = await backward({ ...prefixed('weight/', optimiser.weights), ...labels, vectors });
      await optimiser.step(kept, HEAD_RATE * schedule.rateFactor);
      schedule.step++;
    }
    const head = await optimiser.download();
    return { predictor: await headFolder(device)(head), head };
  } finally {
    optimiser.dispose();
  }
}

interface LargeOptions extends QdapOptions<Tokens> {
  checkpoint: Pick<Checkpoint, 'config' | 'weights'>;
  /** QDAP-S's head. Both start from the same encoder, so QDAP-L begins as good as QDAP-S, however short its budget. */
  head: Weights;
  budgetMs: number;
  /** Called after each step. Throwing stops the run. */
  onStep: (fraction: number) => Promise<void>;
}

/** QDAP-L: a second encoder, started from the retriever's weights, trained whole under its own head. */
export async function fitQdapL(options: LargeOptions): Promise<{ predictor: AlphaPredictor; weights: Weights }> {
  const { device, checkpoint, queries, head, random } = options;
  const trainer = await EncoderTrainer.create({
    device,
    checkpoint,
    sequences: queries.map(({ input }) => input),
    objective,
    head,
    dropout: 0,
    random,
    rateFactor: (name) => (name in head ? LARGE_RATES.head / LARGE_RATES.encoder : 1),
  });
  try {
    const all = batches(options, LARGE);
    const schedule = new Schedule(all.length, options.budgetMs);
    for (const { inputs, labels } of all) {
      const slots = Array.from({ length: BATCH_SIZE }, (_, i) => inputs.at(i));
      await trainer.step({ slots, labels }, LARGE_RATES.encoder * schedule.rateFactor);
      schedule.step++;
      await options.onStep(schedule.progress);
      if (schedule.progress === 1) break;
    }
    const trained = await trainer.snapshot();
    return { predictor: await headFolder(device)(trained.head), weights: trained.encoder };
  } finally {
    trainer.dispose();
  }
}
