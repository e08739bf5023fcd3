import { type Change, type CollectionSource, type EncoderSpec, isDamage, logger, messageOf } from '@tandem/contracts';
import { decodeSegment, NeighbourGraph, VectorIndex } from '@tandem/dense';

type Entry = Omit<Change, 'seq'>;

/** A vector index that follows what trainers store for one encoder. */
export class FollowedVectors {
  index: VectorIndex;
  /** What the index holds. With a segment missing, its rows no longer line up with a graph's. */
  private held = { generation: 0, segments: 0, graph: null as string | null, isWhole: true };

  constructor(
    private readonly source: CollectionSource,
    private readonly encoder: EncoderSpec,
    width: number,
    private readonly entries: () => Iterable<Entry>,
  ) {
    this.index = this.withDocuments(width);
  }

  apply({ id, document, textKeys }: Entry, index = this.index): void {
    if (document) index.set(id, this.encoder.fieldVectors ? textKeys : textKeys.slice(0, 1));
    else index.delete(id);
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
    for (const artifact of stored.segments) {
      const bytes = await this.read(artifact, stored.generation);
      if (bytes) index.addVectors(decodeSegment(bytes));
      else held.isWhole = false;
      held.segments++;
    }
    if (held.isWhole && stored.graph && stored.graph !== held.graph) {
      const bytes = await this.read(stored.graph, stored.generation);
      if (bytes) index.graph = NeighbourGraph.open(index.width, bytes);
      held.graph = stored.graph;
    }
    [this.index, this.held] = [index, held];
  }

  private withDocuments(width: number): VectorIndex {
    const index = new VectorIndex(width);
    for (const entry of this.entries()) this.apply(entry, index);
    return index;
  }

  private async read(artifact: string, generation: number): Promise<Uint8Array | undefined> {
    try {
      return await this.source.artifacts.get(artifact);
    } catch (error) {
      if (!isDamage(error)) throw error;
      logger().warn(`Rebuilding vectors. ${messageOf(error)}`);
      await this.source.reportDamage(this.encoder.fingerprint, generation);
      return undefined;
    }
  }
}
