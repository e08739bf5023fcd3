// Changing a collection's fields, language and model, as a user does. `npm run test:opensearch` adds OpenSearch.
import { setTimeout as sleep } from 'node:timers/promises';
import { idsOf } from '@tandem/contracts';
import { beirFolder, fileWith, Home, jsonLines, plantedNicknames, tinyModel } from '@tandem/testing';
import { describe, expect, onTestFinished, test } from 'vitest';

const { TANDEM_TEST_OPENSEARCH } = process.env;
const ENGINES = [
  ['memory', {}],
  ...(TANDEM_TEST_OPENSEARCH ? [['OpenSearch', { OPENSEARCH_URL: TANDEM_TEST_OPENSEARCH }]] : []),
];
const WAIT = { timeout: 120_000 };

const numbers = [...Array(30).keys()];
const words = [...numbers.flatMap((i) => [`item${i}`, `maker${i}`]), 'kettle', 'kettles', 'red', 'green'];
const [model, otherModel] = [await tinyModel({ words }), await tinyModel({ words: words.toReversed() })];
/** A third of the products have a brand. */
const products = numbers.map((i) => ({
  id: `p${i}`,
  title: `item${i}`,
  text: 'kettles',
  ...(i % 3 === 0 && { brand: `maker${i}` }),
  colours: i % 2 ? ['red', 'green'] : ['red'],
}));
const collection = 'shop';

async function shop({ env = {}, modelFlag = model, command = 'up' } = {}) {
  const home = new Home(env);
  const server = await home.serve(command);
  onTestFinished(() => server.stop());
  await home.run(
    'import',
    collection,
    fileWith('products.jsonl', jsonLines(products)),
    '--model',
    modelFlag,
    '--language',
    'en',
  );
  return { home, server, api: server.api };
}

const found = async (api, query, options) =>
  idsOf((await api.search.query({ collection, query, method: 'bm25', ...options })).hits);

const scores = (api, options) =>
  Promise.all(
    ['bm25', 'dense', 'static'].map(
      async (method) =>
        (
          await api.search.query({
            collection,
            query: 'item3 maker6 kettle',
            method,
            limit: 50,
            content: false,
            ...options,
          })
        ).hits,
    ),
  );

/** Searches until it is stopped. Every search must find the product that it names. */
function searchLoad(api) {
  const seen = { releases: new Set(), failures: [] };
  let isOn = true;
  onTestFinished(() => void (isOn = false));
  const loops = [0, 1].map(async () => {
    while (isOn) {
      await api.search.query({ collection, query: 'item7', highlight: true, explain: true }).then(
        ({ hits, release }) => (idsOf(hits).includes('p7') ? seen.releases.add(release) : seen.failures.push(hits)),
        (error) => seen.failures.push(error.message),
      );
      // The trainer runs at a lower priority, and must get the processor too.
      await sleep(20);
    }
  });
  return async () => {
    isOn = false;
    await Promise.all(loops);
    return { releases: [...seen.releases].sort(), failures: seen.failures };
  };
}

describe.each(ENGINES)('in %s', (_, env) => {
  test('the fields and then the model change under search load, and rollbacks restore the scores', async () => {
    const { home, api, server } = await shop({ env });
    const first = await scores(api);
    expect(await found(api, 'maker6')).toEqual([]);
    const stop = searchLoad(api);

    const fields = await home.json('configure', collection, '--fields', 'title,Brand,text');
    expect(fields.run).toMatchObject({ kind: 'configure', release: 2, promoted: true, gate: { verdict: 'unproven' } });
    expect(fields.report.index).toEqual({
      changes: [{ setting: 'fields', from: 'title, text', to: 'title, brand, text' }],
      dropped: [],
      texts: { embedded: 10, reused: 20 },
    });
    expect(await found(api, 'maker6')).toEqual(['p6']);
    const second = await scores(api);
    expect(second).not.toEqual(first);
    expect(await scores(api, { release: 1 })).toEqual(first);

    const { report } = await home.json('configure', collection, '--model', otherModel);
    expect(report.index.texts).toEqual({ embedded: 30, reused: 0 });
    const third = await scores(api);
    expect([third[0], third[1].length]).toEqual([second[0], 30]);
    expect(third[1]).not.toEqual(second[1]);

    await home.run('rollback', collection);
    expect(await scores(api)).toEqual(second);
    await home.run('rollback', collection);
    expect(await scores(api)).toEqual(first);
    expect(await stop()).toEqual({ releases: [1, 2, 3], failures: [] });

    // An index that was built beside another is the one that an import with those settings makes.
    const file = fileWith('products.jsonl', jsonLines(products));
    await home.run('import', 'fresh', file, '--model', otherModel, '--language', 'en', '--fields', 'title,brand,text');
    expect(await scores(api, { collection: 'fresh' })).toEqual(third);
    expect(server.output.stderr).toBe('');
  });

  test('writes reach every index, through a restart and a rollback', async () => {
    const { home, server } = await shop({ env });
    let { api } = server;
    const put = (id, fields, attributes) =>
      api.documents.upsert.mutate({ collection, documents: [{ id, fields, attributes }] });
    const nearest = async (query, release) => (await found(api, query, { method: 'dense', release }))[0];
    let isDone = false;
    const configured = home
      .run('configure', collection, '--fields', 'brand,title', '--promote', 'never')
      .finally(() => (isDone = true));
    let written = 0;
    for (; !isDone; await sleep(50))
      await put(`during${written++ % 20}`, { title: `green ${written}` }, { brand: 'meanwhile' });
    expect(await configured).toContain('Release 2 was not promoted');
    const during = Math.min(written, 20);
    expect(await found(api, 'meanwhile', { release: 2, limit: 50 })).toHaveLength(during);
    expect(await found(api, 'meanwhile')).toEqual([]);

    await put('beside', { title: 'red' }, { brand: 'maker1' });
    await api.documents.delete.mutate({ collection, ids: ['p6'] });
    expect(await found(api, 'maker1 maker6', { release: 2 })).toEqual(['beside']);
    await expect.poll(() => nearest('maker1 red', 2), WAIT).toBe('beside');
    await home.run('promote', collection, '2');

    await server.stop();
    const restarted = await home.serve();
    onTestFinished(() => restarted.stop());
    api = restarted.api;
    await put('after', { brand: 'maker2', title: 'green', text: 'kettle green' });
    await api.collections.wait.query({ collection });
    expect(await nearest('maker2 green')).toBe('after');
    expect(await found(api, 'x', { method: 'dense', limit: 100 })).toHaveLength(31 + during);
    expect(await found(api, 'kettle')).toEqual([]);

    await home.run('rollback', collection);
    expect([await nearest('green kettle green'), await found(api, 'maker2')]).toEqual(['after', []]);
    expect(await found(api, 'x', { method: 'dense', limit: 100 })).toHaveLength(31 + during);
    expect((await home.json('doctor')).problems).toEqual([]);
  });

  test('a model is added to a keyword collection and taken away, and the language changes', async () => {
    const { home, api } = await shop({ env, modelFlag: 'none' });
    await home.run('configure', collection, '--model', model);
    expect((await api.search.query({ collection, query: 'item4' })).method).toBe('static');
    expect((await found(api, 'item4 kettles', { method: 'dense' }))[0]).toBe('p4');

    expect(await found(api, 'kettling')).toHaveLength(10);
    const { report } = await home.json('configure', collection, '--language', 'zh');
    expect(report.index.texts).toEqual({ embedded: 0, reused: 0 });
    expect(await found(api, 'kettling', { typos: false })).toEqual([]);
    expect(await found(api, 'kettling', { typos: false, release: 2 })).toHaveLength(10);

    await home.run('configure', collection, '--model', 'none');
    expect(await api.collections.get.query({ collection })).toMatchObject({
      live: 4,
      method: 'bm25',
      vectors: null,
      settings: { fields: ['title', 'text'], language: 'zh', model: 'none' },
    });
    expect(await found(api, 'item4')).toEqual(['p4']);
  });
});

test('a document keeps its values as they move between fields and attributes, and imports follow', async () => {
  const { home, api } = await shop({ modelFlag: 'none' });
  const get = (id) => api.documents.get.query({ collection, id });
  const facets = async () =>
    (await api.search.query({ collection, query: 'item3 item4', typos: false, facets: ['colours', 'text'] })).facets;
  const [before, facetsBefore] = [await get('p3'), await facets()];
  await home.run('configure', collection, '--fields', 'title,brand,colours');
  const moved = {
    id: 'p3',
    fields: { title: 'item3', brand: 'maker3', colours: 'red, green' },
    attributes: { text: 'kettles', colours: ['red', 'green'] },
  };
  expect(await get('p3')).toEqual(moved);
  const { hits } = await api.search.query({ collection, query: 'maker3', typos: false, highlight: true });
  expect(hits).toMatchObject([{ ...moved, highlights: [{ field: 'brand', start: 0, end: 6 }] }]);
  await api.documents.upsert.mutate({ collection, documents: [moved], expected: [{ id: 'p3', document: moved }] });

  const more = fileWith('more.jsonl', jsonLines([...products, { id: 'new', title: 'lamp', brand: 'acme' }]));
  expect((await home.json('import', collection, more)).documents).toEqual({ added: 1, changed: 0, unchanged: 30 });
  expect([await found(api, 'acme'), await facets()]).toEqual([['new'], facetsBefore]);
  await expect(home.run('import', collection, more, '--fields', 'title,text')).rejects.toThrow('tandem configure shop');
  await expect(
    api.documents.upsert.mutate({ collection, documents: [{ id: 'x', fields: { titel: 'a' } }] }),
  ).rejects.toThrow('the collection searches title, brand, colours');

  await home.run('configure', collection, '--fields', 'title,text');
  expect(await get('p3')).toEqual(before);
  expect(await get('new')).toEqual({ id: 'new', fields: { title: 'lamp' }, attributes: { brand: 'acme' } });
});

test("a spreadsheet's id column can be searched, and importing it again changes nothing", async () => {
  const home = new Home();
  const { api, stop } = await home.serve();
  onTestFinished(() => stop());
  const sheet = fileWith(
    'shop.csv',
    '\uFEFFSKU;Name;Description;Brand \r\nK17;Kettle;Boils water;Acme\r\nT25;Toaster;;\r\n',
  );
  await home.run('import', collection, sheet, '--id', 'SKU', '--model', 'none', '--language', 'en');
  await home.run('configure', collection, '--fields', 'Name, Brand, SKU');
  expect((await home.json('import', collection, sheet)).documents).toEqual({ added: 0, changed: 0, unchanged: 2 });
  expect([await found(api, 'T25'), await found(api, 'acme')]).toEqual([['T25'], ['K17']]);
});

test('what cannot be built is refused at once, and a queued run can be cancelled', async () => {
  const { home, api, server } = await shop({ modelFlag: 'none', command: 'serve' });
  for (const [flags, message] of [
    [[], 'Say what to change'],
    [['--fields', 'title,brnad'], 'named "brnad". They have id, title, text, brand, colours.'],
    [['--fields', 'title,Title'], 'name "title" twice'],
    [['--fields', 'title,text', '--language', 'en-GB', '--model', 'none'], 'There is nothing to change'],
    [['--model', './nowhere'], 'neither a folder nor a Hugging Face id'],
  ])
    await expect(home.run('configure', collection, ...flags)).rejects.toThrow(message);

  const post = (key) =>
    fetch(`${server.url}/api/configure`, {
      method: 'POST',
      headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
      body: JSON.stringify({ collection, fields: ['brand'] }),
    });
  expect((await post((await api.keys.create.mutate({ name: 'app', scope: 'write' })).secret)).status).toBe(403);
  const run = await (await post(home.key)).json();
  expect((await (await post(home.key)).json()).message).toContain(`Run ${run.id} is still configuring`);
  expect(await home.run('runs', collection)).toMatch(/queued\W+configure/);
  await home.run('cancel', `${run.id}`);
  // The trainer finds the cancelled job first.
  const trainer = await home.start('train-worker');
  onTestFinished(() => trainer.stop());
  const later = await home.json('configure', collection, '--language', 'de');
  expect(later.run).toMatchObject({ release: 2, plan: { changes: [{ setting: 'language' }] } });
  expect((await api.runs.get.query({ runId: run.id })).status).toBe('cancelled');
});

test('the gate promotes fields that help, and not those that harm', async () => {
  const home = new Home();
  const many = [...Array(200).keys()];
  const data = beirFolder(
    many.map((i) => ({ _id: `d${i}`, text: `page${i}`, alias: `name${i}` })),
    many.map((i) => [`name${i}`, `d${i}`]),
  );
  await home.run('import', collection, data, '--model', 'none', '--language', 'en');
  const better = await home.json('configure', collection, '--fields', 'text,alias');
  expect(better.run).toMatchObject({ promoted: true, gate: { verdict: 'passed' } });
  expect(better.report.splits.dev).toMatchObject({ live: { 'ndcg@10': 0 }, after: { bm25: { 'ndcg@10': 1 } } });
  expect(await home.run('configure', collection, '--fields', 'text')).toMatch(
    /^Gate failed: it does not beat release 2[^]*Release 3 was not promoted[^]*tandem promote shop 3/,
  );
  // Only the new release has a dense method to report on.
  const { run } = await home.json('configure', collection, '--model', model, '--promote', 'always');
  expect(run).toMatchObject({ promoted: true, release: 4, gate: { verdict: 'failed' } });
  expect(await home.run('report', collection)).toContain('Model: none -> ');
});

test('what was tuned stays only where it suits, and tuning starts from the live index', async () => {
  const home = new Home();
  const { api, stop } = await home.serve();
  onTestFinished(() => stop());
  const { data, model: nicknames } = await plantedNicknames();
  const tune = async (epochs) =>
    (
      await home.json(
        'tune',
        collection,
        '--learning-rate',
        '0.003',
        '--batch-size',
        '16',
        '--epochs',
        epochs,
        '--promote',
        'always',
      )
    ).run;
  const specOf = async (release) =>
    (await api.releases.list.query({ collection })).find(({ number }) => number === release).spec;
  await home.run('import', collection, data, '--model', nicknames);
  await tune('8');

  const printed = await home.run('configure', collection, '--fields', 'title', '--promote', 'always');
  expect(printed).toMatch(/not carried over: .*ranker.*tandem tune/);
  expect(printed).not.toContain('tuned weights');
  const [first, tuned, configured] = [await specOf(1), await specOf(2), await specOf(3)];
  expect(tuned.encoder.fingerprint).not.toBe(first.encoder.fingerprint);
  expect(configured).toMatchObject({ encoder: tuned.encoder, learnedFrom: tuned.learnedFrom, method: 'static' });
  expect(configured.methods).toEqual(first.methods);

  expect(await tune('1')).toMatchObject({ release: 4, promoted: true });
  expect((await specOf(4)).lexical.fields).toMatchObject([{ name: 'title' }]);
  expect((await found(api, 'nick3 f1', { method: 'ranker' }))[0]).toBe('d3');
  const { report } = await home.json('configure', collection, '--model', nicknames);
  expect(report.index.dropped).toContain("the encoder's tuned weights");
});
