import { type Change, type CollectionSource, type EncoderSpec, messageOf } from '@tandem/contracts';
import { decodeSegment, NeighbourGraph, VectorIndex } from '@tandem/dense';

/** A vector index that follows what trainers store for one encoder. */
export class FollowedVectors {
  readonly index: VectorIndex;
  private segments = 0;
  private graph: string | null = null;

  constructor(
    private readonly source: CollectionSource,
    private readonly encoder: EncoderSpec,
    width: number,
  ) {
    this.index = new VectorIndex(width);
  }

  apply({ id, document, textKeys }: Omit<Change, 'seq'>): void {
    if (document) this.index.set(id, this.encoder.fieldVectors ? textKeys : textKeys.slice(0, 1));
    else this.index.delete(id);
  }

  async catchUp(): Promise<void> {
    const { artifacts } = this.source;
    const { segments, graph } = await this.source.vectorsAfter(this.encoder.fingerprint, this.segments);
    for (const artifact of segments) {
      this.index.addVectors(decodeSegment(await artifacts.get(artifact)));
      this.segments++;
    }
    if (!graph || graph === this.graph) return;
    this.graph = graph;
    try {
      this.index.graph = NeighbourGraph.open(this.index.width, await artifacts.get(graph));
    } catch (error) {
      console.error(`Searching without the approximate index. ${messageOf(error)}`);
    }
  }
}
