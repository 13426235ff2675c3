// The figures and tables. Whatever comes from the cluster is appended as text.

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
 * @param {string} filter
 */
export function showWaiting(table, snapshot, filter) {
  const rows = snapshot.waiting
    .filter((gang) => gang.job.includes(filter) || gang.queue?.includes(filter))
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
  const caption = more > 0 ? `${count(more)} more wait behind these.` : rows.length > 0 ? "" : "None.";
  fill(table, ["Job", "Queue", "Place", "Pods", "GPUs", "Age", "Reason"], rows, caption);
}

/**
 * @param {Amounts} gpus
 * @param {number} scale
 */
function usageBar(gpus, scale) {
  const used = element("div");
  used.style.width = `${(100 * gpus.used) / scale}%`;
  const bar = element("div", used);
  bar.className = "bar";
  if (gpus.guarantee) bar.appendChild(element("span")).style.left = `${(100 * gpus.guarantee) / scale}%`;
  return bar;
}

/**
 * @param {HTMLElement} table
 * @param {Snapshot} snapshot
 */
export function showQueues(table, snapshot) {
  const amounts = snapshot.queues.map((queue) => queue.resources["nvidia.com/gpu"] ?? { used: 0, waiting: 0 });
  const scale = amounts.reduce((most, gpus) => Math.max(most, gpus.used, gpus.guarantee ?? 0), 1);
  const rows = snapshot.queues.map((queue, i) => {
    const gpus = amounts[i];
    const problem = Object.assign(element("span", queue.problem ?? ""), { className: "problem" });
    const numbers = [gpus.used, gpus.guarantee, gpus.limit, gpus.waiting].map(count);
    return ["   ".repeat(queue.depth) + queue.name, ...numbers, element("div", usageBar(gpus, scale), problem)];
  });
  fill(table, ["Queue", "GPUs", "Guarantee", "Limit", "Wanted", "Use against guarantee"], rows, "");
}

/**
 * @param {HTMLElement} table
 * @param {Snapshot} snapshot
 * @param {string} filter
 */
export function showEvictions(table, snapshot, filter) {
  const rows = snapshot.evictions
    .filter((eviction) => eviction.pod.includes(filter) || eviction.message.includes(filter))
    .map((eviction) => [age(eviction.time, snapshot.time), eviction.pod, eviction.message]);
  fill(table, ["Age", "Pod", "Why"], rows, rows.length > 0 ? "" : "None since this leader started.");
}
