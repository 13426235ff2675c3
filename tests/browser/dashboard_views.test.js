// Every view of a busy cluster: by pointer, by keyboard, and on a phone.
import assert from "node:assert/strict";
import test from "node:test";
import { DESKTOP, PHONE, assertFitsWidth, screenshot, tabTo, withPage } from "./browser.js";
import { create, gpus, object, pod, remove } from "./cluster.js";
import { assertShows, cardOf, linkTo, paramsOf, rowOf, withBrowser } from "./dashboard.js";
import { startShowcase } from "./showcase.js";

await withBrowser(async (browser) => {
  const { url } = await startShowcase();
  const check = (name, query, use, options = {}) => test(name, () => withPage(browser, url + query, options, use));

  const views = {
    cluster: ["?node=f6&gpu=5", "GPUs 288 on 36 nodes", "In use 241", "Free 10", "Held 16", "Out of use 21", "Waiting jobs 3", "XID 79"],
    jobs: ["?view=jobs", "All 12", "Waiting 3", "Running 8", "gang ml/pretrain", /ends in (20h|19h)/],
    "waiting-job": ["?job=distill", "Why it waits", "What would unblock it", /When it should start .*, in (3h|2h \d+m)/, "1 of 1 in its queue", "teacher lacks room"],
    "running-job": ["?job=evaluate", "16 on 2 nodes", "ml/evaluate-0", "rack-f", "Why there", "Declared end", /2 pods were bound to f\d, f\d/],
    "preempted-job": ["?job=sweep", "gang ml/sweep preempted", "2 pods were stopped. Preempted by gang ml/evaluate"],
    timeline: ["?view=timeline", /rack-a gang ml\/pretrain 48 GPUs on 6 nodes until .*?, as declared reservation ml\/firmware 48 GPUs on 6 nodes maintenance from/, "starvation hold", "reservation ml/demo 16 GPUs on 2 nodes", "pod ml/legacy 4 GPUs on f3 end unknown"],
    teams: ["?view=teams", /61 used · (24 held · )?guarantee 64 · limit 80 · 24 more wanted/, "1.8 TiB used · limit 4 TiB", "interns closed", /robotics invalid .*"nowhere" does not exist/, /GPUs in use, by user .* ana .* chen/],
  };
  for (const [width, viewport] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
    const everyView = async (page) => {
      for (const [name, [query, ...texts]] of Object.entries(views)) {
        await page.goto(url + query);
        await assertShows(page.locator("main"), ...texts);
        await assertFitsWidth(page);
        await screenshot(page, `dashboard-${name}-${width}`);
      }
    };
    await check(`every view fits a ${width}`, "", everyView, { viewport });
  }

  await check("a bar of the timeline ends when its job does", "?view=timeline&hours=6&filter=finetune", async (page) => {
    const [track, bar] = await Promise.all([".track", ".track i"].map((part) => rowOf(page, "running gang ml/finetune").locator(part).boundingBox()));
    // The axis has 45 minutes of the past, and the job has 3 hours left.
    assert.ok(Math.abs((bar.x + bar.width - track.x) / track.width - 3.75 / 6.75) < 0.03);
  });

  await check("a job is found by any of its pods, also when they are gone", "?job=ml/distill-student-1", async (page) => {
    await assertShows(page.locator("h1"), "gang ml/distill");
    for (const filter of ["sweep-1", "preempted"]) {
      await page.goto(`${url}?view=jobs&filter=${filter}`);
      await assertShows(page.locator("main"), "All 1 ", "gang ml/sweep preempted");
    }
    await page.goto(`${url}?job=sweep-1`);
    await linkTo(cardOf(page, "What has happened"), "gang ml/evaluate").click();
    await assertShows(page.locator("h1"), "gang ml/evaluate");
    await page.goto(`${url}?job=pod ml/legacy`);
    await assertShows(page.locator("main"), "it names the scheduler default-scheduler", "f3");
    await page.goto(`${url}?job=nothing`);
    await assertShows(page.locator("main"), "No job or pod has this name");
  });

  await check("the address carries the view", "", async (page) => {
    await page.getByLabel("Filter").fill("rack-c");
    await assertShows(cardOf(page, "GPUs"), "48 of 288 GPUs match");
    await page.locator("#map canvas").click({ position: { x: 30, y: 30 } });
    await assertShows(page.locator("#detail"), "c1 GPU 1", "In use by gang ml/finetune");
    assert.deepEqual(paramsOf(page), { filter: "rack-c", node: "c1", gpu: "1" });
    await withPage(browser, page.url(), {}, (other) => assertShows(cardOf(other, "GPUs"), "48 of 288 GPUs match", "c1 GPU 1"));
    await linkTo(page, "Teams").click();
    await rowOf(page, "research").getByRole("link").click();
    await assertShows(page.locator("main"), "Jobs in queue research", "Running 7");
    await page.goBack();
    await page.goBack();
    await assertShows(cardOf(page, "GPUs"), "48 of 288 GPUs match");
    assert.equal(await page.getByLabel("Filter").inputValue(), "rack-c");
  });

  await check("a filter with no match says so", "?filter=zzz", async (page) => {
    await assertShows(page.locator("main"), "No GPU matches “zzz”", "No waiting job matches", "No recent eviction matches");
    for (const [view, text] of [["jobs", "No job matches"], ["timeline", "No job, hold or reservation matches"], ["teams", /No queue matches.*No GPU time is recorded/]]) {
      await page.goto(`${url}?view=${view}&filter=zzz`);
      await assertShows(page.locator("main"), text);
    }
    await linkTo(page, "Clear the filter").click();
    await assertShows(page.locator("main"), "research");
  });

  await check("it works by keyboard alone", "", async (page) => {
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const follow = async (link) => {
      await tabTo(page, link);
      await press("Enter");
    };
    await assertShows(page.locator("main"), "GPUs 288");
    await tabTo(page, page.locator("#map"));
    await press("ArrowRight", "ArrowRight", "ArrowDown");
    await assertShows(page.locator("#detail"), "a2 GPU 1", "In use by gang ml/pretrain");
    await press("Enter");
    await assertShows(page.locator("h1"), "gang ml/pretrain");
    await follow(linkTo(page, "On the timeline"));
    await follow(linkTo(page, "7 days"));
    assert.deepEqual(paramsOf(page), { view: "timeline", filter: '"gang ml/pretrain"', hours: "168" });
    await follow(linkTo(page, "Jobs"));
    await assertShows(page.locator("main"), "All 12");
    await press("/");
    await page.keyboard.type("video-2");
    await assertShows(page.locator("main"), "All 1 ");
    await follow(linkTo(page, "gang ml/video"));
    await assertShows(cardOf(page, "Why it waits"), "a limit of 80", "Raise the limit of queue vision");
    await follow(linkTo(page, "Teams"));
    await tabTo(page, page.locator("#queue-chart .chart-area"));
    await press("ArrowRight");
    // The first day's record has 130 × (1 + sin 13 / 4) and 25 × (1 + sin 15 / 4) GPUs in this queue.
    await assertShows(page.locator("#queue-chart .chart-legend"), /language ?172\.72/);
  });

  await check("a refresh keeps the selection and the focus, and updates the detail line", "?node=e6&gpu=7", async (page) => {
    await assertShows(page.locator("#detail"), "e6 GPU 7", "Free");
    const row = rowOf(page, "gang ml/video");
    await linkTo(row, "gang ml/video").focus();
    await row.getByText("a limit of 80").evaluate((element) => window.getSelection().selectAllChildren(element));
    const selected = await page.evaluate(() => String(window.getSelection()));
    const added = [pod("ml/late", gpus(6), { on: "e6" }), pod("ml/ahead", gpus(9), { spec: { priorityClassName: "urgent" } })];
    await create(added);
    await assertShows(page.locator("main"), "In use by pod ml/late", /pod ml\/ahead.*gang ml\/video/);
    assert.deepEqual(await page.evaluate(() => [String(window.getSelection()), document.activeElement.textContent]), [selected, "gang ml/video"]);
    assert.match(selected, /a limit of 80/);
    for (const each of added) await remove(each);
  });

  const long = `ml/${"a-very-long-name.".repeat(14)}end`;
  const markup = "<img src=x onerror=alert(1)>";
  await create(pod(long, gpus(1), { on: "e6", user: markup }), object("v1", "Namespace", "other"), pod("other/notebook", gpus(9)));
  const names = async (page) => {
    for (const query of [`?view=jobs&filter=${markup}`, `?job=${long}`, "?view=timeline", `?job=${markup}`]) {
      await page.goto(url + query);
      await assertShows(page.locator("main"), ...(query.includes("job=<") ? [] : [long]), ...(query.includes("timeline") ? [] : [markup]));
      await assertFitsWidth(page);
      assert.equal(await page.locator("img").count(), 0);
    }
    await page.goto(`${url}?job=notebook`);
    await assertShows(page.locator("main"), "2 jobs go by this name", "pod other/notebook");
  };
  await check("long names are whole, and markup in them stays text", "", names, { viewport: PHONE });
});
