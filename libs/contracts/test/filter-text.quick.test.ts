import { parseFilter, textCondition } from '@tandem/contracts';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';

test.each([
  ['year>=2000', { field: 'year', gte: 2000 }],
  ['price=9.50', { field: 'price', eq: 9.5 }],
  ['version="1.10"', { field: 'version', eq: '1.10' }],
  ['size=27"', { field: 'size', eq: '27"' }],
  ['genre!=Horror', { not: { field: 'genre', eq: 'Horror' } }],
])('%s is read', (text, filter) => expect(parseFilter(text)).toEqual(filter));

test('a condition for a text asks for exactly that text, as briefly as it can', async () => {
  expect([textCondition('genre', 'Horror'), textCondition('version', '1.10')]).toEqual([
    'genre=Horror',
    'version="1.10"',
  ]);
  const awkward = fc.string({ unit: fc.constantFrom(...'a1.0 "\\=<!{\n\u007f', 'true'), maxLength: 5 });
  const property = fc.property(awkward, awkward, (field, text) => {
    expect(parseFilter(textCondition(field, text))).toEqual({ field, eq: text });
  });
  await fc.assert(property, { seed: 1, numRuns: 3000 });
});
