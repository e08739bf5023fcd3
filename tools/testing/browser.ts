import { execSync } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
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

function aptInstall(name: string): void {
  const sudo = process.getuid?.() === 0 ? '' : 'sudo ';
  if (which.sync('apt-get', { nothrow: true }))
    execSync(`${sudo}apt-get update && ${sudo}apt-get install -y --no-install-recommends ${name}`, { stdio: 'ignore' });
}

/** The Chromium at `CHROMIUM` or on the path, or else Debian's, or else Playwright's own. */
export function chromiumProgram(): string {
  const find = () => process.env.CHROMIUM || NAMES.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  if (!find()) aptInstall('chromium');
  if (find()) return find()!;
  execSync('npx playwright-core install chromium');
  return chromium.executablePath();
}

/** The settings that make WebGPU run on SwiftShader, the software Vulkan driver that Chromium has on Linux. */
export function softwareGpu(): { VK_DRIVER_FILES: string } | undefined {
  if (process.platform !== 'linux') return undefined;
  const folders = [dirname(realpathSync(chromiumProgram())), '/usr/lib/chromium', '/opt/google/chrome'];
  const driver = folders.map((folder) => join(folder, 'vk_swiftshader_icd.json')).find(existsSync);
  const hasLoader = () => execSync('/sbin/ldconfig -p').includes('libvulkan.so.1');
  if (driver && !hasLoader()) aptInstall('libvulkan1');
  return driver && hasLoader() ? { VK_DRIVER_FILES: driver } : undefined;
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
