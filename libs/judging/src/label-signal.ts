/** Until this many documents are graded 0, unrelated documents mostly stand in for them. */
const UNRELATED_WEIGHT = 10;

export type PairKind = 'relevant' | 'not relevant' | 'unrelated';

/** Counts of values from 0 to `top`. A value between two whole numbers is shared between them. */
class Histogram {
  total = 0;
  private readonly counts: number[];

  constructor(private readonly top: number) {
    this.counts = new Array<number>(top + 2).fill(0);
  }

  add(value: number): void {
    const [bin, upper] = this.place(value);
    this.total++;
    this.counts[bin] += 1 - upper;
    this.counts[bin + 1] += upper;
  }

  /** `isCounted` takes out what this value itself added. */
  near(value: number, isCounted: boolean): number {
    const [bin, upper] = this.place(value);
    const own = Number(isCounted);
    return (1 - upper) * (this.counts[bin] - own * (1 - upper)) + upper * (this.counts[bin + 1] - own * upper);
  }

  private place(value: number): [bin: number, upper: number] {
    const clamped = Math.max(0, Math.min(this.top, value));
    return [Math.floor(clamped), clamped % 1];
  }
}

/**
 * One kind of evidence about a query and a document, weighed by how well it agrees with this collection's judgments.
 * Where right answers often share no word with their queries, a lack of shared words then says little.
 */
export class LabelSignal {
  private readonly seen: Record<PairKind, Histogram>;

  /** Its values run from 0 to `top`. */
  constructor(top: number) {
    this.seen = { relevant: new Histogram(top), 'not relevant': new Histogram(top), unrelated: new Histogram(top) };
  }

  observe(kind: PairKind, value: number): void {
    this.seen[kind].add(value);
  }

  /** The log of how much likelier `value` is if a pair's label is wrong than if it is right. */
  against(kind: PairKind, value: number, wasObserved = true): number {
    const { relevant, 'not relevant': irrelevant, unrelated } = this.seen;
    const [isRelevant, isIrrelevant] = [kind === 'relevant' && wasObserved, kind !== 'relevant' && wasObserved];
    const standIn = unrelated.near(value, false) / (unrelated.total || 1);
    const ifIrrelevant =
      (irrelevant.near(value, isIrrelevant) + UNRELATED_WEIGHT * standIn) /
      (irrelevant.total - Number(isIrrelevant) + UNRELATED_WEIGHT);
    const ifRelevant = relevant.near(value, isRelevant) / (relevant.total - Number(isRelevant) || 1);
    // A value that was never seen counts as seen once, so a handful of judgments cannot accuse one another.
    const least = 1 / (relevant.total + 1);
    const ratio = Math.log((ifRelevant + least) / (ifIrrelevant + least));
    return kind === 'relevant' ? -ratio : ratio;
  }
}
