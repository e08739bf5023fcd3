import type { Skipped } from '@tandem/contracts';

const NAMED = 50;

/** What an import leaves out, by the reason why. */
export class Skips {
  private readonly byReason = new Map<string, Skipped>();

  add(reason: string, name: string): void {
    const skipped = this.byReason.get(reason) ?? { reason, count: 0, names: [] };
    this.byReason.set(reason, skipped);
    if (skipped.count++ < NAMED) skipped.names.push(name);
  }

  all(): Skipped[] {
    return [...this.byReason.values()];
  }
}
