import type { Step } from '@tandem/contracts';
import type { StepContext } from './step-context';

type StepFunction<Input, Output> = (step: StepContext, input: Input) => Promise<Output>;

/**
 * Steps in order. Each is handed all that the earlier ones returned, and the compiler checks that this is what it asks
 * for. Results travel between jobs as JSON, so anything large is an artifact's key.
 */
export class StepChain<Results = object> {
  constructor(private readonly steps: ReadonlyMap<Step, StepFunction<never, object>> = new Map()) {}

  add<Output extends object>(name: Step, run: StepFunction<Results, Output>): StepChain<Results & Output> {
    return new StepChain(new Map(this.steps).set(name, run));
  }

  /** Returns what the next step is to be handed. */
  async run(name: Step, step: StepContext, handed: object): Promise<object> {
    return { ...handed, ...(await this.steps.get(name)!(step, handed as never)) };
  }
}
