import { type Device, type OptimiserState, type Random, seededRandom, shuffled } from '@tandem/compute';
import type { RunSettings, TrainingReport } from '@tandem/contracts';
import type { Checkpoint, Tokens, Weights } from '@tandem/dense';
import { inGroupsOf, maxBy } from '@tandem/lists';
import { contrastiveBatch, contrastiveObjective, type Example } from './contrastive';
import { EncoderTrainer } from './encoder/encoder-trainer';
import { Schedule } from './schedule';

const CHECKPOINTS = 2;

/** Where training stands. */
export interface Standing extends Pick<TrainingReport, 'steps' | 'pairsPerSecond' | 'checkpoints' | 'keptStep'> {
  spentMs: number;
  /** The pairs so far, and the time that their steps took. */
  stepping: { pairs: number; ms: number };
}

export interface FineTuneOptions {
  device: Device;
  checkpoint: Pick<Checkpoint, 'config' | 'weights'>;
  examples: readonly Example[];
  settings: RunSettings;
  budgetMs: number;
  /** Scores weights on held-out queries. */
  score: (weights: Weights) => Promise<number>;
  /** Called with each checkpoint that beats the start and all before it. */
  keep: (weights: Weights) => Promise<void>;
  /** Called after each step. Throwing stops the run. */
  onStep: (progress: Standing & { fraction: number; loss: number }) => Promise<void>;
  /** Hands over what `resume` needs to go on from there. */
  saving?: { everyMs: number; save: (standing: Standing, optimiser: OptimiserState) => Promise<void> };
  resume?: { standing: Standing; optimiser: OptimiserState };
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

/** Contrastive fine-tuning within a time budget. */
export async function fineTune(options: FineTuneOptions): Promise<Standing> {
  const { device, checkpoint, examples, settings, budgetMs, score, saving, resume } = options;
  const standing: Standing = resume?.standing ?? {
    steps: 0,
    pairsPerSecond: 0,
    checkpoints: [{ step: 0, score: await score(checkpoint.weights) }],
    keptStep: 0,
    spentMs: 0,
    stepping: { pairs: 0, ms: 0 },
  };
  const { checkpoints, stepping } = standing;
  const trainer = await EncoderTrainer.create({
    device,
    checkpoint,
    sequences: sequencesOf(examples),
    objective: contrastiveObjective(settings),
    dropout: settings.dropout,
    random: seededRandom(settings.seed + standing.steps),
    saved: resume?.optimiser,
  });
  const schedule = new Schedule(settings.epochs * Math.ceil(examples.length / settings.batchSize), budgetMs);
  schedule.resume(standing.steps, standing.spentMs);
  let skipped = 0;
  try {
    for (const batch of epochs(examples, settings, seededRandom(settings.seed))) {
      if (skipped++ < schedule.step) continue;
      const startMs = performance.now();
      const loss = await trainer.step(contrastiveBatch(batch, settings), settings.learningRate * schedule.rateFactor);
      stepping.pairs += batch.length;
      stepping.ms += performance.now() - startMs;
      standing.pairsPerSecond = (1000 * stepping.pairs) / stepping.ms;
      const step = (standing.steps = ++schedule.step);
      const { progress } = schedule;
      await options.onStep({ ...standing, fraction: progress, loss });

      if (progress * CHECKPOINTS >= checkpoints.length) {
        const weights = (await trainer.snapshot()).encoder;
        checkpoints.push({ step, score: await score(weights) });
        standing.keptStep = maxBy(checkpoints, (each) => each.score).step;
        if (standing.keptStep === step) await options.keep(weights);
        if (progress === 1) break;
      }
      if (saving && schedule.spentMs - standing.spentMs > saving.everyMs) {
        standing.spentMs = schedule.spentMs;
        await saving.save(standing, await trainer.save());
      }
    }
  } finally {
    trainer.dispose();
  }
  return standing;
}
