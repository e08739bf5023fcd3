import { writeFileSync } from 'node:fs';
import { fileWith, Home } from '@tandem/testing';
import { afterAll, expect, test } from 'vitest';
import { accessibilityFindings, launchBrowser } from '../../../tools/testing/browser';

const home = new Home();
const [server, browser] = await Promise.all([home.serve('serve'), launchBrowser()]);
afterAll(async () => {
  await browser.close();
  await server.stop();
});

test('an upload asks before it guesses or erases, reads a mended file anew, and reports what it did', async () => {
  const products = fileWith('a.csv', 'id,sku,title,price\n1,p1,Pump,9\n');
  await home.run('import', 'shop', products, '--id', 'sku', '--model', 'none');
  const page = await (await browser.newContext({ reducedMotion: 'reduce' })).newPage();
  await page.goto((await home.run('dashboard')).trim());
  await page.getByRole('link', { name: 'shop' }).first().waitFor();
  await page.goto(`${server.url}/c/shop/documents`);
  const button = (name) => page.getByRole('button', { name, exact: true });
  const shows = (text) => page.getByRole('dialog').getByText(text).waitFor();
  const input = page.locator('input[type=file]');
  const files = [
    fileWith('next.csv', 'id,sku,title\n7,p1,Pump\n7,p1,Lamp\n'),
    fileWith('searches.csv', 'id,text\nq1,pump\n'),
  ];
  const importFiles = async () => {
    await input.setInputFiles(files);
    await shows('What this file holds is unsure');
    expect(await button('Import').isDisabled()).toBe(true);
    await page.getByLabel('What searches.csv holds').selectOption('queries');
    await shows('1 queries');
    await button('Import').click();
  };

  await button('Upload files').first().click();
  await importFiles();
  await shows('next.csv:3: the id "p1" belongs to a different document');
  // A browser sends no change event for files that the input still holds.
  expect(await input.inputValue()).toBe('');

  writeFileSync(files[0], 'id,sku,title\n7,p1,Pump\n8,p2,Lamp\n');
  await importFiles();
  await shows('next.csv would erase "price"');
  expect(await page.getByLabel('Id column').inputValue()).toBe('sku');
  expect(await accessibilityFindings(page)).toEqual([]);
  await page.getByLabel('Erase columns').check();
  await button('Import').click();
  await shows('Documents: 1 added, 1 changed, 0 unchanged.');
  await shows('Queries: 1 added');
  await button('Done').click();
  await page.getByText('Lamp').waitFor();
});
