import { type IndexSpec, TandemError } from '@tandem/contracts';
import type { Engine } from '@tandem/engines';
import type { Replica } from '@tandem/search';
import { sourceOf, type Store } from '@tandem/store';

export interface ReplicaLoan {
  replica: Replica;
  giveBack(): void;
}

interface Loaded {
  opening: Promise<Replica>;
  /** Set once it is open. Until then no write waits for it. */
  replica?: Replica;
  borrowers: number;
}

/** The indexes of one collection that a server has loaded. Releases with the same index share its replica. */
export class LoadedReplicas {
  private readonly loaded = new Map<number, Loaded>();

  constructor(
    private readonly store: Store,
    private readonly engine: Engine,
    private readonly collectionId: number,
    /** The latest write that the replicas have been asked to reach. */
    private seq: number,
  ) {}

  /** How many documents the collection has. */
  get size(): number {
    return Math.max(0, ...this.loaded.values().map(({ replica }) => replica?.size ?? 0));
  }

  /** The replica follows the writes until the last borrower gives it back. */
  async borrow(spec: IndexSpec): Promise<ReplicaLoan> {
    const source = await sourceOf(this.store, this.collectionId, spec);
    const entry = this.loaded.get(source.id) ?? {
      opening: this.engine.open(source, spec.lexical, this.seq),
      borrowers: 0,
    };
    this.loaded.set(source.id, entry);
    entry.borrowers++;
    const giveBack = (): void => {
      if (--entry.borrowers === 0) this.loaded.delete(source.id);
    };
    try {
      const isOpen = entry.replica !== undefined;
      const replica = (entry.replica = await entry.opening);
      // What was written while it opened has been acknowledged, and must not vanish when this replica takes over.
      if (!isOpen) await replica.catchUp(this.seq, 'keyword');
      return { replica, giveBack };
    } catch (error) {
      giveBack();
      throw error;
    }
  }

  /** Takes the writes up to `seq` to every replica that is open. One whose index has just been pruned is left behind. */
  async catchUp(seq: number, stage?: 'keyword' | 'vector'): Promise<void> {
    this.seq = Math.max(this.seq, seq);
    const catchUp = async ({ replica }: Loaded): Promise<void> => {
      await replica?.catchUp(seq, stage).catch((error: unknown) => {
        if (!(error instanceof TandemError && error.code === 'NOT_FOUND')) throw error;
      });
    };
    await Promise.all(this.loaded.values().map(catchUp));
  }
}
