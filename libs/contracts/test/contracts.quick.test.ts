import { byRank, filterSchema, languageSchema } from '@tandem/contracts';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';

test('ties go to the greater id by UTF-8 bytes, as in trec_eval', async () => {
  const id = fc.string({ unit: fc.constantFrom('a', 'é', '\uffee', '🌱'), maxLength: 3 });
  await fc.assert(
    fc.property(id, id, (a, b) => {
      expect(Math.sign(byRank({ id: a, score: 1 }, { id: b, score: 1 }))).toBe(
        Buffer.compare(Buffer.from(b), Buffer.from(a)),
      );
    }),
  );
});

test('language codes have one spelling', () => {
  expect(['en', 'EN', 'eng', 'en-GB', 'en_US'].map((code) => languageSchema.parse(code))).toEqual(Array(5).fill('en'));
  expect(languageSchema.safeParse('English').success).toBe(false);
});

test('a filter that is malformed, too deep or too wide is refused', () => {
  const leaf = { field: 'a', eq: 1 };
  const deep = Array.from({ length: 50_000 }).reduce((inner) => ({ not: inner }), leaf);
  const wide = { and: Array(100).fill({ or: [leaf, leaf, leaf] }) };
  const messageFor = (filter) => filterSchema.safeParse(filter).error?.issues[0].message;
  expect(messageFor({ and: [leaf, { not: leaf }] })).toBeUndefined();
  expect(messageFor(deep)).toMatch('nested 16 deep');
  expect(messageFor(wide)).toMatch('256 clauses');
  expect(messageFor({ field: 'a' })).toMatch('give a field with');
  expect(messageFor({ ...leaf, not: leaf })).toMatch('give a field with');
});
