import { TandemError } from '@tandem/contracts';

export function refuseRepeats(kind: string, ids: readonly string[]): void {
  const seen = new Set<string>();
  const repeated = ids.find((id) => seen.size === seen.add(id).size);
  if (repeated !== undefined) throw new TandemError('BAD_REQUEST', `The ${kind} "${repeated}" is given twice.`);
}
