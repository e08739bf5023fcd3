import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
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

/** `PYTHON` names an interpreter that has sentence-transformers. */
export function peerPairsPerSecond({ folder, batches, warmUp, dropout }: Race, device: 'cpu' | 'cuda'): number {
  const columns = batches.map((batch) => [
    batch.map(({ query }) => [...query]),
    batch.map(({ positive }) => [...positive.tokens]),
    batch.map(({ negatives }) => [...negatives[0].tokens]),
  ]);
  const scratch = mkdtempSync(join(tmpdir(), 'tandem-bench-'));
  try {
    const job = join(scratch, 'job.json');
    writeFileSync(job, JSON.stringify({ model: folder, device, dropout, warmUp, batches: columns }));
    return Number(
      execFileSync(process.env.PYTHON ?? 'python3', ['tools/reference/train_peer.py', job], { encoding: 'utf8' }),
    );
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

export function printRace(label: string, tandem: number, peer: number): void {
  console.log(
    `${label}: Tandem ${tandem.toFixed(2)} pairs/s, sentence-transformers ${peer.toFixed(2)}, ratio ${(tandem / peer).toFixed(2)}`,
  );
}
