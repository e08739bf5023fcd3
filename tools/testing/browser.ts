import { execSync } from 'node:child_process';
import { AxeBuilder } from '@axe-core/playwright';
import { type Browser, chromium, type Page } from 'playwright-core';
import which from 'which';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** The Chromium at `CHROMIUM` or on the path, or else Debian's, or else Playwright's own. */
function chromiumProgram(): string {
  const find = () => process.env.CHROMIUM || NAMES.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  if (!find() && which.sync('apt-get', { nothrow: true })) {
    const sudo = process.getuid?.() === 0 ? '' : 'sudo ';
    execSync(`${sudo}apt-get update && ${sudo}apt-get install -y chromium`, { stdio: 'ignore' });
  }
  if (find()) return find()!;
  execSync('npx playwright-core install chromium');
  return chromium.executablePath();
}

export function launchBrowser(): Promise<Browser> {
  return chromium.launch({ executablePath: chromiumProgram(), args: QUIET });
}

/** The serious and critical accessibility findings, once nothing on the page is still fading in. */
export async function accessibilityFindings(page: Page): Promise<string[]> {
  const finite = 'document.getAnimations().filter((each) => each.effect.getTiming().iterations !== Infinity)';
  await page.evaluate(`Promise.allSettled(${finite}.map((each) => each.finished))`);
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .map(({ id, nodes: [{ html, failureSummary }] }) => `${id}: ${html.slice(0, 200)} ${failureSummary}`);
}
