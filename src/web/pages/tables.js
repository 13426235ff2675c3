// The figures and tables. Whatever comes from the cluster is appended as text.

/** @typedef {import("./filter.js").Filter} Filter */

const NO_MATCH = "None match the filter.";

/**
 * @param {string} tag
 * @param {...(string | Node)} children
 */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @param {number | undefined} value */
const count = (value) => value?.toLocaleString("en", { maximumFractionDigits: 2 }) ?? "–";

/**
 * @param {string} then
 * @param {string} now
 */
function age(then, now) {
  const seconds = Math.max(0, (Date.parse(now) - Date.parse(then)) / 1000);
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)}m`;
  return seconds < 172800 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86400)}d`;
}

/**
 * @param {HTMLElement} table
 * @param {string[]} headings
 * @param {(string | Node)[][]} rows
 * @param {string} caption
 */
function fill(table, headings, rows, caption) {
  table.replaceChildren(...(caption ? [element("caption", caption)] : []));
  if (rows.length === 0) return;
  table.append(
    element("thead", element("tr", ...headings.map((heading) => element("th", heading)))),
    element("tbody", ...rows.map((row) => element("tr", ...row.map((cell) => element("td", cell))))),
  );
}

/**
 * @param {HTMLElement} list
 * @param {Snapshot} snapshot
 */
export function showTotals(list, snapshot) {
  const gpus = snapshot.nodes.flatMap((node) => node.gpus);
  /** @param {(gpu: Gpu) => boolean} test */
  const gpusThat = (test) => count(gpus.filter(test).length);
  const totals = [
    ["GPU nodes", count(snapshot.nodes.length)],
    ["GPUs in use", `${gpusThat((gpu) => gpu.holders.some((holder) => holder.pod))} / ${count(gpus.length)}`],
    ["GPUs held", gpusThat((gpu) => gpu.holders.some((holder) => holder.hold))],
    ["GPUs out of use", gpusThat((gpu) => gpu.cordoned || gpu.health === "Quarantined")],
    ["Waiting gangs", count(snapshot.waitingGangs)],
    ["Waiting pods", count(snapshot.waitingPods)],
  ];
  list.replaceChildren(...totals.map(([name, value]) => element("div", element("dt", name), element("dd", value))));
}

/**
 * @param {HTMLElement} table
 * @param {Snapshot} snapshot
 * @param {Filter | undefined} filter
 */
export function showWaiting(table, snapshot, filter) {
  const rows = snapshot.waiting
    .filter((gang) => !filter || filter([gang.job, gang.queue]))
    .map((gang) => [
      gang.job,
      gang.queue ?? "–",
      count(gang.place),
      count(gang.waiting),
      count(gang.waitingGpus),
      age(gang.created, snapshot.time),
      gang.reason ?? "",
    ]);
  const more = snapshot.waitingGangs - snapshot.waiting.length;
  const empty = rows.length > 0 ? "" : snapshot.waiting.length > 0 ? NO_MATCH : "None.";
  const caption = more > 0 ? `${empty} ${count(more)} more wait, and are not ${filter ? "searched" : "shown"}.` : empty;
  fill(table, ["Job", "Queue", "Place", "Pods", "GPUs", "Age", "Reason"], rows, caption);
}

/**
 * @param {Amounts} amounts
 * @param {number} scale
 */
function usageBar(amounts, scale) {
  const used = element("div");
  used.style.width = `${(100 * amounts.used) / scale}%`;
  const bar = element("div", used);
  bar.className = "bar";
  if (amounts.guarantee) bar.appendChild(element("span")).style.left = `${(100 * amounts.guarantee) / scale}%`;
  return bar;
}

/**
 * GPUs, else another device, else CPUs.
 * @param {Queue} queue
 */
function mainResource({ resources }) {
  const devices = Object.keys(resources).filter((each) => each.includes("/"));
  const name = ["nvidia.com/gpu", ...devices, "cpu"].find((each) => resources[each]) ?? "nvidia.com/gpu";
  const label = name === "nvidia.com/gpu" ? "GPUs" : name === "cpu" ? "CPUs" : name;
  return { label, amounts: resources[name] ?? { used: 0, promised: 0, waiting: 0 } };
}

/**
 * @param {HTMLElement} table
 * @param {Snapshot} snapshot
 */
export function showQueues(table, snapshot) {
  const shown = snapshot.queues.map(mainResource);
  /** @type {Record<string, number>} */
  const scales = {};
  for (const { label, amounts } of shown) scales[label] = Math.max(scales[label] ?? 1, amounts.used, amounts.guarantee ?? 0);
  const rows = snapshot.queues.map((queue, i) => {
    const { label, amounts } = shown[i];
    const problem = Object.assign(element("span", queue.problem ?? ""), { className: "problem" });
    const numbers = [amounts.used, amounts.promised, amounts.guarantee, amounts.limit, amounts.waiting].map(count);
    const bar = element("div", usageBar(amounts, scales[label]), problem);
    return ["   ".repeat(queue.depth) + queue.name, label, ...numbers, bar];
  });
  fill(table, ["Queue", "Of", "Used", "Held", "Guarantee", "Limit", "Wanted", "Use against guarantee"], rows, "");
}

/**
 * @param {HTMLElement} table
 * @param {Snapshot} snapshot
 * @param {Filter | undefined} filter
 */
export function showEvictions(table, snapshot, filter) {
  const rows = snapshot.evictions
    .filter((eviction) => !filter || filter([`pod ${eviction.pod}`, eviction.message]))
    .map((eviction) => [age(eviction.time, snapshot.time), eviction.pod, eviction.message]);
  const empty = snapshot.evictions.length > 0 ? NO_MATCH : "None since this leader started.";
  fill(table, ["Age", "Pod", "Why"], rows, rows.length > 0 ? "" : empty);
}
