import { beirFolder, Home, plantedPhrases } from '@tandem/testing';
import { afterAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { accessibilityFindings, launchBrowser } from '../../../tools/testing/browser';

const home = new Home();
const server = await home.serve();
const { api } = server;
const browser = await launchBrowser();
afterAll(async () => {
  await browser.close();
  await server.stop();
});

const POLL = { timeout: 30_000 };
const DOCUMENTS = [
  { id: 'a', fields: { title: 'Boat', text: 'a red boat' }, attributes: { version: '1.10', year: 2001 } },
  { id: 'b', fields: { title: 'Boats', text: 'a boat by a long quay' }, attributes: { version: '1.10', year: 1990 } },
  { id: 'c', fields: { title: 'Shed', text: 'a boat in a shed far away' }, attributes: { version: '1.1', year: 2002 } },
  { id: 'd', fields: { title: 'Garden', text: 'a walled garden' } },
];

let collections = 0;
async function newCollection() {
  const collection = `harbour${++collections}`;
  await api.collections.create.mutate({ collection, model: 'none', fields: ['title', 'text'] });
  await api.documents.upsert.mutate({ collection, documents: DOCUMENTS });
  return collection;
}

const shared = await browser.newContext({ reducedMotion: 'reduce' });
const signIn = (context, secret) =>
  context.request.post(`${server.url}/session`, {
    headers: { 'x-tandem-dashboard': '1' },
    data: { kind: 'key', secret },
  });
await signIn(shared, home.key);

/** A tab of its own, as the admin or with another key. */
async function open(path, key?) {
  const context = key ? await browser.newContext({ reducedMotion: 'reduce' }) : shared;
  if (key) await signIn(context, key);
  const page = await context.newPage();
  const errors = [];
  page.on('pageerror', ({ message }) => errors.push(message));
  onTestFinished(async () => {
    await (key ? context : page).close();
    expect(errors).toEqual([]);
  });
  await page.goto(server.url + path);
  const dialog = page.getByRole('dialog').last();
  return {
    page,
    dialog,
    button: (name, within = page) => within.getByRole('button', { name, exact: true }),
    shows: (text, within = page) => within.getByText(text).first().waitFor(),
  };
}

/** Keeps a procedure's requests from the server until `release` is called. */
async function hold(page, procedure) {
  const { promise: released, resolve: release } = Promise.withResolvers();
  await page.route(`**/trpc/${procedure}*`, (route) => released.then(() => route.continue()).catch(() => {}));
  return release;
}

describe('documents', () => {
  const retitled = (title) => ({ ...DOCUMENTS[0], fields: { ...DOCUMENTS[0].fields, title } });

  test('of writers who all read one version, one wins, and the others write nothing', async () => {
    const collection = await newCollection();
    const expected = [{ id: 'a', document: await api.documents.get.query({ collection, id: 'a' }) }];
    const outcomes = await Promise.all(
      ['0', '1', '2', '3'].map((id) =>
        api.documents.upsert.mutate({ collection, documents: [retitled(id), { id, fields: {} }], expected }).then(
          () => id,
          ({ data }) => data.code,
        ),
      ),
    );
    const winners = outcomes.filter((outcome) => outcome !== 'CONFLICT');
    expect(winners).toHaveLength(1);
    const stored = await api.documents.getMany.query({ collection, ids: ['0', '1', '2', '3', 'a'] });
    expect(stored.map(({ id, fields }) => fields.title ?? id)).toEqual([winners[0], winners[0]]);
    await expect(api.documents.delete.mutate({ collection, ids: ['a'], expected })).rejects.toThrow('was changed');

    await api.documents.delete.mutate({ collection, ids: ['a'] });
    await expect(api.documents.upsert.mutate({ collection, documents: [], expected })).rejects.toThrow('was deleted');
    const add = { collection, documents: [DOCUMENTS[0]], expected: [{ id: 'a', document: null }] };
    await api.documents.upsert.mutate(add);
    await expect(api.documents.upsert.mutate(add)).rejects.toThrow('exists already');
  });

  test("an edit undoes nobody's change, whether that came before the editor opened or after", async () => {
    const collection = await newCollection();
    const { page, dialog, button, shows } = await open(`/c/${collection}/documents`);
    await shows('a red boat');
    await api.documents.upsert.mutate({ collection, documents: [retitled('Dinghy')] });
    await button('Edit a').click();
    expect(await dialog.getByLabel('title').inputValue()).toBe('Dinghy');

    await dialog.getByLabel('title').fill('Mine');
    const theirs = { id: 'a', fields: { title: 'Theirs', text: 'a blue boat' }, attributes: { year: 1 } };
    await api.documents.upsert.mutate({ collection, documents: [theirs] });
    await button('Save').click();
    await shows('Someone else has saved: Theirs');
    expect(await api.documents.get.query({ collection, id: 'a' })).toEqual(theirs);
    expect(await accessibilityFindings(page)).toEqual([]);
    await button('Save').click();
    await dialog.waitFor({ state: 'hidden' });
    const merged = { ...theirs, fields: { title: 'Mine', text: 'a blue boat' } };
    expect(await api.documents.get.query({ collection, id: 'a' })).toEqual(merged);

    await button('Add a document').click();
    await dialog.getByLabel('Id').fill('a');
    await button('Save').click();
    await shows('exists already');
    expect(await api.documents.get.query({ collection, id: 'a' })).toEqual(merged);
  });
});

describe('grading', () => {
  async function grading() {
    const collection = await newCollection();
    await api.judgments.upsert.mutate({
      collection,
      queries: [{ id: 'q', text: 'boat' }],
      judgments: [{ queryId: 'q', documentId: 'a', grade: 1, reason: 'old' }],
    });
    const view = await open(`/c/${collection}/judging?q=boat`);
    const card = view.page.getByRole('article', { name: 'Grade a' });
    await card.focus();
    const stored = async () =>
      (await api.judgments.find.query({ collection, query: 'boat' })).judgments
        .map(({ documentId, grade, reason }) => `${documentId} ${grade} ${reason ?? ''}`.trim())
        .sort();
    return { ...view, card, stored, keys: view.page.keyboard };
  }

  test('a reason goes with the grade that follows it, or with the one just before', async () => {
    const { card, keys, stored } = await grading();
    await keys.press('r');
    await card.getByLabel('Reason').fill('new');
    await keys.type('\n3');
    await keys.type('2rlate\n0');
    await expect.poll(stored, POLL).toEqual(['a 3 new', 'b 2 late', 'c 0']);
  });

  test('Escape drops an edit, and "Saved" never stands over one that is unsent', async () => {
    const { card, keys, stored, shows } = await grading();
    await keys.type('1r');
    await shows(/^Saved$/, card);
    await keys.type(' and more');
    expect(await card.getByRole('status').textContent()).toBe('Not saved');
    await keys.press('Escape');
    expect(await card.getByLabel('Reason').inputValue()).toBe('old');
    await keys.type('rwhy\n');
    await shows('Needs a grade');
    await keys.press('2');
    await expect.poll(stored, POLL).toEqual(['a 1 old', 'b 2 why']);
  });

  test('a deleted query leaves no grade, stored or on the screen', async () => {
    const { card, dialog, button, stored } = await grading();
    await button('Delete this query').click();
    await button('Delete this query', dialog).click();
    await expect.poll(() => card.getByLabel('Reason').inputValue(), POLL).toBe('');
    expect(await stored()).toEqual([]);
  });
});

describe('the query box', () => {
  test('follows Back and Forward', async () => {
    const { page, shows } = await open(`/c/${await newCollection()}/judging`);
    const box = page.getByRole('searchbox');
    for (const query of ['boat', 'garden']) {
      await box.fill(query);
      await box.press('Enter');
    }
    await shows('walled');
    await page.goBack();
    await shows('quay');
    expect(await box.inputValue()).toBe('boat');
    await page.goForward();
    await shows('walled');
    expect(await box.inputValue()).toBe('garden');
  });

  test('of a page that was left is gone at once, however slowly the next page comes', async () => {
    const { page } = await open(`/c/${await newCollection()}/playground?q=boat`);
    await page.getByRole('searchbox').waitFor();
    await page.route('**/assets/releases-*', () => {});
    await page.getByRole('link', { name: 'Releases' }).click();
    expect(await page.getByRole('searchbox').count()).toBe(0);
  });
});

test('a facet selects what it counted, and a mistyped filter leaves the others on', async () => {
  const { page, button, shows } = await open(`/c/${await newCollection()}/playground?q=boat`);
  const hits = () => page.getByRole('region', { name: 'Left ranking' }).getByRole('article').count();
  await button('1.10 (2)').click();
  await expect.poll(hits, POLL).toBe(2);
  await page
    .getByRole('textbox', { name: 'Filters' })
    .or(page.getByRole('combobox', { name: 'Filters' }))
    .focus();
  await page.keyboard.type('oops\n{"field":"year"}\nyear>2000\n');
  await shows(/“oops” is left out.*“\{"field":"year"\}” is left out/);
  await expect.poll(hits, POLL).toBe(1);
});

describe('keys', () => {
  test.each([
    ['Enter', (page) => page.keyboard.press('Enter')],
    ['a click elsewhere', (page) => page.getByLabel('Name').click()],
  ])('a typed collection limits a new key, after %s', async (name, finish) => {
    const collection = await newCollection();
    const { page, dialog, button, shows } = await open('/system');
    await button('New key').click();
    await dialog.getByLabel('Name').fill(name);
    await shows('search rights on all collections');
    await dialog.getByPlaceholder('All').pressSequentially(collection);
    await finish(page);
    await shows(`search rights on only ${collection}`);
    await dialog.getByLabel('Name').press('Enter');
    await shows(/^tandem_/);
    expect((await api.keys.list.query()).find((key) => key.name === name).collections).toEqual([collection]);
  });

  test('the next key on a tab sees nothing that a revoked one loaded', async () => {
    const [collection, other] = [await newCollection(), await newCollection()];
    const wide = await api.keys.create.mutate({ name: 'wide', scope: 'write' });
    const narrow = await api.keys.create.mutate({ name: 'narrow', scope: 'write', collections: [other] });
    const { page, shows } = await open(`/c/${collection}/documents`, wide.secret);
    await shows('a red boat');
    await api.keys.revoke.mutate({ id: wide.id });
    await page.evaluate('document.dispatchEvent(new Event("visibilitychange", { bubbles: true }))');
    await page.getByLabel('API key', { exact: true }).fill(narrow.secret);
    await hold(page, '');
    await page.keyboard.press('Enter');
    await shows('narrow');
    expect(await page.locator('body').textContent()).not.toMatch(new RegExp(`a red boat|${other}`));
  });
});

describe('releases', async () => {
  // Keywords already rank every answer first, so no run can pass the gate.
  const collection = 'tuned';
  const { documents } = plantedPhrases();
  const queries = [...Array(90).keys()].map((i) => [`hidden${i % 30} ${i}`, `secret${i % 30}`]);
  await home.run('import', collection, beirFolder(documents, queries), '--model', 'none');
  const printed = [];
  for (const when of ['never', 'always']) printed.push(await home.run('tune', collection, '--promote', when));

  const live = async () => (await api.collections.get.query({ collection })).live;
  const promote = async (...releases) => {
    for (const release of releases) await api.releases.promote.mutate({ collection, release });
  };
  beforeEach(async () => {
    if ((await live()) !== 3) await promote(3);
  });

  test("the gate's verdict leads in the terminal, whatever --promote says", async () => {
    expect(printed[0]).toMatch(/^Gate failed: it does not beat release 1[^]*Release 2 was not promoted/);
    expect(printed[1]).toMatch(/^Gate failed: [^]*Release 3 is live: the run was started with --promote always/);
    const [report, runs, releases] = await Promise.all(
      ['report', 'runs', 'releases'].map((command) => home.run(command, collection)),
    );
    expect(report).toMatch(/^Gate failed: /);
    expect([runs, releases].map((table) => table.match(/ failed /g).length)).toEqual([2, 2]);
  });

  test('a run that went live despite its gate has a red banner that says so first', async () => {
    const run = (await api.runs.list.query({ collection })).at(-1);
    const { page } = await open(`/c/${collection}/runs/${run.id}`);
    const banner = page.getByRole('alert');
    expect(await banner.textContent()).toMatch(/^Gate failed: .* Release 3 went live/);
    expect(await banner.getAttribute('style')).toContain('red');
  });

  test('Roll back goes to the release that its dialog names, once, or nowhere', async () => {
    await promote(1, 2, 3);
    const { dialog, button, shows } = await open(`/c/${collection}/releases`);
    await button('Roll back').click();
    await shows('Roll back to release 2?');
    await button('Roll back', dialog).dblclick();
    await dialog.waitFor({ state: 'hidden' });
    expect(await live()).toBe(2);

    await expect
      .poll(
        () =>
          dialog
            .page()
            .getByRole('row', { name: /Release 2/ })
            .textContent(),
        POLL,
      )
      .toContain('live');
    await button('Roll back').click();
    await shows('Roll back to release 1?');
    await promote(3);
    await button('Roll back', dialog).click();
    await dialog.getByRole('alert').waitFor();
    expect(await live()).toBe(3);
  });

  test('a promotion that has to wait says so, and Go back abandons it', async () => {
    await promote(1);
    const { page, dialog, button, shows } = await open(`/c/${collection}/releases`);
    await hold(page, 'releases.promote');
    await button('Promote').first().click();
    await button('Promote', dialog).click();
    await shows('Going back abandons this');
    const failed = page.waitForEvent('requestfailed');
    await button('Go back').click();
    expect((await failed).url()).toContain('releases.promote');
    expect(await live()).toBe(1);
  });

  test('a link to a release that is gone, or closed to the key, shows no other in its place', async () => {
    const admin = await open(`/c/${collection}/releases?release=9`);
    await admin.shows('There is no release 9');
    expect(await admin.page.getByText(/Download the report|gate failed/).count()).toBe(0);

    const { secret } = await api.keys.create.mutate({ name: 'shop', scope: 'search' });
    const { page, button, shows } = await open(`/c/${collection}/playground?q=barn1&aRelease=9&bRelease=2`, secret);
    await shows('There is no release 9');
    await shows('Release 2 is not live');
    expect(await page.getByRole('article').count()).toBe(0);
    await button('Use the live release').first().click();
    await shows('right1');
  });
});
