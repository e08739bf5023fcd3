import type { Change, CollectionSource, EncoderSpec, StoredVectors } from '@tandem/contracts';
import { decodeSegment, NeighbourGraph, rowsFrom, VectorIndex } from '@tandem/dense';
import { inGroupsOf } from '@tandem/lists';
import { forEachYielding } from '@tandem/runtime';
import pLimit from 'p-limit';
import { readVectors, slotKeys, vectorsSince } from '../stored-vectors';
import type { HeldDocuments } from './held-documents';

const SEGMENTS_READ_AT_ONCE = 16;

/** One generation of a vector space, as far as it has been read. */
interface Held {
  index: VectorIndex;
  generation?: number;
  /** The number of the last segment, and the rows up to its end. */
  segment: number;
  rows: number;
  graph?: string;
  /** With a segment missing, the rows no longer line up with a graph's. */
  isWhole: boolean;
}

function blank(width: number, generation?: number): Held {
  return { index: new VectorIndex(width), generation, segment: 0, rows: 0, isWhole: true };
}

/** A vector index that follows what trainers store for one encoder. Writes may be applied while it catches up. */
export class FollowedVectors {
  private held: Held;
  /** The next generation, while it is loaded. The old one goes on answering. */
  private next?: Held;
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly source: CollectionSource,
    private readonly encoder: EncoderSpec,
    width: number,
    private readonly documents: HeldDocuments,
  ) {
    this.held = blank(width);
  }

  get index(): VectorIndex {
    return this.held.index;
  }

  /** Whether it has caught up once. */
  get isLoaded(): boolean {
    return this.held.generation !== undefined;
  }

  apply({ id, body, textKeys }: Change): void {
    for (const { index } of this.next ? [this.held, this.next] : [this.held]) {
      if (body) index.set(id, slotKeys(this.encoder, textKeys));
      else index.delete(id);
    }
  }

  catchUp(): Promise<void> {
    return this.inTurn(async () => {
      const stored = await vectorsSince(this.source, this.encoder, this.held.generation, this.held.segment);
      if (stored.generation === this.held.generation) return this.read(this.held, stored);
      const next = (this.next = blank(this.index.width, stored.generation));
      try {
        const { places, textKeys } = this.documents;
        await forEachYielding(places.keys(), (id) => {
          if (places.has(id)) next.index.set(id, slotKeys(this.encoder, textKeys[places.get(id)!]));
        });
        await this.read(next, stored);
        this.held = next;
      } finally {
        this.next = undefined;
      }
    });
  }

  private async read(held: Held, { generation, segments, numbers, graph }: StoredVectors): Promise<void> {
    const read = (artifact: string): Promise<Uint8Array | undefined> =>
      readVectors(this.source, this.encoder, artifact, generation);
    let done = 0;
    for (const artifacts of inGroupsOf(SEGMENTS_READ_AT_ONCE, segments)) {
      for (const bytes of await Promise.all(artifacts.map(read))) {
        if (bytes) {
          const segment = rowsFrom(decodeSegment(bytes), held.rows);
          held.index.addVectors(segment);
          held.rows += segment.spans.length / 2;
        } else held.isWhole = false;
        held.segment = numbers[done++];
      }
    }
    if (held.isWhole && graph && graph !== held.graph) {
      const bytes = await read(graph);
      if (bytes) held.index.graph = NeighbourGraph.open(held.index.width, bytes);
      held.graph = graph;
    }
  }
}
