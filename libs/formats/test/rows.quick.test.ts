import { fileWith } from '@tandem/testing';
import * as fc from 'fast-check';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, test } from 'vitest';
import { rowsOf } from '../src/rows';

async function read(name, content) {
  const rows = [];
  for await (const { cells } of rowsOf(fileWith(name, content), { isKnownColumn: (column) => column === 'id' }))
    rows.push([...cells.values()]);
  return rows;
}

describe('quotes', () => {
  test.each([
    ['at the end of the same column', 'id,title,text\n1,"Big,a\n2,Small,b\n3,Monitor 27",c\n4,Last,d\n'],
    ['inside a cell', 'id,title,text\n1,"Big,a\n2,Small,b\n3,27" monitor,c\n'],
    ['in another column', 'id,title,text\n1,"Big,a\n2,Small,b\n3,Monitor,27"\n'],
    ['in an earlier column, before an empty cell', 'id,title,text\n1,Big,"a\n2,27",\n'],
    ['in the last column', 'id,title\n1,"Big\n2,Small\n3,27"\n'],
    ['in the first column', 'title,id\n"Big,1\nMonitor 27",2\n'],
    ['after a comma that the quote was for', 'id,title,text\nA-1,"Big, wide,a\n\nB-22,Monitor 27",c\n'],
    ['among ids that are words', 'id;title;text\nbig;"Big;a\nwide-one;Monitor 27";c\n'],
    ['in two columns, among ids that are words', 'id,title\nlamp,"Big\ntv,Monitor 27"\n'],
    ['in a file with spaces after its commas', 'id, title\n1, "Big\n2, Small\n3, 27"\n'],
    ['after a word', 'id,title\n1,"Big\n2,so-called small"\n'],
    ['as the start of a quoted cell', 'id,title,text\n1,"Big,a\n2,"Small, thin",b\n'],
    ['nowhere', 'id,title,text\n1,"Big,a\n2,Small,b\n3,Thin,c\n'],
  ])('an unclosed quote is refused at its own line, when the next is %s', async (_, content) => {
    await expect(read('a.csv', content)).rejects.toThrow(/a\.csv:2: /);
  });

  test('the line is right far into a file', async () => {
    const rows = [...Array(9000).keys()].map((i) => `${i},"two\nlines"\n`).join('');
    await expect(read('a.csv', `id,text\n${rows}9000,"open\n9001,next\n`)).rejects.toThrow('a.csv:18002: Quote Not');
  });

  test('two stray quotes in a tab-separated file do not join its rows', async () => {
    expect(await read('a.tsv', 'id\ttext\n1\t"Big\n2\tSmall\n3\t27"\n')).toEqual([
      ['1', '"Big'],
      ['2', 'Small'],
      ['3', '27"'],
    ]);
  });

  test.each(['27"', 'a 27" by 15" screen', '"Weird Al" sings', 'say "hi"'])('%s needs no quoting', async (text) => {
    expect(await read('a.csv', `id,text\n1,${text}\n2,${text}\n`)).toEqual([
      ['1', text],
      ['2', text],
    ]);
  });

  test.each([
    '12 High St\nSpringfield, IL 62704',
    'It opened in\n2019, he said',
    '"Hello"\nworld, again',
    'Sizes:\n24", 27"',
    'Price\nEUR 12,50',
  ])('the quoted cell %j keeps its lines', async (text) => {
    expect(await read('a.csv', `id,text\n1,"${text.replaceAll('"', '""')}"\n`)).toEqual([['1', text]]);
  });

  test('wherever a quote is left open, no row is lost without an error', async () => {
    const cell = fc.constantFrom('plain', 'two words', '27"', 'a 27" screen', '"a, b"', '""', '3');
    const table = fc.array(fc.tuple(cell, cell), { minLength: 2, maxLength: 6 });
    const property = fc.property(table, fc.nat(), fc.nat(1), async (rows, row, column) => {
      const lines = rows.map((cells, i) => [i, ...(i === row % rows.length ? cells.with(column, '"open') : cells)]);
      const outcome = await read('a.csv', `id,title,text\n${lines.join('\n')}\n`).catch(({ message }) => message);
      if (Array.isArray(outcome)) expect(outcome).toHaveLength(rows.length);
      else expect(outcome).toContain(`a.csv:${2 + (row % rows.length)}: `);
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

describe('Parquet', () => {
  const parquet = (schema, data) =>
    new Uint8Array(
      parquetWriteBuffer({
        schema: [{ name: 'root', num_children: 1 }, ...schema],
        columnData: [{ name: 'value', data }],
      }),
    );
  const column = async (element, data) => {
    const rows = await read('a.parquet', parquet([{ name: 'value', repetition_type: 'OPTIONAL', ...element }], data));
    return rows.map(([value]) => value);
  };
  const bytes = (length) => ({ type: 'FIXED_LEN_BYTE_ARRAY', type_length: length });
  const decimal = (precision, scale) => ({ converted_type: 'DECIMAL', precision, scale });
  const time = (type, isAdjustedToUTC) => ({ type: 'INT64', logical_type: { type, isAdjustedToUTC, unit: 'MICROS' } });
  const LONG = 12345678901234567890123456789012345678n;
  const MORNING = BigInt(Date.UTC(2024, 2, 1, 10)) * 1000n;

  test.each([
    ['long decimals', { ...bytes(16), ...decimal(38, 0) }, [LONG, -LONG, 70n], [`${LONG}`, `-${LONG}`, 70]],
    [
      'decimals of a large scale',
      { ...bytes(16), ...decimal(38, 18) },
      [1999n * 10n ** 16n, 100n * 10n ** 18n, 0n, 1234567890123456789n],
      [19.99, 100, 0, '1.234567890123456789'],
    ],
    ['decimals in integers', { type: 'INT64', ...decimal(18, 2) }, [1990n, -5n], [19.9, -0.05]],
    ['dates', { type: 'INT32', converted_type: 'DATE' }, [new Date('2024-03-01')], ['2024-03-01']],
    ['floats', { type: 'FLOAT' }, [19.99, 0.1, 16777216, -1e-7], [19.99, 0.1, 16777216, -1e-7]],
    ['half floats', { ...bytes(2), logical_type: { type: 'FLOAT16' } }, [0.1, 0, -2.5], [0.1, 0, -2.5]],
    ['bytes', bytes(3), [Buffer.from('EUR'), Buffer.from([0, 171, 255])], ['EUR', '00abff']],
    ['bytes of any length', { type: 'BYTE_ARRAY' }, [Buffer.from('café'), Buffer.from([255, 1])], ['café', 'ff01']],
    [
      'instants',
      time('TIMESTAMP', true),
      [MORNING, MORNING + 123456n, -1n],
      ['2024-03-01T10:00:00.000Z', '2024-03-01T10:00:00.123456Z', '1969-12-31T23:59:59.999999Z'],
    ],
    [
      'JSON numbers',
      { type: 'BYTE_ARRAY', converted_type: 'JSON' },
      [[1, 0.5, 1e20]],
      [[1, 0.5, `1${'0'.repeat(20)}`]],
    ],
    ['local times', time('TIMESTAMP', false), [MORNING], ['2024-03-01T10:00:00']],
    ['times of day', time('TIME', false), [37_800_500_000n], ['10:30:00.5']],
  ])('%s are read as they were written', async (_, element, written, expected) => {
    expect(await column(element, [...written, null])).toEqual([...expected, null]);
  });

  test('so are values inside lists and structs', async () => {
    const schema = [
      { name: 'value', repetition_type: 'OPTIONAL', converted_type: 'LIST', num_children: 1 },
      { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
      { name: 'element', repetition_type: 'OPTIONAL', num_children: 2 },
      { name: 'price', repetition_type: 'OPTIONAL', type: 'FLOAT' },
      { name: 'code', repetition_type: 'OPTIONAL', ...bytes(16), ...decimal(38, 0) },
    ];
    expect(await read('a.parquet', parquet(schema, [[{ price: 19.99, code: LONG }], []]))).toEqual([
      [[{ price: 19.99, code: `${LONG}` }]],
      [[]],
    ]);
  });

  test('any price of up to six digits survives as a float', async () => {
    const cents = await fc.sample(fc.integer({ min: -999_999, max: 999_999 }), { seed: 1, numRuns: 2000 });
    const prices = cents.map((n) => n / 100);
    expect(await column({ type: 'FLOAT' }, prices)).toEqual(prices);
  });
});
