import { duration } from '@tandem/contracts';
import { SingleBar } from 'cli-progress';

const LOG_EVERY_MS = 15_000;

/** Progress on standard error: a bar on a terminal, and a line now and then in a log. Each new label starts a new bar. */
export class Progress {
  private bar?: SingleBar;
  private stage = { label: '', startMs: 0, startFraction: 0, shown: 0 };

  show(label: string, fraction: number, detail = ''): void {
    if (label !== this.stage.label || !this.bar) this.begin(label, fraction);
    const { stage } = this;
    // Shards report side by side, and the bar must not go back.
    stage.shown = Math.max(stage.shown, fraction);
    const gained = stage.shown - stage.startFraction;
    const left =
      gained > 0 ? `${duration(((performance.now() - stage.startMs) * (1 - stage.shown)) / gained)} left` : '';
    this.bar!.update(stage.shown, { notes: [left, detail].filter(Boolean).join(', ') });
  }

  /** Ends the bar in hand, as complete unless the work failed. */
  end(completed = true): void {
    if (completed) this.bar?.update(1, { notes: `in ${duration(performance.now() - this.stage.startMs)}` });
    this.bar?.stop();
    this.bar = undefined;
  }

  private begin(label: string, fraction: number): void {
    this.end();
    this.stage = { label, startMs: performance.now(), startFraction: fraction, shown: fraction };
    const format = `${label.padEnd(10)} {bar} {percentage}% {notes}`;
    const looks = { barsize: 24, barCompleteChar: '█', barIncompleteChar: '░', linewrap: true, gracefulExit: false };
    this.bar = new SingleBar({ format, ...looks, noTTYOutput: true, notTTYSchedule: LOG_EVERY_MS });
    this.bar.start(1, fraction, { notes: '' });
  }
}

export async function withProgress<T>(work: (progress: Progress) => Promise<T>): Promise<T> {
  const progress = new Progress();
  try {
    const result = await work(progress);
    progress.end();
    return result;
  } finally {
    progress.end(false);
  }
}
