import type { Artifacts, EncoderSpec, ReleaseSpec, Scored } from '@tandem/contracts';
import type { Encoder } from '@tandem/dense';
import type { Blend } from '@tandem/fusion';
import type { z } from 'zod';
import type { Retrieval } from '../retrieval';

/** What a method makes of one query. */
export interface Fusion {
  blend: Blend;
  /** The lists before they were normalised. */
  raw: Partial<Record<keyof Blend, { top: Scored[]; union: Scored[] }>>;
  alpha?: number;
  /** QDAP's logit for each alpha. */
  logits?: number[];
  /** The blend's order, where the method already has it. */
  ordered?: Scored[];
  /** The learned ranker's reasons for a hit. */
  effects?: (id: string) => Record<string, number>;
}

/** Ranks each query of a batch. */
export type Fuser = (retrieval: Retrieval) => Promise<Fusion[]>;

export interface LoadedMethod {
  fuse: Fuser;
  /** For a method that has a judgment memory: the same with that off. */
  fuseWithoutMemory?: Fuser;
  /** Loads whatever would otherwise wait for the first query. */
  preload?(): Promise<unknown>;
}

/** What a method may use while it loads. */
export interface ReleaseLoader {
  spec: ReleaseSpec;
  artifacts: Artifacts;
  /** The encoder stays loaded until the release is closed. */
  openEncoder(spec: EncoderSpec): Promise<Encoder>;
}

/** The search options that only some methods read. */
export const METHOD_OPTIONS = ['alpha', 'normalisation'] as const;

/** A way to rank. `State` is what a release stores for it. Any artifact whose key is in the state is kept with the release. */
export interface MethodModule<State extends object = object> {
  needsEncoder: boolean;
  options?: readonly (typeof METHOD_OPTIONS)[number][];
  /** Without an `initial` state, the method is unavailable until a tuning run has fitted it. */
  state?: { schema: z.ZodType<State>; initial?: State };
  /** A method that stores nothing is given an empty state. */
  load(state: State, release: ReleaseLoader): Promise<LoadedMethod>;
}
