// The simulator's report, as the program in MUSTER_PROGRAM writes it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { PHONE, assertFitsWidth, launchBrowser, screenshot, tabTo, withPage } from "./browser.js";

assert.ok(process.env.MUSTER_PROGRAM, "Set MUSTER_PROGRAM to the path of muster.");
const MARKUP = "</script><img src=x onerror=console.error(1)>";
const LONG_NAME = "a_name_with_no_end".repeat(8);
const A4_TEXT_AREA = { width: 688, height: 1017 };

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "muster-report-"));
const browser = await launchBrowser();
after(async () => {
  await browser.close();
  fs.rmSync(folder, { recursive: true });
});

/** The report's address, and the JSON of the same run. */
function simulate(name, rows, ...flags) {
  fs.writeFileSync(path.join(folder, `${name}.csv`), ["name,team,gpus,submitted,duration", ...rows].join("\n"));
  const args = ["simulate", "--pods", `${name}.csv`, ...flags, "--report", `${name}.html`, "-o", "json"];
  const json = JSON.parse(execFileSync(path.resolve(process.env.MUSTER_PROGRAM), args, { cwd: folder, stdio: "pipe" }));
  return { url: pathToFileURL(path.join(folder, `${name}.html`)).href, json, command: `muster ${args.join(" ")}` };
}

// Three days of work for 13 teams, with two jobs that need more than 2 nodes.
const history = Array.from({ length: 72 }, (_, i) => {
  const submitted = new Date(Date.UTC(2025, 0, 13, 9 + i)).toISOString();
  return `job-${i},team-${i % 13},${[1, 4, 8, 2, 16, 1, 4][i % 7]},${submitted},${1 + ((i * 7) % 9)}h`;
}).concat(`${MARKUP},${MARKUP},24,2025-01-14 09:00,2h`, `${LONG_NAME},${LONG_NAME},32,2025-01-15 09:00,2h`);

fs.writeFileSync(path.join(folder, "config.yaml"), "holds: {starvationPercent: 25}");
const policies = simulate("policies", history, "--node-count", "2", "--policy", "all", "--config", "config.yaml", "--checkpoint-interval", "30m");
const sizes = simulate("sizes", history, "--node-count", "2,4,6", "--policy", "greedy,fifo");

const chartNamed = (page, title) => page.locator("figure:visible", { has: page.getByText(title, { exact: true }) });
const legendOf = (chart, policy) => chart.locator(".chart-legend button", { hasText: policy });
const isZoomed = async (chart) => (await chart.getAttribute("data-zoomed")) !== null;

/** Whether the chart's canvas has the colour of a swatch. */
async function paints(chart, swatch) {
  const colour = await swatch.evaluate((element) => element.style.borderColor);
  return chart.locator("canvas").evaluate(async (canvas, wanted) => {
    await new Promise(window.requestAnimationFrame);
    const [red, green, blue] = wanted.match(/\d+/g).map(Number);
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.some((value, i) => i % 4 === 0 && value === red && data[i + 1] === green && data[i + 2] === blue);
  }, colour);
}

/** The cells, legend entries and charts that are hidden or reach past the page's edge. */
const cutOff = (page) =>
  page.locator("td, .chart-legend button, canvas").evaluateAll((elements) =>
    elements
      .filter((element) => !element.checkVisibility() || element.getBoundingClientRect().right > document.documentElement.clientWidth)
      .map((element) => element.outerHTML),
  );

test("it answers first, marks the best, and names what never ran", () =>
  withPage(browser, policies.url, {}, async (page) => {
    assert.equal(await page.locator("header p").first().innerText(), policies.json.answer);
    const shortest = Math.min(...policies.json.policies.map((row) => row.mean_wait_hours));
    const winner = policies.json.policies.find((row) => row.mean_wait_hours === shortest).policy;
    assert.match(policies.json.answer, new RegExp(`^2 jobs never finish; the others wait least under [^:]*${winner}`));
    const marked = page.locator("#policies tr", { has: page.locator('[data-title="Mean wait"] mark') });
    assert.ok((await marked.locator(".policy").allInnerTexts()).includes(winner));
    assert.ok((await marked.count()) < 6);

    assert.deepEqual((await page.locator("#unfinished .names").allInnerTexts()).sort(), [MARKUP, LONG_NAME]);
    assert.match(await page.locator("#unfinished .reason").first().innerText(), /for lack of GPUs/);
    assert.equal(await page.locator("img").count(), 0);

    const provenance = await page.locator("#provenance").innerText();
    for (const fact of [policies.command, "--checkpoint-interval 30m instead of 1h", "holds.starvationPercent 25"]) {
      assert.ok(provenance.includes(fact), fact);
    }
    assert.match(provenance, /muster \d+\.\d+/);
    await screenshot(page, "report-policies");
  }));

test("a chart shows values, zooms and hides a line under the pointer", () =>
  withPage(browser, policies.url, { timezoneId: "Asia/Tokyo" }, async (page) => {
    const chart = chartNamed(page, "GPUs allocated");
    await chart.locator(".u-over").hover({ position: { x: 0.2, y: 50 } });
    await chart.getByText("2025-01-13 09:00").waitFor();
    // Only the first job has come, with 1 of the 16 GPUs.
    assert.equal(await legendOf(chart, "muster").locator("b").innerText(), "6.25%");

    const { x, y } = await chart.locator(".u-over").boundingBox();
    await page.mouse.move(x + 200, y + 50);
    await page.mouse.down();
    await page.mouse.move(x + 500, y + 50, { steps: 3 });
    await page.mouse.up();
    await chart.and(page.locator("[data-zoomed]")).waitFor();
    await chart.getByRole("button", { name: "Show all" }).click();
    assert.ok(!(await isZoomed(chart)));

    const swatch = page.locator("#policies .policy", { hasText: "fifo" }).locator("i");
    assert.ok(await paints(chart, swatch));
    await legendOf(chart, "fifo").click();
    assert.ok(!(await paints(chart, swatch)));
  }));

test("it works by keyboard alone", () =>
  withPage(browser, policies.url, {}, async (page) => {
    const chart = chartNamed(page, "GPUs allocated");
    await tabTo(page, chart.getByRole("group"));
    await page.keyboard.press("ArrowRight");
    await chart.getByText("2025-01-13 09:00").waitFor();
    await page.keyboard.press("+");
    assert.ok(await isZoomed(chart));
    await tabTo(page, legendOf(chart, "fifo"));
    await page.keyboard.press("Space");
    assert.equal(await legendOf(chart, "fifo").getAttribute("aria-pressed"), "false");

    const rows = page.locator("#waits_by_queue tbody tr:visible");
    assert.ok((await rows.count()) < policies.json.waits_by_queue.length);
    await tabTo(page, page.getByRole("button", { name: /Show all \d+ rows/ }));
    await page.keyboard.press("Enter");
    assert.equal(await rows.count(), policies.json.waits_by_queue.length);
  }));

test("a policy has one colour, in every table, chart and report", async () => {
  const seen = new Set();
  for (const { url } of [policies, sizes]) {
    await withPage(browser, url, {}, async (page) => {
      const pairs = await page.locator("i").evaluateAll((all) => all.map((i) => `${i.nextSibling.textContent} ${i.style.borderColor}`));
      for (const pair of pairs) seen.add(pair);
    });
  }
  assert.equal(seen.size, 6, [...seen].join("\n"));
  assert.equal(new Set([...seen].map((pair) => pair.replace(/\S+/, ""))).size, 6);
});

test("sizes are compared without favouring one that is too small", () =>
  withPage(browser, sizes.url, {}, async (page) => {
    assert.match(await page.locator("#answer").innerText(), /it takes 4 nodes to finish every job/);
    assert.deepEqual(await page.locator("#unfinished .runs").allInnerTexts(), ["2 nodes", "2 nodes"]);
    assert.deepEqual(await page.locator("#charts details[open] summary").allInnerTexts(), ["On 4 nodes"]);
    await screenshot(page, "report-sizes");

    const chart = chartNamed(page, "Mean wait, by size of cluster");
    for (const [size, wait] of [["2 nodes", /^$/], ["4 nodes", /^\d+[hm]/]]) {
      await chart.getByRole("group").press("ArrowRight");
      await chart.getByText(size).waitFor();
      assert.match(await legendOf(chart, "fifo").locator("b").innerText(), wait);
    }

    const teams = page.locator("#waits_by_queue details", { hasText: "On 6 nodes" });
    await teams.locator("summary").press("Enter");
    const rows = sizes.json.waits_by_queue.filter((row) => row.nodes === 6 && row.policy === "greedy");
    assert.deepEqual(await teams.locator(".group:not(.repeated)").allInnerTexts(), rows.map((row) => row.queue));
    assert.deepEqual(rows, [...rows].sort((a, b) => b.mean_hours - a.mean_hours));
  }));

test("a short trace with no dates counts in minutes, and an empty chart says why", async () => {
  const rows = ["a,,1,0,300", "b,,0.3,60,300"];
  await withPage(browser, simulate("quiet", rows, "--node-count", "3").url, {}, async (page) => {
    const chart = chartNamed(page, "GPUs allocated");
    await chart.getByRole("group").press("ArrowLeft");
    assert.equal(await chart.locator(".chart-position").innerText(), "6m");
    assert.match(await page.locator(".plot", { hasText: "GPUs idle while jobs wait" }).innerText(), /no GPU was free while a job waited/);
    await screenshot(page, "report-quiet");
  });
  await withPage(browser, simulate("fill", rows, "--node-count", "3", "--fill").url, {}, async (page) => {
    assert.match(await page.locator(".plot", { hasText: "GPUs idle although asked for" }).innerText(), /None: every job was placed/);
    assert.equal(await page.locator("canvas").count(), 1);
    await screenshot(page, "report-fill");
  });
});

test("a phone keeps every column and legend", async () => {
  for (const [name, { url }] of Object.entries({ policies, sizes })) {
    await withPage(browser, url, { viewport: PHONE }, async (page) => {
      await screenshot(page, `report-${name}-phone`);
      await page.locator("details:not([open]) > summary, .unfold").evaluateAll((all) => all.forEach((control) => control.click()));
      await page.waitForFunction(() => [...document.querySelectorAll("canvas")].every((canvas) => canvas.clientWidth < window.innerWidth));
      await assertFitsWidth(page);
      assert.deepEqual(await cutOff(page), []);
      const heading = await page.locator("#policies td").last().evaluate((cell) => window.getComputedStyle(cell, "::before").content);
      assert.equal(heading, '"GPU h idle while jobs wait"');
    });
  }
});

test("it prints on A4 with every row and column", async () => {
  for (const [name, { url }] of Object.entries({ policies, sizes })) {
    await withPage(browser, url, { viewport: A4_TEXT_AREA }, async (page) => {
      const saved = process.env.MUSTER_SCREENSHOTS && path.join(process.env.MUSTER_SCREENSHOTS, `report-${name}.pdf`);
      const pdf = await page.pdf({ preferCSSPageSize: true, path: saved });
      assert.match(pdf.toString("latin1"), /\/MediaBox \[0 0 59[45][.\d]* 84[12][.\d]*\]/);
      await page.emulateMedia({ media: "print" });
      await page.evaluate(() => window.dispatchEvent(new window.Event("beforeprint")));
      await page.waitForFunction(() => [...document.querySelectorAll("canvas")].every((canvas) => canvas.clientWidth === canvas.closest("figure").clientWidth));
      await assertFitsWidth(page);
      assert.deepEqual(await cutOff(page), []);
    });
  }
});

test("the answer and the tables need no script", () =>
  withPage(browser, policies.url, { javaScriptEnabled: false }, async (page) => {
    assert.equal(await page.locator("#answer").innerText(), policies.json.answer);
    assert.equal(await page.locator("#waits_by_queue tbody tr:visible").count(), policies.json.waits_by_queue.length);
  }));
