// dashboard.js URL WAITING-POD
// For `cluster_bench --dashboard`: opens each view in a tab, prints how long it took, and leaves them all refreshing.
import { DESKTOP, launchBrowser } from "../tests/browser/browser.js";

const [url, lastPod] = process.argv.slice(2);
const views = [
  ["cluster", "", "#totals"],
  ["jobs", "?view=jobs", "tbody tr"],
  ["search", `?view=jobs&filter=${lastPod}`, "tbody tr"],
  ["job", `?job=${lastPod}`, "text=Why it waits"],
  ["timeline", "?view=timeline", "li.span"],
  ["teams", "?view=teams", ".queue"],
];

const browser = await launchBrowser();
const context = await browser.newContext({ viewport: DESKTOP });
process.on("SIGTERM", () => browser.close().then(() => process.exit()));
console.log(`  ${"".padEnd(10)}${"seconds".padStart(10)}${"KiB".padStart(8)}   (until it is drawn; the target is 2)`);
for (const [name, query, sign] of views) {
  const page = await context.newPage();
  await page.goto(url + query);
  await page.locator(sign).first().waitFor({ timeout: 300_000 });
  const [milliseconds, bytes] = await page.evaluate(async () => {
    await new Promise(window.requestAnimationFrame);
    return [performance.now(), performance.getEntriesByType("resource").reduce((sum, entry) => sum + entry.encodedBodySize, 0)];
  });
  console.log(`  ${name.padEnd(10)}${(milliseconds / 1000).toFixed(2).padStart(10)}${(bytes / 1024).toFixed(0).padStart(8)}`);
}
console.log("  All are open.");
