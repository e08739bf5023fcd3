import { expect, test } from 'vitest';
import { Column } from '../src/memory/column';
import { Columns } from '../src/memory/columns';
import { HeldDocuments } from '../src/memory/held-documents';

function columnsOf(attributesById) {
  const held = new HeldDocuments([]);
  const columns = new Columns(held);
  const write = (id, attributes) =>
    columns.follow(held.apply({ id, seq: 1, textKeys: [], body: JSON.stringify({ id, fields: {}, attributes }) }));
  for (const [id, attributes] of Object.entries(attributesById)) write(id, attributes);
  const passing = async (filter) => held.ids.filter((await columns.select(filter)).has);
  return { columns, write, passing };
}

test('values too long to keep are still filtered and counted, and follow the writes', async () => {
  const long = 'x'.repeat(20_000);
  const { columns, write, passing } = columnsOf({ a: { tags: [long, 'red'] }, b: { tags: 'red' }, c: { tags: long } });
  expect(await passing({ field: 'tags', eq: 'red' })).toEqual(['a', 'b']);
  write('c', { tags: ['red', long] });
  expect(await passing({ field: 'tags', eq: 'red' })).toEqual(['a', 'b', 'c']);
  const { facets } = await columns.facets(['a', 'b', 'c'], undefined, ['tags'], 1);
  expect(facets).toEqual([{ field: 'tags', values: [{ value: 'red', count: 3 }], other: 2, missing: 0 }]);
});

test('a column of text stops growing, and still tests every document', () => {
  const valuesAt = (place) => [`${place} `.padEnd(10_000, 'x')];
  const column = new Column(5000, valuesAt);
  for (let place = 0; place < 5000; place++) column.set(place, valuesAt(place));
  expect(column.lists.length).toBeLessThan(2000);
  const passes = column.tester(([text]) => /^(7|4999) /.test(text));
  expect([7, 8, 4998, 4999].map(passes)).toEqual([true, false, false, true]);
});

test('a name is read in its own spelling where a document has that, and otherwise in lower case', async () => {
  const { write, passing } = columnsOf({ a: { colour: 'red' }, b: { colour: 'blue' } });
  expect(await passing({ field: 'Colour', eq: 'red' })).toEqual(['a']);
  write('b', { Colour: 'red', colour: 'blue' });
  expect(await passing({ field: 'Colour', eq: 'red' })).toEqual(['a', 'b']);
  expect(await passing({ field: 'COLOUR', eq: 'red' })).toEqual(['a']);
});
