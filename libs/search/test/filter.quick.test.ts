import { expect, test } from 'vitest';

import { compileFilter } from '../src/filter';

const document = {
  id: '7',
  language: 'en',
  fields: { title: 'Pump' },
  attributes: { price: '9.50', year: 2020, zip: '01234', tags: ['a', 'b'], sold: 'TRUE', day: '2024-03-01' },
};

test.each([
  [{ field: 'price', lt: 10 }, true],
  [{ field: 'price', eq: 9.5 }, true],
  [{ field: 'price', eq: '9.5' }, false],
  [{ field: 'Year', gte: 2020, lt: 2021 }, true],
  [{ field: 'year', gt: 2020 }, false],
  [{ field: 'zip', eq: '1234' }, false],
  [{ field: 'day', gte: '2024-01-01', lte: '2024-12-31' }, true],
  [{ field: 'sold', eq: true }, true],
  [{ field: 'year', eq: false }, false],
  [{ field: 'tags', in: ['b', 'z'] }, true],
  [{ field: 'tags', in: [] }, false],
  [{ field: 'title', gt: 0 }, false],
  [{ field: 'constructor', gte: '' }, false],
  [{ not: { field: 'absent', eq: 0 } }, true],
  [
    {
      and: [
        { field: 'id', eq: 7 },
        {
          or: [
            { field: 'language', eq: 'de' },
            { field: 'title', eq: 'Pump' },
          ],
        },
      ],
    },
    true,
  ],
  [{ or: [] }, false],
])('the filter %j is %s', (filter, expected) => {
  expect(compileFilter(filter)(document)).toBe(expected);
});

test('a number is read as people write it, unless it could be two numbers', () => {
  const passes = (price) =>
    compileFilter({ field: 'price', in: [1234.5, 1234, 1.234] })({ ...document, attributes: { price } });
  expect(['1234,5', '1,234.5', '1.234,5', '1\u00a0234,5', '1,234', ' '].map(passes)).toEqual([
    true,
    true,
    true,
    true,
    false,
    false,
  ]);
});
