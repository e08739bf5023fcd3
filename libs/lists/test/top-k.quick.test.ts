import { byRank } from '@tandem/contracts';
import { TopK } from '@tandem/lists';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';

test('TopK keeps what a full sort would, ties included', async () => {
  await fc.assert(
    fc.property(
      fc.array(fc.integer({ min: 0, max: 5 }), { maxLength: 80, size: 'max' }),
      fc.integer({ min: 1, max: 12 }),
      (scores, k) => {
        const all = scores.map((score, i) => ({ id: `d${i}`, score }));
        const top = new TopK(k);
        for (const { id, score } of all) if (score >= top.floor) top.offer(id, score);
        expect(top.ranked()).toEqual(all.toSorted(byRank).slice(0, k));
      },
    ),
  );
});
