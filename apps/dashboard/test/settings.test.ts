import { fileWith, Home } from '@tandem/testing';
import { afterAll, expect, test } from 'vitest';
import { accessibilityFindings, launchBrowser } from '../../../tools/testing/browser';

const home = new Home();
const [server, browser] = await Promise.all([home.serve(), launchBrowser()]);
afterAll(async () => {
  await browser.close();
  await server.stop();
});

test('the settings page names an unknown field, makes an attribute searchable, and follows the run', async () => {
  const products = fileWith('a.csv', 'id,title,brand\n1,Pump,Acme\n2,Lamp,Zenith\n');
  await home.run('import', 'shop', products, '--model', 'none', '--language', 'en');
  const page = await (await browser.newContext({ reducedMotion: 'reduce' })).newPage();
  await page.goto((await home.run('dashboard')).trim());
  await page.getByRole('link', { name: 'Settings' }).click();
  const build = page.getByRole('button', { name: 'Build the new index' });
  const fields = page.getByLabel('Fields to search').and(page.locator('input'));
  await page.getByText('The index of release 1').waitFor();
  expect(await build.isDisabled()).toBe(true);

  await fields.fill('maker');
  await fields.press('Enter');
  await fields.blur();
  await build.click();
  await page.getByText('has a field or an attribute named "maker"').waitFor();
  expect(await accessibilityFindings(page)).toEqual([]);

  await fields.press('Backspace');
  await fields.click();
  await page.getByRole('option', { name: 'brand' }).click();
  await fields.blur();
  await build.click();
  await page.getByText('Fields: title -> title, brand.').waitFor();
  await page.getByText('Release 2 went live').waitFor();
  expect(await accessibilityFindings(page)).toEqual([]);
  await page.getByRole('link', { name: 'See the report' }).click();
  await page.getByText('Release 2, gate unproven').waitFor();

  await server.api.collections.wait.query({ collection: 'shop' });
  const { hits } = await server.api.search.query({ collection: 'shop', query: 'zenith' });
  expect(hits).toMatchObject([{ id: '2', fields: { title: 'Lamp', brand: 'Zenith' } }]);
});
