// What the browser tests share. A case in tests/e2e starts each file with `node`, and gives it real data to look at.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";

export const DESKTOP = { width: 1280, height: 900 };
export const PHONE = { width: 390, height: 844 };

/** The system's Chromium, cut off from everything but this machine. */
export function launchBrowser() {
  const executablePath = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, "chromium")).find(fs.existsSync);
  assert.ok(executablePath, "The browser tests need chromium on PATH.");
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ];
  return chromium.launch({ executablePath, args });
}

/**
 * Opens `url` in a new profile, runs `use(page)`, and fails if the page threw or logged an error.
 * `options` are those of Playwright's newContext, and `expectedErrors`, a pattern for errors that the test provokes.
 */
export async function withPage(browser, url, { expectedErrors, ...options }, use) {
  const context = await browser.newContext({ viewport: DESKTOP, timezoneId: "UTC", locale: "en-US", ...options });
  try {
    context.setDefaultTimeout(60_000);
    const page = await context.newPage();
    const errors = [];
    page.on("pageerror", (error) => errors.push(error.stack));
    page.on("console", (message) => message.type() === "error" && !expectedErrors?.test(message.text()) && errors.push(message.text()));
    try {
      await page.goto(url);
      await use(page);
    } catch (error) {
      console.error(`${page.url()} shows:\n${(await page.locator("body").innerText()).slice(0, 4000)}\n${errors.join("\n")}`);
      throw error;
    }
    assert.deepEqual(errors, []);
  } finally {
    await context.close();
  }
}

/** Presses Tab until `locator` has the focus. */
export async function tabTo(page, locator) {
  const target = await locator.elementHandle();
  for (let presses = 0; presses < 200; ++presses) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press("Tab");
  }
  assert.fail(`Tab does not reach ${locator}.`);
}

export async function assertFitsWidth(page) {
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - document.documentElement.clientWidth);
  assert.equal(overflow, 0, `${page.url()} scrolls sideways.`);
}

/** Saves a picture of the whole page, if MUSTER_SCREENSHOTS names a folder. */
export async function screenshot(page, name) {
  const folder = process.env.MUSTER_SCREENSHOTS;
  if (folder) await page.screenshot({ path: path.join(folder, `${name}.png`), fullPage: true });
}
