import { type Device, type Random, seededRandom, shuffled } from '@tandem/compute';
import { inGroupsOf, type RunSettings, type TrainingReport } from '@tandem/contracts';
import type { Checkpoint, Tokens, Weights } from '@tandem/dense';
import { contrastiveBatch, contrastiveObjective, type Example } from './contrastive';
import { EncoderTrainer } from './encoder/encoder-trainer';
import { Schedule } from './schedule';

const CHECKPOINTS = 2;

export interface FineTuneOptions {
  device: Device;
  checkpoint: Pick<Checkpoint, 'config' | 'weights'>;
  examples: readonly Example[];
  settings: RunSettings;
  budgetMs: number;
  /** Scores weights on dev. */
  score: (weights: Weights) => Promise<number>;
  /** Called after each step. Throwing stops the run. */
  onStep: (progress: { step: number; fraction: number; loss: number }) => Promise<void>;
}

export interface FineTuned extends Pick<TrainingReport, 'steps' | 'pairsPerSecond' | 'checkpoints' | 'keptStep'> {
  /** Absent if no checkpoint beat the encoder that the run began with. */
  weights?: Weights;
}

/** Each epoch is shuffled anew, and moves on to each pair's next negatives. */
export function* epochs(examples: readonly Example[], settings: RunSettings, random: Random): Generator<Example[]> {
  for (let epoch = 0; epoch < settings.epochs; epoch++) {
    const turned = examples.map((example) => {
      const start = (epoch * settings.negatives) % (example.negatives.length || 1);
      const negatives = [...example.negatives.slice(start), ...example.negatives.slice(0, start)];
      return { ...example, negatives: negatives.slice(0, settings.negatives) };
    });
    yield* inGroupsOf(settings.batchSize, shuffled(turned, random));
  }
}

export function sequencesOf(examples: readonly Example[]): Tokens[] {
  return examples.flatMap(({ query, positive, negatives }) => [
    query,
    positive.tokens,
    ...negatives.map(({ tokens }) => tokens),
  ]);
}

/** Contrastive fine-tuning within a time budget. Keeps the checkpoint that is best on dev. */
export async function fineTune(options: FineTuneOptions): Promise<FineTuned> {
  const { device, checkpoint, examples, settings, score } = options;
  const random = seededRandom(settings.seed);
  const checkpoints = [{ step: 0, score: await score(checkpoint.weights) }];
  let best: (typeof checkpoints)[number] & { weights?: Weights } = checkpoints[0];
  const trainer = await EncoderTrainer.create({
    device,
    checkpoint,
    sequences: sequencesOf(examples),
    objective: contrastiveObjective(settings),
    dropout: settings.dropout,
    random,
  });
  const schedule = new Schedule(settings.epochs * Math.ceil(examples.length / settings.batchSize), options.budgetMs);
  const stepping = { pairs: 0, ms: 0 };
  try {
    for (const batch of epochs(examples, settings, random)) {
      const startMs = performance.now();
      const loss = await trainer.step(contrastiveBatch(batch, settings), settings.learningRate * schedule.rateFactor);
      stepping.pairs += batch.length;
      stepping.ms += performance.now() - startMs;
      const step = ++schedule.step;
      const { progress } = schedule;
      await options.onStep({ step, fraction: progress, loss });
      if (progress * CHECKPOINTS < checkpoints.length) continue;

      const weights = (await trainer.snapshot()).encoder;
      const scored = { step, score: await score(weights) };
      checkpoints.push(scored);
      if (scored.score > best.score) best = { ...scored, weights };
      if (schedule.progress === 1) break;
    }
  } finally {
    trainer.dispose();
  }
  const pairsPerSecond = (1000 * stepping.pairs) / stepping.ms;
  return { weights: best.weights, steps: schedule.step, pairsPerSecond, checkpoints, keptStep: best.step };
}
