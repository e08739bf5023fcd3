import { z } from 'zod';
import type { IndexChange } from './configuration';
import type { DataVersion, TrainingReport } from './report';

export const DEVICES = ['auto', 'cpu', 'webgpu', 'cuda', 'tensorflow'] as const;
export type DeviceName = (typeof DEVICES)[number];

export const runSettingsSchema = z.strictObject({
  device: z.enum(DEVICES).default('auto'),
  /** The most minutes to spend on training. Without it: 15, or fewer where the other steps are long. */
  budgetMinutes: z.number().positive().max(10_080).optional(),
  promote: z.enum(['auto', 'always', 'never']).default('auto'),
  /** What to train on. `auto` takes the judgments, or without enough of them the language model, or else the corpus. */
  labels: z.enum(['auto', 'judged', 'corpus', 'llm']).default('auto'),
  /** Whether the ranker gets a judgment memory. */
  memory: z.boolean().default(true),
  seed: z.int32().default(1),
  loss: z.enum(['infonce', 'symmetric']).default('infonce'),
  /** 0 keeps the encoder, and fits only the field weights and the fusion. */
  epochs: z.int().min(0).max(100).default(3),
  /** Whether to try encoding each field separately, which about doubles the embedding. By default, from three fields. */
  fieldVectors: z.boolean().optional(),
  batchSize: z.int().min(2).max(1024).default(32),
  learningRate: z.number().positive().max(0.1).default(1e-4),
  temperature: z.number().positive().default(0.05),
  dropout: z.number().min(0).max(0.9).default(0),
  /** Mined negatives for each pair in a batch. */
  negatives: z.int().min(0).max(8).default(1),
  /** Whose mistakes the negatives are: both retrievers', or one's. */
  mining: z.enum(['antagonist', 'bm25', 'dense']).default('antagonist'),
  /** The share of the pairs that BM25 already ranks well to train on too. */
  easyShare: z.number().min(0).max(1).default(1),
  /** A document whose cosine passes the positive's by more than this is taken for an unjudged positive. */
  margin: z.number().min(-2).max(2).default(2),
});
export type RunSettings = z.infer<typeof runSettingsSchema>;

export const STEPS = [
  'baseline',
  'mine',
  'fine-tune',
  'embed',
  'fit-fields',
  'fit-fusion',
  'fit-ranker',
  'evaluate',
  'publish',
] as const;
export type Step = (typeof STEPS)[number];

/** A `tune` run trains on the live release's index. A `configure` run builds another index. */
export const RUN_STEPS = { tune: STEPS, configure: ['index', 'embed', 'evaluate', 'publish'] } as const;
export type RunKind = keyof typeof RUN_STEPS;

export type RunStatus = 'queued' | 'running' | 'succeeded' | 'failed' | 'cancelled';

export function isActive(status: RunStatus): boolean {
  return status === 'queued' || status === 'running';
}

export interface RunProgress {
  step: (typeof RUN_STEPS)[RunKind][number];
  /** How much of the step is done, from 0 to 1. */
  fraction: number;
  detail?: string;
}

/** A mined pair, to show what training sees. */
export interface MinedExample {
  query: string;
  positive: string;
  negatives: { id: string; isAntagonist: boolean }[];
}

/** What a run has found out so far. */
export interface RunDetails {
  device?: string;
  budgetMinutes?: number;
  /** By the estimate. */
  endsAtMs?: number;
  data?: DataVersion;
  examples?: MinedExample[];
  /** Thinned as the run goes on. */
  losses?: { step: number; loss: number }[];
  checkpoints?: TrainingReport['checkpoints'];
  pairsPerSecond?: number;
  /** The step that training went on from, after its trainer stopped. */
  resumedFrom?: number;
  texts?: IndexChange['texts'];
}
