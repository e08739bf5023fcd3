import type { Device, Random } from '@tandem/compute';
import type { Artifacts, DeviceName, EvaluatedMethod, JudgedQuery, RunSettings } from '@tandem/contracts';
import type { HeldOutScores, Roles } from '@tandem/evaluation';
import type { Candidates } from '@tandem/fusion';
import type { Searcher } from '@tandem/search';
import type { Progress } from '../retrieve-judged';

export interface RetrievedQuery extends JudgedQuery {
  vector: Float32Array;
  candidates: Candidates;
  /** Its nDCG@10 at every alpha. */
  curve: number[];
}

/** What a fitter has to work with. */
export interface FitContext {
  /** The candidate release, as far as it has been made. */
  searcher: Searcher;
  /** Judged queries that the encoder did not train on. A fit learns from these, and is scored on them in folds. */
  queries: JudgedQuery[];
  /** The same queries with what the retrievers found for them. Only for a method that needs an encoder. */
  retrieved: () => Promise<RetrievedQuery[]>;
  /** Every query that a fit may learn from. The encoder flatters those that it trained on. */
  training: Pick<Roles<JudgedQuery>, 'encoder' | 'fusion'>;
  settings: Pick<RunSettings, 'memory'>;
  artifacts: Artifacts;
  /** The run's device, unless another is named. */
  device: (name?: DeviceName) => Promise<Device>;
  random: Random;
  /** For a fit that trains for as long as it may. */
  budgetMs: number;
  report: Progress;
}

export interface Fit<State = object | undefined> {
  /** What the release stores for the method. */
  state: State;
  /** For each of the context's `queries`, its nDCG@10 under a fit that did not see it. The run chooses a method by these. */
  heldOut: HeldOutScores;
  /** The same for other ways to run the method, which are only reported. */
  variants?: Partial<Record<EvaluatedMethod, HeldOutScores>>;
}

export type Fitter<State = object | undefined> = (context: FitContext) => Promise<Fit<State>>;
