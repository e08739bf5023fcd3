const WARM_UP_SHARE = 0.1;

/**
 * Paces a run that must end after `steps` steps or `budgetMs`, whichever comes first. Progress is the further of
 * the two, so the learning rate has always decayed by the end, however slow the machine turns out to be.
 */
export class Schedule {
  step = 0;
  private startMs: number;

  constructor(
    private readonly steps: number,
    private readonly budgetMs: number,
    private readonly nowMs: () => number = () => performance.now(),
  ) {
    this.startMs = nowMs();
  }

  get spentMs(): number {
    return this.nowMs() - this.startMs;
  }

  /** Goes on from where another schedule was. */
  resume(step: number, spentMs: number): void {
    this.step = step;
    this.startMs = this.nowMs() - spentMs;
  }

  /** From 0 to 1. The run is over at 1, which it reaches early if one more step would pass the budget. */
  get progress(): number {
    if (this.step === 0) return 0;
    const spent = this.spentMs / this.budgetMs;
    return spent + spent / this.step > 1 ? 1 : Math.min(1, Math.max(spent, this.step / this.steps));
  }

  /** Multiplies the learning rate for the next step: up in a line, then down in a line, taken at the step's middle. */
  get rateFactor(): number {
    const { progress, step } = this;
    const middle = progress + (step ? progress / step : 1 / this.steps) / 2;
    return Math.max(0, Math.min(middle / WARM_UP_SHARE, (1 - middle) / (1 - WARM_UP_SHARE)));
  }
}
