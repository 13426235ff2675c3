// What the tests of the dashboard share.
import assert from "node:assert/strict";
import { launchBrowser } from "./browser.js";
import { eventually, stopEverything } from "./cluster.js";

/** Runs `tests(browser)`, and leaves nothing running. */
export async function withBrowser(tests) {
  const browser = await launchBrowser();
  try {
    await tests(browser);
  } finally {
    await browser.close();
    await stopEverything();
  }
}

/** Waits until the text of `locator`, with its white space as single spaces, matches every pattern. */
export async function assertShows(locator, ...patterns) {
  let text = "";
  const missing = () => patterns.filter((pattern) => (typeof pattern === "string" ? !text.includes(pattern) : !pattern.test(text)));
  await eventually("the page shows it", async () => {
    text = (await locator.allInnerTexts()).join(" ").replace(/\s+/g, " ");
    return missing().length === 0;
  }).catch(() => assert.fail(`${locator} lacks ${missing().join(" and ")}. It has: ${text}`));
}

export const cardOf = (page, heading) => page.locator(".card", { has: page.getByRole("heading", { name: heading, exact: true }) });
export const rowOf = (page, key) => page.locator(`[data-key="${key}"]`);
export const linkTo = (scope, name) => scope.getByRole("link", { name, exact: true }).first();
export const paramsOf = (page) => Object.fromEntries(new URL(page.url()).searchParams);
