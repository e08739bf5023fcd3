import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import {
  ImportReader,
  planImport,
  readQrels,
  readQueries,
  readRun,
  runLines,
  writeBeir,
  writeSpreadsheets,
} from '@tandem/formats';
import { dataFolder, fileWith, folderWith, jsonLines } from '@tandem/testing';
import * as fc from 'fast-check';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { describe, expect, test } from 'vitest';

async function read(paths, options = {}) {
  const all = { documents: [], queries: [], judgments: [] };
  for await (const batch of new ImportReader(await planImport({ paths: [paths].flat() }), options).batches()) {
    for (const [kind, items] of Object.entries(batch)) all[kind].push(...items);
  }
  return { ...all, judgments: all.judgments.map(({ queryId, documentId, grade }) => ({ queryId, documentId, grade })) };
}

const records = [
  { id: '007', title: 'Vent, "roof"', text: 'Öffnet; weit' },
  { id: 'b', title: 'Pump', text: 'two\nlines' },
];
const documents = records.map(({ id, ...fields }) => ({ id, fields }));
const csv = 'id,title,text\n007,"Vent, ""roof""",Öffnet; weit\nb,Pump,"two\nlines"\n';
const columnData = ['id', 'title', 'text'].map((name) => ({
  name,
  data: records.map((record) => record[name]),
  type: 'STRING',
}));

test.each([
  ['clean.jsonl', jsonLines(records)],
  ['zipped.jsonl.gz', gzipSync(jsonLines(records))],
  ['windows.jsonl', `\ufeff${jsonLines(records).replaceAll('\n', '\r\n\r\n')}`],
  ['lines.json', jsonLines(records)],
  ['array.json', JSON.stringify(records, null, 2)],
  ['wrapped.json', JSON.stringify({ version: 1, tags: ['x'], documents: records })],
  ['clean.csv', csv],
  ['windows.csv', `\ufeff${csv.replaceAll('\n', '\r\n')}`],
  ['titled.csv', `Help desk, March\n,,\n${csv.replace('id,title,text', 'ID, Title ,TEXT')}\n,,\n`],
  ['semicolons.csv', 'sep=;\nid;title;text;\n007;"Vent, ""roof""";"Öffnet; weit";\n\nb;Pump;"two\nlines";\n'],
  ['reordered.csv', 'text,id,title\nÖffnet; weit , 007,"Vent, ""roof"""\n"two\nlines",b,Pump\n'],
  ['quoted.tsv', 'id\ttitle\ttext\n007\t"Vent, ""roof"""\tÖffnet; weit\nb\tPump\t"two\nlines"\n'],
  ['table.parquet', new Uint8Array(parquetWriteBuffer({ columnData, rowGroupSize: 1 }))],
])('%s gives the same documents', async (name, content) => {
  expect(JSON.stringify((await read(fileWith(name, content))).documents)).toBe(JSON.stringify(documents));
});

test('a quote in a file that quotes nothing is just a character', async () => {
  const { documents } = await read(fileWith('plain.tsv', '"Weird_Al"_1\t"Open quote\nb\tnext\n'));
  expect(documents).toEqual([
    { id: '"Weird_Al"_1', fields: { text: '"Open quote' } },
    { id: 'b', fields: { text: 'next' } },
  ]);
});

test.each(['corpus.jsonl', 'corpus.json'])('ids in %s match the qrels exactly as written', async (name) => {
  const ids = ['7', '"007"', '1234567890123456789'];
  const objects = ids.map((id) => `{"_id": ${id}, "text": "x"}`);
  const { documents, judgments } = await read(
    folderWith({
      [name]: name.endsWith('l') ? objects.join('\n') : `[${objects}]`,
      'queries.jsonl': '{"_id": 1, "text": "q"}',
      'qrels/train.tsv': `query-id\tcorpus-id\tscore\n${ids.map((id) => `1\t${id.replaceAll('"', '')}\t1\n`).join('')}`,
    }),
  );
  expect([documents.map(({ id }) => id), judgments.map(({ documentId }) => documentId)]).toEqual(
    Array(2).fill(['7', '007', '1234567890123456789']),
  );
});

test('whatever is not searched is kept', async () => {
  const file = fileWith(
    'a.jsonl',
    jsonLines([
      {
        sku: 1,
        name: 'Pump',
        releaseYear: 2020,
        constructor: 'x',
        tags: ['a'],
        meta: { w: 1 },
        language: 'en-GB',
        group: 5,
      },
      { sku: 2, body: 'late' },
    ]),
  );
  expect((await read(file)).documents).toEqual([
    {
      id: '1',
      fields: { name: 'Pump' },
      language: 'en',
      group: '5',
      attributes: { releaseYear: 2020, constructor: 'x', tags: ['a'], 'meta.w': 1 },
    },
    { id: '2', fields: { body: 'late' } },
  ]);
});

test('flags name the columns that are not plain', async () => {
  const { documents } = await read(fileWith('a.csv', 'Ref,Blurb,Shelf\nr1,hello,3\n'), {
    id: 'ref',
    fields: ['Blurb'],
  });
  expect(documents).toEqual([{ id: 'r1', fields: { Blurb: 'hello' }, attributes: { shelf: '3' } }]);
});

test('a folder of pages gives their titles and readable text', async () => {
  const folder = folderWith({
    'a.txt': 'plain\r\n',
    'guide/b.md': '# Vents\n\nThey open.',
    'c.html': '<title>A &amp; B</title><style>p{}</style><p>One <b>t</b>wo</p><script>x()</script><p>three',
    '.git/d.txt': 'hidden',
  });
  expect((await read(folder)).documents).toEqual([
    { id: 'a.txt', fields: { title: '', text: 'plain' } },
    { id: 'c.html', fields: { title: 'A & B', text: 'One two\nthree' } },
    { id: 'guide/b.md', fields: { title: 'Vents', text: 'They open.' } },
  ]);
});

test('one table of query, document and grade is a whole collection, or judgments on other files', async () => {
  const whole = await read(
    fileWith('labels.csv', 'Query,Document,Grade\nwhy dry,No flow,2\nwhy dry,Lamp,0\nleak,No flow,1.0\n'),
  );
  const textOf = (items, id) => items.find((item) => item.id === id);
  expect(
    whole.judgments.map(({ queryId, documentId, grade }) => [
      textOf(whole.queries, queryId).text,
      textOf(whole.documents, documentId).fields.document,
      grade,
    ]),
  ).toEqual([
    ['why dry', 'No flow', 2],
    ['why dry', 'Lamp', 0],
    ['leak', 'No flow', 1],
  ]);
  const beside = await read([
    fileWith('docs.csv', csv),
    fileWith('labels.csv', 'query,document,grade\nwhy dry,007,1\n'),
  ]);
  expect([beside.documents, beside.judgments[0].documentId]).toEqual([documents, '007']);
});

test('a title above queries without a header is not a query', async () => {
  expect(await readQueries(fileWith('q.tsv', 'March\t\t\nq1\twhy dry\t\nq2\tleak\t\n'))).toMatchObject([
    { id: 'q1', text: 'why dry' },
    { id: 'q2' },
  ]);
});

test('TREC topics and qrels are told by their content, and the split by the name', async () => {
  const topics = fileWith(
    't.txt',
    '<top>\n<num> Number: 301\n<title> Roof\n vents\n\n<desc> Description:\nmore\n</top>\n',
  );
  const { queries, judgments } = await read([
    fileWith('docs.csv', csv),
    topics,
    fileWith('judged.dev.txt', '301 0  b\t2\r\n'),
  ]);
  expect([queries, judgments]).toEqual([
    [{ id: '301', text: 'Roof vents', split: 'dev' }],
    [{ queryId: '301', documentId: 'b', grade: 2 }],
  ]);
});

test.each([
  ['a.jsonl', '{"id":1,"text":"x"}\n\n{"id":2,', 'a.jsonl:3: the line is not valid JSON'],
  ['a.jsonl', '{"id":1,"text":"x"}\n{"text":"y"}', 'a.jsonl:2: "id" is empty'],
  [
    'a.jsonl',
    '{"id":1,"text":"x"}\n{"id":"1","text":"y"}',
    /a.jsonl:2: the id "1" belongs to a different document at .*a.jsonl:1/,
  ],
  ['a.json', '[\n{"id":1,"text":"x"},\n{"id":null,\n"text":"y"}]', 'a.json:3: "id" is empty'],
  ['a.json', '[\n{"id":1,"text":"x"},\n{"id":2', 'a.json:3: this is not valid JSON'],
  ['a.csv', 'id,text\n1,"x\ny"\n2,one, two\n', 'a.csv:4: the row has 3 cells'],
  ['a.csv', 'id,text\n1,"x\n2,y\n', /a.csv:\d: Quote Not Closed/],
  ['a.csv', 'ref,text\n1,x\n', 'Name it with --id'],
  ['a.csv', 'id,foo,bar\n1,x,y\n', 'Name them with --fields'],
  ['a.csv', 'id,text\n', 'holds no documents'],
  ['a.csv', Buffer.from('id,text\n1,caf\xe9\n', 'latin1'), 'not UTF-8'],
  ['a.jsonl.gz', gzipSync(jsonLines(records)).subarray(0, -12), 'cut short'],
  ['a.parquet', 'not parquet', 'a.parquet: '],
  ['a.csv', 'query,document,grade\nq,d,high\n', 'a.csv:2: the grade "high" is not a whole number'],
  ['a.csv', 'query,document,grade\nq,d,1\nq,d,2\n', /a.csv:3: .* have the grade 1 at .*a.csv:2/],
  ['a.csv', 'query,document,grade,split\nq,d,1,train\nq,e,1,test\n', 'in both the train and the test split'],
])('%s with %j is refused with its place and cause', async (name, content, message) => {
  await expect(read(fileWith(name, content))).rejects.toThrow(message);
});

test.each([
  ['raters.csv', 'query,docid,name,first_rating,final_rating\nfan,1,Fan,2,3\n', /"final_rating" is plainly the grade/],
  ['examples.csv', 'example_id,query,query_id,product_id,my_label\n0,fan,1,B1,E\n', /"my_label" is plainly the grade/],
  ['clicks.csv', 'time,query,clicked_doc,position\n1,fan,d1,3\n', '"clicked_doc", "position" is plainly the grade'],
  ['queries.csv', 'query,url,clicks\nfan,/fan,3\n', '"clicks" is plainly the grade'],
  ['log.csv', 'session,query,shown\ns1,fan,d1\n', 'it also has "session", "shown"'],
  ['a.csv', 'question,doc_id,grade\nwhy,d1,1\n', '"grade" may be a grade'],
  ['a.csv', 'id,qid,title,text\n1,Q42,Fans,They blow\n', 'it also has'],
  ['searches.csv', 'id,text\n1,fan\n', 'its name suggests queries'],
  ['searches.txt', 'fan\nlamp\n', 'its name suggests queries'],
  ['help-topics.tsv', '1\tFans blow\n2\tLamps shine\n', 'its name suggests queries'],
  ['sql-queries.csv', 'id,title,text\n1,Joins,They join\n', 'it also has "title"'],
])('%s with %j is of an unsure kind', async (name, content, doubt) => {
  const reading = read(fileWith(name, content));
  await expect(reading).rejects.toThrow(doubt);
  await expect(reading).rejects.toThrow('--documents, --queries or --qrels');
});

test.each([
  ['help-topics.csv', 'id,title,text\n1,Fans,They blow\n', 'documents'],
  ['a.csv', 'product_id,topic,text,rating\n1,fans,It blows,5\n', 'documents'],
  ['a.csv', 'query,language,tags\nfan,en,short\n', 'queries'],
  ['queries.jsonl', '{"_id": "1", "title": "", "text": "fan", "metadata": {"year": 2020}}', 'queries'],
  ['topics.tsv', '1\tfan\n2\tlamp\n', 'queries'],
])('%s with %j holds %s', async (name, content, kind) => {
  const all = await read(fileWith(name, content));
  expect(Object.keys(all).filter((each) => all[each].length)).toEqual([kind]);
});

test('whatever a folder has that is not read is named', async () => {
  const skippedIn = async (files) => {
    const reader = new ImportReader(await planImport({ paths: [folderWith(files)] }), {});
    for await (const batch of reader.batches()) expect(batch).not.toEqual({});
    return reader.skipped.map(({ names }) => names.map((name) => name.replace(/^\/.*\//, '')));
  };
  const pages = {
    'a.md': '---\ntitle: A\ntags: [x]\n---\nText',
    'notes.md/b.md': 'B',
    'c.mdx': '',
    'd/e.pdf': '',
    'f.pdf': '',
  };
  expect(await skippedIn(pages)).toEqual([['c.mdx'], ['d/e.pdf', 'f.pdf'], ['a.md']]);
  const beir = {
    'corpus.csv': csv,
    'corpus-2.csv': csv,
    'queries.csv': 'id,text,answer\n1,fan,blows\n',
    'qrels/dev.tsv': '',
  };
  expect(await skippedIn(beir)).toEqual([['corpus-2.csv'], ['answer'], ['dev.tsv']]);
  expect(await skippedIn({ 'corpus.csv': csv, 'queries.csv': 'query,tags\n,x\nfan,x\n' })).toEqual([['queries.csv:2']]);
  await expect(read(fileWith('guide.rst', 'Fans\n====\n'))).rejects.toThrow('.rst files cannot be read');
});

test('a sheet joins the queries beside it by their text or their ids, and a search for a number is no id', async () => {
  const judgedBy = async (rows) => {
    const files = {
      'docs.csv': csv,
      'queries.csv': 'id,text\n7,Frozen pipe\n',
      'a.csv': `query,doc_id,grade\n${rows}`,
    };
    const { queries, judgments } = await read(Object.entries(files).map((file) => fileWith(...file)));
    return judgments.map(({ queryId }) => queries.find(({ id }) => id === queryId).text).sort();
  };
  expect(await judgedBy('frozen\u00a0pipe?,b,1\nFROZEN PIPE,007,0\n')).toEqual(['Frozen pipe', 'Frozen pipe']);
  expect(await judgedBy('7,b,1\n')).toEqual(['Frozen pipe']);
  expect(await judgedBy('7,b,1\nvent,b,1\n')).toEqual(['7', 'vent']);
});

test('a missing file, and a field that no document has, are named', async () => {
  await expect(read('nowhere.jsonl')).rejects.toThrow('nowhere.jsonl: no such file');
  await expect(read(fileWith('a.csv', csv), { fields: ['text', 'body'] })).rejects.toThrow('No document has "body"');
});

test('a run reads back as it was written, and what it cannot hold is refused', async () => {
  const hits = [
    { id: 'a', score: 0.1 + 0.2 },
    { id: 'b', score: -1e-9 },
  ];
  expect(await readRun(fileWith('run', runLines('q', hits, 'tag')))).toEqual(new Map([['q', hits]]));
  expect(() => runLines('q', [{ id: 'a b', score: 1 }], 'tag')).toThrow('white space');
  await expect(readRun(fileWith('run', 'q Q0 a 1 1 t\nq Q0 a 2 0 t'))).rejects.toThrow(
    'run:2: query "q" lists the document "a" twice',
  );
});

async function* onePage(page) {
  yield page;
}

test('an export imports again as it was', async () => {
  const id = fc
    .string({ unit: fc.constantFrom(...'ab7"\t,=é🌱 '), minLength: 1 })
    .filter((text) => text === text.trim());
  const text = fc.string({ unit: 'grapheme' });
  await fc.assert(
    fc.property(
      fc.uniqueArray(id, { minLength: 1 }),
      text,
      fc.constantFrom('train', 'test', undefined),
      async (ids, title, split) => {
        const documents = ids.map((id) => ({
          id,
          fields: { title, text: id },
          attributes: { n: 1, Tags: ['x'] },
          group: 'g',
          language: 'de',
        }));
        const judgments = ids.map((documentId, grade) => ({ queryId: ids[0], documentId, grade }));
        const folder = folderWith();
        await writeBeir(folder, onePage(documents), [{ id: ids[0], text: 'q', split, judgments }]);
        expect(await read(folder)).toEqual({ documents, queries: [{ id: ids[0], text: 'q', split }], judgments });
      },
    ),
    { numRuns: 40 },
  );
});

test('a spreadsheet keeps a formula as text', async () => {
  const folder = folderWith();
  await writeSpreadsheets(folder, () => onePage([{ id: 'a', fields: { text: '=1+1' } }]), [
    { id: 'q', text: '@SUM(A1)', judgments: [{ documentId: 'a', grade: -1 }] },
  ]);
  expect(readFileSync(`${folder}/documents.csv`, 'utf8')).toBe("\ufeff_id,text\na,'=1+1\n");
  expect(readFileSync(`${folder}/judgments.csv`, 'utf8')).toContain("q,'@SUM(A1),a,");
});

describe.skipIf(!dataFolder)('files as their makers ship them', () => {
  test.each([
    ['query-text.trec', 93, '1', 'MEASUREMENT OF DIELECTRIC'],
    ['topics.dl19-passage.txt', 43, '156493', 'do goldfish grow'],
    ['wands.query.csv', 480, '0', 'salon chair'],
  ])('%s loads', async (name, count, id, text) => {
    const path = `${dataFolder}/as-shipped/${name}`;
    const queries = await readQueries(path);
    expect([queries.length, queries[0]]).toMatchObject([count, { id, text: expect.stringContaining(text) }]);
    expect((await planImport({ paths: [path] })).queries).toEqual([path]);
  });

  test('qrels.dl19-passage.txt loads', async () => {
    const qrels = await readQrels(`${dataFolder}/as-shipped/qrels.dl19-passage.txt`);
    expect([qrels.size, [...qrels.values()].reduce((total, { size }) => total + size, 0)]).toEqual([43, 9260]);
  });
});
