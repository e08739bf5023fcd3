import { byRank, type Scored } from './search';

/**
 * Collects the best `k` of a stream. Callers skip whatever scores under `floor`, which is nearly everything,
 * so the buffer fills, and is sorted and halved, only a few times.
 */
export class TopK {
  floor = -Infinity;
  private readonly best: Scored[] = [];

  constructor(private readonly k: number) {}

  offer(id: string, score: number): void {
    if (this.best.push({ id, score }) >= 2 * this.k) this.floor = this.ranked()[this.k - 1].score;
  }

  ranked(): Scored[] {
    this.best.sort(byRank).splice(this.k);
    return this.best;
  }
}
