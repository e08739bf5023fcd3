import { type Device, isOutOfMemory } from '@tandem/compute';
import { TandemError } from '@tandem/contracts';
import { logger } from '@tandem/runtime';
import type { Layout } from './packing';

const MIN_ROW_LENGTH = 64;

/** The shape of a pass on a device. It starts as large as suits the device, and shrinks until it fits its memory. */
export class PassLayout implements Layout {
  readonly rowLength: number;
  rowsPerPass: number;

  constructor(
    private readonly device: Device,
    longest: number,
  ) {
    this.rowLength = Math.ceil(Math.max(longest, MIN_ROW_LENGTH) / 16) * 16;
    this.rowsPerPass = Math.max(1, Math.floor(device.tokensPerPass / this.rowLength));
  }

  /** Runs `work`, and again with passes of half the size each time that the device runs out of memory. */
  async fitting<T>(work: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await work();
      } catch (cause) {
        if (!isOutOfMemory(cause)) throw cause;
        const problem = `The ${this.device.name} device ran out of memory`;
        if (this.rowsPerPass === 1) {
          const message = `${problem} on a single text. Free some, or use a smaller model or --device cpu.`;
          throw new TandemError('PRECONDITION_FAILED', message, { cause });
        }
        this.rowsPerPass >>= 1;
        logger().warn(`${problem}. Going on with ${this.rowsPerPass * this.rowLength} tokens a pass.`);
      }
    }
  }
}
