import { type Device, isOutOfMemory } from '@tandem/compute';
import { TandemError } from '@tandem/contracts';
import { logger } from '@tandem/runtime';
import type { Layout } from './packing';

const MIN_ROW_LENGTH = 64;
/** A pass takes a size that is already in use if that is at most this many times what it needs. */
const MAX_PADDING = 1.3;
/** A new size is this many times what its first pass needs, so that slightly larger passes fit it too. */
const HEADROOM = 1.08;

/** The shape of a pass on a device. It starts as large as suits the device, and shrinks until it fits its memory. */
export class PassLayout implements Layout {
  readonly rowLength: number;
  rowsPerPass: number;
  private sizes: number[] = [];

  constructor(
    private readonly device: Device,
    longest: number,
  ) {
    this.rowLength = Math.ceil(Math.max(longest, MIN_ROW_LENGTH) / 16) * 16;
    this.rowsPerPass = Math.max(1, Math.floor(device.tokensPerPass / this.rowLength));
  }

  /** Each size of pass is another recording, and on a GPU another set of buffers, so there are few. */
  roundUp(rows: number): number {
    const size = Math.min(...this.sizes.filter((each) => each >= rows));
    if (size <= rows * MAX_PADDING) return size;
    this.sizes.push(Math.min(this.rowsPerPass, Math.round(rows * HEADROOM)));
    return this.sizes.at(-1)!;
  }

  /** Runs `work`, and again with passes of half the size each time that the device runs out of memory. */
  async fitting<T>(work: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await work();
      } catch (cause) {
        if (!isOutOfMemory(cause)) throw cause;
        const problem = `The ${this.device.name} device ran out of memory`;
        const largest = Math.max(...this.sizes);
        if (largest <= 1) {
          const message = `${problem} on a single text. Free some, or use a smaller model or --device cpu.`;
          throw new TandemError('PRECONDITION_FAILED', message, { cause });
        }
        this.rowsPerPass = largest >> 1;
        this.sizes = [];
        logger().warn(`${problem}. Going on with ${this.rowsPerPass * this.rowLength} tokens a pass.`);
      }
    }
  }
}
