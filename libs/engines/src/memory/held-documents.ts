import { type Change, type Document, documentIn, withFields } from '@tandem/contracts';
import { Numbering } from '@tandem/lists';
import { forEachYielding } from '@tandem/runtime';

const SLAB_BYTES = 2 ** 16;
const MAX_SHARING_BYTES = SLAB_BYTES / 8;

/**
 * A collection's documents, each in a numbered place. They are kept as JSON outside the JavaScript heap, and parsed when
 * asked for. That loads several times as fast, and neither Node's heap limit nor its collector sees the text.
 */
export class HeldDocuments {
  private readonly numbering = new Numbering();
  readonly places = this.numbering.numbers;
  /** By place. A free place has no id. */
  readonly ids = this.numbering.ids;
  readonly textKeys: string[][] = [];
  private readonly bodies: (Buffer | undefined)[] = [];
  private slab = Buffer.alloc(0);
  private used = 0;
  /** The bytes of the live documents, and of those that were replaced or deleted since the last `repack`. */
  private readonly bytes = { live: 0, dead: 0 };

  /** Documents are handed out with these fields. */
  constructor(private readonly fields: readonly string[]) {}

  /** Returns the place that has changed, if any has. */
  apply({ id, body, textKeys }: Change): number | undefined {
    let place = this.places.get(id);
    const replaced = place === undefined ? 0 : this.bodies[place]!.length;
    this.bytes.live -= replaced;
    this.bytes.dead += replaced;
    if (body === null) {
      if (place === undefined) return undefined;
      this.numbering.delete(id);
      this.bodies[place] = undefined;
      this.textKeys[place] = [];
      return place;
    }
    place ??= this.numbering.add(id);
    this.textKeys[place] = textKeys;
    this.bodies[place] = this.stored(body);
    this.bytes.live += this.bodies[place]!.length;
    return place;
  }

  at(place: number | undefined): Document | undefined {
    const body = place === undefined ? undefined : this.bodies[place];
    return body && withFields(documentIn(body.toString()), this.fields);
  }

  /** One live document keeps its whole slab. So once more is dead than live, the live ones move to new slabs. */
  async repack(): Promise<void> {
    if (this.bytes.dead < Math.max(this.bytes.live, SLAB_BYTES)) return;
    this.bytes.dead = 0;
    await forEachYielding(this.bodies.entries(), ([place, body]) => {
      if (body && body.length <= MAX_SHARING_BYTES) this.bodies[place] = this.stored(body.toString());
    });
  }

  /** A slab is freed with the last of its documents. */
  private stored(body: string): Buffer {
    const length = Buffer.byteLength(body);
    if (length > MAX_SHARING_BYTES) return Buffer.from(body);
    if (this.used + length > this.slab.length) [this.slab, this.used] = [Buffer.allocUnsafeSlow(SLAB_BYTES), 0];
    return this.slab.subarray(this.used, (this.used += this.slab.write(body, this.used)));
  }
}
