import { fileWith, Home, jsonLines, plantedPhrases } from '@tandem/testing';
import { afterAll, afterEach, beforeEach, expect, test } from 'vitest';
import { accessibilityFindings, launchBrowser } from '../../../tools/testing/browser';

const MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>';
const ARABIC = 'الحظيرة الحمراء قرب البئر';

const home = new Home();
const server = await home.serve();
const browser = await launchBrowser();
afterAll(async () => {
  await browser.close();
  await server.stop();
});

const { documents, queries } = plantedPhrases();
const CORPUS = [
  ...documents.map((each, i) => ({ ...each, kind: `kind${i % 3}` })),
  { _id: `<b>id</b>`, text: `barn1 ${MARKUP}`, kind: MARKUP.slice(0, 34) },
  { _id: 'arabic', text: ARABIC },
];
const LABELS = queries.map(([text, id]) => [`${text} <i>!</i>`, id]);

// Each test has a browser context of its own, and finds the home empty.
let page, problems, addresses;
beforeEach(async () => {
  page = await (await browser.newContext({ reducedMotion: 'reduce' })).newPage();
  page.setDefaultTimeout(30_000);
  [problems, addresses] = [[], []];
  page.on('console', (message) => ['error', 'warning'].includes(message.type()) && problems.push(message.text()));
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('request', (request) => addresses.push(request.url()));
});

afterEach(async () => {
  const hasMarkupRun = await page.evaluate('"ran" in window');
  await page.context().close();
  for (const { name } of await server.api.collections.list.query())
    await server.api.collections.delete.mutate({ collection: name });
  const elsewhere = addresses.filter((address) => !address.startsWith(`${server.url}/`));
  expect({ problems, hasMarkupRun, elsewhere }).toEqual({ problems: [], hasMarkupRun: false, elsewhere: [] });
});

/** Makes the collection "farm", signs in, and opens its documents. */
async function openFarm() {
  const [{ api }, collection] = [server, 'farm'];
  await api.collections.create.mutate({ collection, model: 'none', fields: ['text'], language: 'en' });
  await api.documents.upsert.mutate({
    collection,
    documents: CORPUS.map(({ _id, text, ...attributes }) => ({ id: _id, fields: { text }, attributes })),
  });
  await api.judgments.upsert.mutate({
    collection,
    queries: LABELS.map(([text], i) => ({ id: `q${i}`, text })),
    judgments: LABELS.map(([, documentId], i) => ({ queryId: `q${i}`, documentId, grade: 1 })),
  });
  await page.request.post(`${server.url}/session`, {
    headers: { 'x-tandem-dashboard': '1' },
    data: { kind: 'key', secret: home.key },
  });
  await page.goto(`${server.url}/c/farm/documents`);
  await shows(MARKUP);
}

const button = (name, within = page) => within.getByRole('button', { name, exact: true });
const open = (name) => page.getByRole('navigation').getByRole('link', { name }).click();
const shows = (text, within = page) => within.getByText(text).first().waitFor();
const accessible = async () => expect.soft(await accessibilityFindings(page)).toEqual([]);

async function search(query) {
  await page.getByRole('searchbox').fill(query);
  await page.keyboard.press('Enter');
}

async function confirm(name, within = page) {
  await button(name, within).click();
  await button(name, page.getByRole('dialog').last()).click();
  await page.getByRole('dialog').last().waitFor({ state: 'hidden' });
}

test('the link that `tandem up` prints signs in to an empty home, where files are previewed and imported', async () => {
  await page.goto(/Dashboard: (\S+)/.exec(server.output.stdout)[1]);
  await shows('No collections yet');
  expect(page.url()).toBe(`${server.url}/`);
  await accessible();

  const corpus = fileWith('corpus.jsonl', jsonLines(CORPUS));
  const rows = LABELS.map(([text, id]) => `${text}\t${id}\t1\n`);
  await button('New collection').click();
  await page.getByLabel('Name', { exact: true }).fill('farm');
  await page.getByLabel('Encoder').selectOption('none');
  await page
    .locator('input[type=file]')
    .setInputFiles([corpus, fileWith('labels.tsv', `query\tdoc_id\tgrade\n${rows.join('')}`)]);
  await shows('92 documents');
  await shows('270 judgments');
  expect(await page.getByLabel('Id column').inputValue()).toBe('_id');
  await accessible();
  await button('Import').click();
  await shows('Documents: 92 added');
  await button('Done').click();
  await shows(MARKUP);
  await accessible();
});

test('documents are paged, found and edited', async () => {
  await openFarm();
  await button('Next').click();
  await shows('Page 2');
  await page.getByLabel('Ids that start with').fill('secret29');
  await button('Edit secret29').click();
  await page.getByRole('dialog').getByLabel('text').fill('a lighthouse');
  await button('Save').click();
  await shows('a lighthouse', page.getByRole('table'));
  expect((await server.api.search.query({ collection: 'farm', query: 'lighthouse' })).hits[0].id).toBe('secret29');
});

test('the playground highlights, explains and filters, and shows markup as text', async () => {
  await openFarm();
  await open('Playground');
  await search(`barn1 ${MARKUP}`);
  const left = page.getByRole('region', { name: 'Left ranking' });
  await shows('<b>id</b>', left);
  expect(await left.getByRole('article').first().textContent()).toContain(MARKUP);
  await search('barn1 barn2');
  const mark = left.locator('mark', { hasText: 'barn2' }).first();
  expect(await mark.evaluate((element) => getComputedStyle(element).backgroundColor)).toBe('rgb(255, 236, 153)');
  await left
    .getByRole('button', { name: /^Score/ })
    .first()
    .click();
  await shows('Keywords', left.getByRole('table'));
  await accessible();
  await button('kind0 (2)').click();
  await expect.poll(() => left.getByRole('article').count()).toBe(2);
});

test('hits are graded by keyboard, with a reason, and right-to-left text runs that way', async () => {
  await openFarm();
  await open('Judging');
  await search('الحظيرة');
  const card = page.getByRole('article', { name: 'Grade arabic' });
  expect(await card.locator('p[dir]').evaluate((text) => text.matches(':dir(rtl)'))).toBe(true);
  await card.focus();
  await page.keyboard.type(`r${MARKUP} 2\n3`);
  await shows('Saved');
  const { judgments } = await server.api.judgments.find.query({ collection: 'farm', query: 'الحظيرة' });
  expect(judgments).toEqual([{ documentId: 'arabic', grade: 3, author: 'admin', reason: `${MARKUP} 2` }]);
  await accessible();

  await page.getByRole('tab', { name: 'Worth judging' }).click();
  await shows('Ranks high');
  await server.api.judgments.upsert.mutate({
    collection: 'farm',
    queries: [{ id: 'slip', text: 'red7 barn7' }],
    judgments: [{ queryId: 'slip', documentId: 'right7', grade: 0 }],
  });
  await page.getByRole('tab', { name: 'Suspect labels' }).click();
  await shows(/With a 1, this query’s nDCG@10 goes from 0.00/);
  await accessible();
});

test('a run is refused with its cause or followed to its report, and its release is promoted and rolled back', async () => {
  await openFarm();
  await open('Runs');
  await page.getByLabel('Train on').selectOption('corpus');
  await button('Start the run').click();
  await shows('it has no model');
  expect(problems.splice(0)).toEqual([expect.stringContaining('412')]);
  await accessible();
  await page.getByLabel('Train on').selectOption('auto');
  await page.getByLabel('Promote').selectOption('never');
  await button('Start the run').click();
  await page.getByText('Release 2 was not promoted').waitFor({ timeout: 120_000 });
  await accessible();

  // The report opens a win in the playground, under both releases.
  await page.getByRole('link', { name: 'See the report' }).click();
  await shows('gate passed');
  await page
    .getByRole('img', { name: /interval/ })
    .locator('svg')
    .waitFor();
  await accessible();
  const win = page.getByRole('region', { name: 'Largest wins' }).getByRole('link').first();
  expect(await win.textContent()).toContain('<i>!</i>');
  await win.click();
  await shows('new', page.getByRole('region', { name: 'Right ranking' }));
  expect([
    await page.getByLabel('Left method').inputValue(),
    await page.getByLabel('Right method').inputValue(),
  ]).toEqual(['bm25', 'ranker']);
  await accessible();

  const live = async () => (await server.api.search.query({ collection: 'farm', query: 'barn1' })).release;
  await open('Releases');
  await confirm('Promote');
  expect(await live()).toBe(2);
  await confirm('Roll back');
  expect(await live()).toBe(1);
  await button('Dark theme').click();
  await accessible();
});

test('the system page shows the trainer, and makes and revokes a key, in the dark theme on a phone', async () => {
  await openFarm();
  await button('Dark theme').click();
  await page.setViewportSize({ width: 390, height: 800 });
  await button('Menu').click();
  await open('System');
  await shows(`process ${server.child.pid}`);
  await button('New key').click();
  await page.getByLabel('Name').fill('shop');
  await button('Make the key').click();
  await shows(/^tandem_/);
  await button('Close').click();
  await confirm('Revoke');
  await shows(/^Revoked/);
  await accessible();
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);
});

test('a key signs in, and is then in no address, storage or log', async () => {
  await openFarm();
  await button('Sign out').click();
  await page.getByLabel('API key', { exact: true }).fill(home.key);
  await accessible();
  await page.keyboard.press('Enter');
  await shows('92 documents');
  const stored = await page.evaluate('JSON.stringify([localStorage, sessionStorage, document.cookie])');
  const cookies = JSON.stringify(await page.context().cookies());
  expect([stored, cookies, ...addresses, server.output.stdout, server.output.stderr].join()).not.toContain(home.key);
});
