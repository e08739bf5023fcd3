import { hash } from 'node:crypto';
import { queryKey, wordsKey } from '@tandem/contracts';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';

const seeded = { seed: 1, numRuns: 500 };

test.each([
  ['frozen pipe', 'Frozen  pipe '],
  ['frozen pipe', 'frozen pipe ?!'],
  ['frozen pipe', '\u200efrozen\u00a0pipe…'],
  ['Über Katzen', 'u\u0308ber katzen'],
  ['qué es', '¿Qué es?'],
  ['水管冻了', '水管冻了。'],
  ['C++ tutorial', 'ｃ＋＋ Tutorial.'],
])('%j and %j are one query', (a, b) => expect(queryKey(a)).toBe(queryKey(b)));

test.each([
  ['C++ tutorial', 'C# tutorial'],
  ['learn C++', 'learn C'],
  ['.net', 'net'],
  ['1.5', '1 5'],
  ['a cute', 'acute'],
])('%j and %j are two queries', (a, b) => expect(queryKey(a)).not.toBe(queryKey(b)));

test('case, spacing and closing punctuation never make a difference, and another symbol always does', async () => {
  const words = fc.array(fc.string({ unit: fc.constantFrom(...'abéж7水+#-'), minLength: 1 }), { minLength: 1 });
  const [space, closing] = [' \t\n\u00a0\u3000', '?!.。؟ '].map((all) =>
    fc.string({ unit: fc.constantFrom(...all), minLength: 1 }),
  );
  await fc.assert(
    fc.property(words, space, closing, (words, space, closing) => {
      const key = queryKey(words.join(' '));
      expect(queryKey(`${space}${words.join(space).toUpperCase()}${closing}`)).toBe(key);
      expect(queryKey(`${words.join(' ')}+`)).not.toBe(key);
    }),
    seeded,
  );
});

test("a key's words part is the key that stored releases hold", async () => {
  const stored = (text) => {
    const folded = text.normalize('NFKC').toLowerCase();
    return hash('sha256', (folded.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).join(' ')).slice(0, 16);
  };
  const tricky = fc.string({ unit: fc.constantFrom(...'aΣİß²+?¿. \u00ad\u200b\u200e\ufeff\u0301') });
  await fc.assert(
    fc.property(fc.oneof(tricky, fc.string({ unit: 'binary' })), (text) => wordsKey(queryKey(text)) === stored(text)),
    seeded,
  );
});
