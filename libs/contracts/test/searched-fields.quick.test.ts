import { withFields } from '@tandem/contracts';
import { expect, test } from 'vitest';

const document = {
  id: 'sku-1',
  fields: { title: 'Kettle', text: 'Boils water' },
  attributes: { brand: 'Acme', Shelf: 'top', tags: ['red', 'steel'], year: 2020 },
  language: 'en',
};

test('the named values become fields, and the others attributes', () => {
  expect(withFields(document, ['id', 'title', 'brand', 'shelf', 'tags', 'year', 'absent'])).toEqual({
    id: 'sku-1',
    fields: { id: 'sku-1', title: 'Kettle', brand: 'Acme', shelf: 'top', tags: 'red, steel', year: '2020' },
    attributes: { text: 'Boils water', Shelf: 'top', tags: ['red', 'steel'], year: 2020 },
    language: 'en',
  });
});

test.each([[['brand']], [['tags', 'year', 'text']], [['id', 'constructor', '__proto__']]])(
  'going to %j and back gives the same document',
  (names) => {
    expect(withFields(withFields(document, names), ['title', 'text'])).toEqual(document);
  },
);

test('a field and an attribute of one name are both kept, and only the field is searched', () => {
  const twins = { id: 'a', fields: { title: 'One', text: 'Body' }, attributes: { title: 'Other' } };
  expect(withFields(twins, ['text'])).toEqual(twins);
  expect(withFields(twins, ['title']).fields).toEqual({ title: 'One' });
});
