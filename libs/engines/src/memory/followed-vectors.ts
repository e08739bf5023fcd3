import { type Change, type CollectionSource, type EncoderSpec, inGroupsOf } from '@tandem/contracts';
import { decodeSegment, NeighbourGraph, VectorIndex } from '@tandem/dense';

import { readVectors, slotKeys } from '../stored-vectors';
import type { HeldDocuments } from './held-documents';

const SEGMENTS_READ_AT_ONCE = 16;

/** A vector index that follows what trainers store for one encoder. */
export class FollowedVectors {
  index: VectorIndex;
  /** What the index holds. With a segment missing, its rows no longer line up with a graph's. */
  private held = { generation: 0, segments: 0, graph: null as string | null, isWhole: true };

  constructor(
    private readonly source: CollectionSource,
    private readonly encoder: EncoderSpec,
    width: number,
    private readonly documents: HeldDocuments,
  ) {
    this.index = this.withDocuments(width);
  }

  apply({ id, body, textKeys }: Change): void {
    if (body) this.index.set(id, slotKeys(this.encoder, textKeys));
    else this.index.delete(id);
  }

  /** A space that has been mended is loaded anew, while the old index goes on answering. */
  async catchUp(): Promise<void> {
    let { index, held } = this;
    let stored = await this.source.vectorsAfter(this.encoder.fingerprint, held.segments);
    if (stored.generation !== held.generation) {
      stored = await this.source.vectorsAfter(this.encoder.fingerprint, 0);
      [index, held] = [
        this.withDocuments(index.width),
        { generation: stored.generation, segments: 0, graph: null, isWhole: true },
      ];
    }
    const read = (artifact: string): Promise<Uint8Array | undefined> =>
      readVectors(this.source, this.encoder, artifact, stored.generation);
    for (const artifacts of inGroupsOf(SEGMENTS_READ_AT_ONCE, stored.segments)) {
      for (const bytes of await Promise.all(artifacts.map(read))) {
        if (bytes) index.addVectors(decodeSegment(bytes));
        else held.isWhole = false;
        held.segments++;
      }
    }
    if (held.isWhole && stored.graph && stored.graph !== held.graph) {
      const bytes = await read(stored.graph);
      if (bytes) index.graph = NeighbourGraph.open(index.width, bytes);
      held.graph = stored.graph;
    }
    [this.index, this.held] = [index, held];
  }

  private withDocuments(width: number): VectorIndex {
    const index = new VectorIndex(width);
    const { places, textKeys } = this.documents;
    for (const [id, place] of places) index.set(id, slotKeys(this.encoder, textKeys[place]));
    return index;
  }
}
