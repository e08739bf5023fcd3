import { byRank, type Scored } from '@tandem/contracts';

/** The `k`-th greatest of a stream of numbers, from a heap of the greatest `k`. */
export class KthBest {
  /** Minus infinity until there have been `k`. */
  value = -Infinity;
  private readonly heap: number[] = [];

  constructor(private readonly k: number) {}

  offer(score: number): void {
    const { heap, k } = this;
    if (heap.length < k) {
      if (heap.push(score) < k) return;
      for (let at = (k >> 1) - 1; at >= 0; at--) this.sink(at, heap[at]);
    } else if (score > this.value) {
      this.sink(0, score);
    }
    this.value = heap[0];
  }

  private sink(at: number, score: number): void {
    const { heap } = this;
    for (let child = 2 * at + 1; child < heap.length; at = child, child = 2 * at + 1) {
      if (child + 1 < heap.length) child += Number(heap[child + 1] < heap[child]);
      if (heap[child] >= score) break;
      heap[at] = heap[child];
    }
    heap[at] = score;
  }
}

/** Only ties fill the buffer this far, as a multiple of `k`. */
const BUFFERED = 32;

/** Collects the best `k` of a stream. Callers skip whatever scores under `floor`, which is nearly everything. */
export class TopK {
  floor = -Infinity;
  private readonly kth: KthBest;
  private offered: Scored[] = [];

  constructor(private readonly k: number) {
    this.kth = new KthBest(k);
  }

  offer(id: string, score: number): void {
    this.kth.offer(score);
    this.floor = this.kth.value;
    if (this.offered.push({ id, score }) > BUFFERED * this.k) this.ranked();
  }

  ranked(): Scored[] {
    this.offered = this.offered.filter(({ score }) => score >= this.floor).sort(byRank);
    this.offered.splice(this.k);
    return this.offered;
  }
}
