// Queues against their guarantees and limits, and usage over time.
import { timeChart } from "../../pages/chart.js";
import { byId, dataTable, el } from "../../pages/dom.js";
import { formatBytes, formatNumber, formatPercent } from "../../pages/format.js";
import { param, queryOf } from "./address.js";
import { ask } from "./api.js";
import { badge, emptyNote, joined, noMatch, secondsOf, tabs } from "./parts.js";
import { patch } from "./patch.js";

const DAY = 86400;
const USAGE_DAYS = ["7", "30", "90"];

/** @type {Map<string, ReturnType<typeof timeChart>>} */
const usageCharts = new Map();

/**
 * @param {string} resource
 * @param {Amounts} amounts
 * @param {TeamsAnswer} teams
 */
function resourceRow(resource, { used, promised, waiting, guarantee, limit }, { gpuResources, queues }) {
  const format = /^(memory|ephemeral-storage|hugepages-.*)$/.test(resource) ? formatBytes : formatNumber;
  const gpus = gpuResources.length === 1 ? { [gpuResources[0]]: "GPUs" } : {};
  const name = { ...gpus, cpu: "CPUs", memory: "Memory", pods: "Pods" }[resource] ?? resource.replace(/^class\.muster\.dev\/(.*)/, "GPUs of class $1");
  // With no bound of its own, it is drawn to the scale of the queue that uses most.
  const most = guarantee || limit ? 0 : Math.max(...queues.map((queue) => queue.resources[resource]?.used ?? 0));
  const scale = Math.max(used + promised, guarantee ?? 0, limit ?? 0, most) || 1;
  /** @param {number} amount */
  const percent = (amount) => `${((100 * amount) / scale).toFixed(1)}%`;
  const borrowed = guarantee === undefined ? 0 : Math.max(0, used - guarantee);
  const meter = el(
    "div",
    { class: "meter", "aria-hidden": "true" },
    el("i", { class: "within", style: `width: ${percent(used - borrowed)}` }),
    el("i", { class: "borrowed", style: `width: ${percent(borrowed)}` }),
    el("i", { class: "hold", style: `width: ${percent(promised)}` }),
    guarantee !== undefined && el("b", { class: "guarantee", style: `left: ${percent(guarantee)}` }),
    limit !== undefined && el("b", { class: "limit", style: `left: ${percent(limit)}` }),
  );
  const figures = [
    el("strong", {}, `${format(used)} used`),
    promised > 0 && `${format(promised)} held`,
    guarantee !== undefined && `guarantee ${format(guarantee)}`,
    limit !== undefined && el("span", { class: used + promised >= limit && "bad" }, `limit ${format(limit)}`),
    guarantee === undefined && limit === undefined && "no bounds of its own",
    waiting > 0 && el("span", { class: "warn" }, `${format(waiting)} more wanted`),
  ];
  return el("li", { "data-key": resource }, el("span", {}, name), meter, el("span", {}, joined(figures, " · ")));
}

/**
 * @param {Queue} queue
 * @param {TeamsAnswer} teams
 */
function queueRow(queue, teams) {
  const { name, resources, runningGangs, waitingGangs, problem, closed } = queue;
  const bounded = Object.keys(resources).filter((each) => resources[each].guarantee !== undefined || resources[each].limit !== undefined);
  const shown = new Set([...teams.gpuResources.filter((each) => resources[each]), ...bounded]);
  if (shown.size === 0 && resources.cpu) shown.add("cpu");
  const rows = [...shown].map((each) => resourceRow(each, resources[each], teams));
  const jobs = el("a", { href: queryOf({ view: "jobs", queue: name }) }, `${formatNumber(runningGangs)} running, ${formatNumber(waitingGangs)} waiting`);
  return el(
    "li",
    { class: "queue", "data-key": name },
    el("div", { class: "branch", style: `--depth: ${queue.depth}` }, el("h2", {}, name, " ", closed && badge("closed", "warn"), " ", problem && badge("invalid", "bad")), jobs),
    el(
      "div",
      {},
      problem && el("p", { class: "bad" }, `Its spec is not in force: ${problem}`),
      closed && el("p", { class: "warn" }, "It takes no new work."),
      rows.length > 0 ? el("ul", {}, rows) : !problem && emptyNote("It uses nothing, and has no bounds of its own."),
    ),
  );
}

/**
 * @param {"queue" | "user"} by
 * @param {DailyUsage[]} usage
 * @param {TeamsAnswer} teams
 */
function showUsageBy(by, usage, { days, time }) {
  const chart =
    usageCharts.get(by) ??
    timeChart(byId(`${by}-chart`), {
      title: `GPUs in use, by ${by}`,
      x: [],
      series: [],
      empty: `No GPU time is recorded for any such ${by} in these days.`,
      formatX: (day) => new Date(day * 1000).toLocaleDateString("en-GB", { day: "numeric", month: "short", timeZone: "UTC" }),
      xSteps: [1, 2, 7, 14, 28].map((count) => count * DAY),
    });
  usageCharts.set(by, chart);
  // An axis needs two days.
  const lead = days.length === 1 ? [null] : [];
  const x = days.map(secondsOf);
  /** @param {number[]} hours Today's are of the part of it that is over. */
  const means = (hours) => hours.map((amount, i) => (3600 * amount) / Math.max(60, Math.min(DAY, secondsOf(time) - x[i])));
  chart.update([...lead.map(() => x[0] - DAY), ...x], usage.map(({ name, gpuHours }) => ({ label: name, values: [...lead, ...means(gpuHours)] })));

  /** @param {number[]} hours */
  const sum = (hours) => hours.reduce((a, b) => a + b, 0);
  const all = sum(usage.map(({ gpuHours }) => sum(gpuHours)));
  const table = dataTable(
    [
      { title: by === "queue" ? "Queue" : "User", cell: (row) => row.name },
      { title: "GPU-hours", numeric: true, cell: (row) => formatNumber(sum(row.gpuHours), 1) },
      { title: "Share", numeric: true, cell: (row) => formatPercent(sum(row.gpuHours) / (all || 1)) },
    ],
    usage,
    (row) => ({ "data-key": row.name }),
  );
  patch(byId(`${by}-hours`), [usage.length > 0 && table]);
}

/** @returns {Promise<Scene>} */
export async function loadTeams() {
  const days = USAGE_DAYS.includes(param("days")) ? param("days") : "30";
  /** @type {TeamsAnswer} */
  const teams = await ask("teams", { filter: param("filter"), days });
  const marks = { within: "used", borrowed: "borrowed", hold: "held", guarantee: "guarantee", limit: "limit" };
  const legend = el("ul", { class: "legend bars" }, Object.entries(marks).map(([mark, name]) => el("li", {}, el("i", { class: mark }), name)));
  const list = teams.queues.length > 0 ? el("ul", { class: "queues" }, teams.queues.map((queue) => queueRow(queue, teams))) : noMatch("queue");
  const show = () => {
    const spans = tabs("Days", "days", USAGE_DAYS.map((count) => [count, `${count} days`]), days);
    const note = el("span", { class: "faint" }, "The mean of each day in UTC, and of today so far.");
    patch(byId("usage-heading"), [el("div", { class: "heading" }, el("h2", {}, "Usage"), note, spans)]);
    showUsageBy("queue", teams.byQueue, teams);
    showUsageBy("user", teams.byUser, teams);
  };
  const queues = el("section", { class: "card", "data-key": "teams" }, el("div", { class: "heading" }, el("h1", {}, "Teams"), legend), list);
  return { title: "Teams", time: teams.time, above: [queues], fixture: { id: "usage", show } };
}
