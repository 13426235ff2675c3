// What the page says when something between it and the cluster is down, and where a standby sends its visitors.
import assert from "node:assert/strict";
import test from "node:test";
import { screenshot, withPage } from "./browser.js";
import { change, create, eventually, node, object, startMuster, startRelay } from "./cluster.js";
import { assertShows, linkTo, withBrowser } from "./dashboard.js";

const expectedErrors = /Failed to load resource/;
const OLD_DATA = /The data below is from [\d :-]+, \d+[ms].* ago\. Retrying/;

await withBrowser(async (browser) => {
  await create(node("n1"));
  const relay = await startRelay();
  let muster = await startMuster(["--leader-elect=false"], { kubeconfig: relay.kubeconfig });

  await test("an outage says what is wrong and how old the data is, and ends by itself", () =>
    withPage(browser, muster.url, { expectedErrors }, async (page) => {
      const banner = page.locator(".banner");
      await assertShows(page.locator("main"), "GPUs 8 ");
      relay.fallSilent();
      const cutAt = Date.now();
      await assertShows(banner, "Muster cannot reach the API server", OLD_DATA);
      await screenshot(page, "dashboard-outage");
      const { time, outage } = await muster.ask("snapshot");
      assert.ok(outage && Date.parse(time) <= cutAt + 1000, `The data is said to be from ${time}.`);
      await create(node("n2"));
      relay.mend();
      await assertShows(page.locator("main"), "GPUs 16 ");
      await banner.waitFor({ state: "detached" });

      await muster.stop();
      await assertShows(banner, "Muster does not answer", OLD_DATA);
      await assertShows(page.locator("main"), "GPUs 16 ");
      await linkTo(page, "Jobs").click();
      await assertShows(banner, "There is no data to show");
      muster = await startMuster([], { port: muster.port });
      await assertShows(page.locator("main"), "There are no jobs");
      await banner.waitFor({ state: "detached" });
    }));

  const standby = await startMuster();
  await test("a standby sends the visitor on to the leader, with the view", () =>
    withPage(browser, `${standby.url}?view=teams&filter=%22default%22`, { expectedErrors }, async (page) => {
      await assertShows(page.locator("main"), "Teams", "default");
      assert.equal(page.url(), `${muster.url}?filter=%22default%22&view=teams`);
      assert.equal((await fetch(`${standby.url}api/v1/snapshot`)).status, 503);
    }));

  await test("a visitor who cannot reach the leader is told how to", async () => {
    await muster.stop();
    const lease = object("coordination.k8s.io/v1", "Lease", "default/muster");
    await change(lease, { spec: { holderIdentity: "muster-7d9f-x2k_0badcafe", leaseDurationSeconds: 3600 } });
    await eventually("the standby knows", async () => (await standby.ask("status")).leader?.host === "muster-7d9f-x2k");
    await withPage(browser, standby.url, { expectedErrors }, async (page) => {
      await assertShows(page.locator(".banner"), `kubectl -n default port-forward muster-7d9f-x2k ${standby.port}:${muster.port}`);
      await screenshot(page, "dashboard-standby");
      await change(lease, { spec: { holderIdentity: "" } });
      await assertShows(page.locator("main"), "GPUs 16 ");
    });
  });
});
