import { z } from 'zod';
import type { Split } from './collection';
import type { Method } from './search';

export const DEVICES = ['auto', 'cpu', 'webgpu', 'tensorflow'] as const;
export type DeviceName = (typeof DEVICES)[number];

export const runSettingsSchema = z.strictObject({
  device: z.enum(DEVICES).default('auto'),
  /** The most minutes to spend on training. Embedding and evaluation come on top. */
  budgetMinutes: z.number().positive().max(10_080).default(15),
  promote: z.enum(['auto', 'always', 'never']).default('auto'),
  seed: z.int32().default(1),
  loss: z.enum(['infonce', 'symmetric']).default('infonce'),
  /** 0 keeps the encoder, and fits only the field weights and the fusion. */
  epochs: z.int().min(0).max(100).default(3),
  /** Whether to try encoding each field separately, which about doubles the embedding. */
  fieldVectors: z.boolean().default(true),
  batchSize: z.int().min(2).max(1024).default(32),
  learningRate: z.number().positive().max(0.1).default(1e-4),
  temperature: z.number().positive().default(0.05),
  dropout: z.number().min(0).max(0.9).default(0),
  /** Mined negatives for each pair in a batch. */
  negatives: z.int().min(0).max(8).default(1),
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
  'evaluate',
  'publish',
] as const;
export type Step = (typeof STEPS)[number];

export type RunStatus = 'queued' | 'running' | 'succeeded' | 'failed' | 'cancelled';

export function isActive(status: RunStatus): boolean {
  return status === 'queued' || status === 'running';
}

export interface RunProgress {
  step: Step;
  /** How much of the step is done, from 0 to 1. */
  fraction: number;
  detail?: string;
}

/** Means by metric name, such as `ndcg@10`. */
export type Metrics = Record<string, number>;

/** A paired comparison: the mean gain, its 95% interval and the two-sided p-value. */
export interface Comparison {
  gain: number;
  low: number;
  high: number;
  p: number;
}

export interface SplitReport {
  queries: number;
  /** The release that was live, by method. Its `static` has the alpha that is best on dev. */
  before: Record<string, Metrics>;
  after: Record<string, Metrics>;
  /** The live release as it served. */
  live: Metrics;
  /** The candidate's nDCG@10 against the live release's. */
  comparison: Comparison;
}

export interface TrainingReport {
  device: string;
  pairs: number;
  antagonistPairs: number;
  steps: number;
  pairsPerSecond: number;
  /** nDCG@10 of each checkpoint on the pooled dev candidates. Step 0 is the encoder that the run began with. */
  checkpoints: { step: number; score: number }[];
  keptStep: number;
}

export interface FieldReport {
  /** BM25F's nDCG@10 on dev with the old weights and with the learned ones. The better are kept. */
  lexical?: { before: number; learned: number };
  /** Each aggregation's nDCG@10 on dev, alone and mixed with BM25F. */
  aggregations?: Record<string, { dense: number; mixed: number }>;
}

export interface Report {
  baseRelease: number;
  method: Method;
  training?: TrainingReport;
  fields: FieldReport;
  splits: Partial<Record<Split, SplitReport>>;
}
