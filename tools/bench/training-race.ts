import { type Device, seededRandom } from '@tandem/compute';
import { runSettingsSchema } from '@tandem/contracts';
import {
  contrastiveBatch,
  contrastiveObjective,
  EncoderTrainer,
  type Example,
  sequencesOf,
  type TrainerOptions,
} from '@tandem/training';

import { peerWithin } from './peer';

export interface Race {
  /** The checkpoint, loaded for Tandem and as a folder for the peer. */
  checkpoint: TrainerOptions['checkpoint'];
  folder: string;
  batches: Example[][];
  /** How many of the batches only warm up. */
  warmUp: number;
  dropout: number;
}

export function trainerFor({ checkpoint, batches, dropout }: Race, device: Device): Promise<EncoderTrainer> {
  const objective = contrastiveObjective(runSettingsSchema.parse({ loss: 'infonce' }));
  return EncoderTrainer.create({
    device,
    checkpoint,
    sequences: sequencesOf(batches.flat()),
    objective,
    dropout,
    random: seededRandom(1),
  });
}

/** Whole steps: packing, both passes of gradient caching, clipping and AdamW. */
export async function tandemPairsPerSecond(race: Race, device: Device): Promise<number> {
  const trainer = await trainerFor(race, device);
  let startMs = 0;
  for (const [i, batch] of race.batches.entries()) {
    if (i === race.warmUp) startMs = performance.now();
    await trainer.step(contrastiveBatch(batch, { batchSize: batch.length, negatives: 1 }), 2e-5);
  }
  const seconds = (performance.now() - startMs) / 1000;
  trainer.dispose();
  return race.batches.slice(race.warmUp).flat().length / seconds;
}

export function peerPairsPerSecond(
  { folder, batches, warmUp, dropout }: Race,
  { device = 'cpu', cachesGradients = false, bf16 = false },
  timeoutMs?: number,
): number | undefined {
  const columns = batches.map((batch) => [
    batch.map(({ query }) => [...query]),
    batch.map(({ positive }) => [...positive.tokens]),
    batch.map(({ negatives }) => [...negatives[0].tokens]),
  ]);
  return peerWithin(timeoutMs, 'training.py', {
    model: folder,
    device,
    cachesGradients,
    bf16,
    dropout,
    warmUp,
    batches: columns,
  });
}
