/**
 * A capacity that keys share. A key gets more only while what it already holds is no more than what would stay free. So
 * one key alone stops at about half, a second at half of the rest, and there is room left for a newcomer.
 */
export class FairPool {
  private readonly held = new Map<string, number>();

  constructor(private free: number) {}

  /** `own` is what the asking request holds already. It does not count against it, so that one large request can run. */
  take(key: string, amount: number, own = 0): boolean {
    const held = this.held.get(key) ?? 0;
    if (held - own > this.free - amount) return false;
    this.held.set(key, held + amount);
    this.free -= amount;
    return true;
  }

  giveBack(key: string, amount: number): void {
    const held = (this.held.get(key) ?? 0) - amount;
    if (held > 0) this.held.set(key, held);
    else this.held.delete(key);
    this.free += amount;
  }
}
