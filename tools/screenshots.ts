// Photographs every page of a running dashboard, at laptop and phone widths, and times how soon each is usable:
// npx tsx tools/screenshots.ts "$(tandem dashboard)" COLLECTION QUERY FOLDER
import { launchBrowser } from './testing/browser';

const [link, collection, query, folder] = process.argv.slice(2);
const inCollection = (page: string) => `/c/${collection}/${page}`;
const q = `q=${encodeURIComponent(query)}`;
/** Each page, and what shows once it is usable. */
const PAGES = {
  collections: ['/', 'text=judgments >> nth=1'],
  documents: [inCollection('documents'), 'tbody tr'],
  playground: [inCollection(`playground?${q}`), '[aria-label="Right ranking"] article'],
  judging: [inCollection(`judging?${q}`), 'article'],
  queue: [inCollection('judging?tab=queue'), 'article, h2'],
  suspects: [inCollection('judging?tab=suspects'), 'article, h2'],
  runs: [inCollection('runs'), 'h2 >> nth=1'],
  releases: [inCollection('releases'), 'h2'],
  system: ['/system', '[role=img] svg'],
};
const SCREENS = { laptop: { width: 1280, height: 800 }, phone: { width: 390, height: 844 } };

const browser = await launchBrowser();
const page = await browser.newPage();
await page.goto(link);
await page.getByRole('heading', { name: 'Collections' }).waitFor();
for (const [screen, size] of Object.entries(SCREENS)) {
  await page.setViewportSize(size);
  await page.emulateMedia({ colorScheme: screen === 'phone' ? 'dark' : 'light' });
  const photograph = async (name: string) => {
    await page.waitForTimeout(500);
    await page.screenshot({ path: `${folder}/${screen}-${name}.png`, fullPage: name === 'releases' || name === 'run' });
  };
  for (const [name, [path, usable]] of Object.entries(PAGES)) {
    const startMs = performance.now();
    await page.goto(new URL(path, link).href, { waitUntil: 'commit' });
    await page.locator(`main >> ${usable}`).first().waitFor({ timeout: 30_000 });
    console.log(`${screen} ${name}: ${Math.round(performance.now() - startMs)} ms`);
    await photograph(name);
    const run = page.getByRole('link', { name: /^Run \d/ }).first();
    if (await run.count())
      await run
        .click()
        .then(() => page.waitForTimeout(700))
        .then(() => photograph('run'));
  }
}
await browser.close();
