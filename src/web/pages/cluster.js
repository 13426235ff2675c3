// The first view: totals, the map, the head of the line and recent evictions.
import { byId, dataTable, el } from "../../pages/dom.js";
import { formatCount, formatNumber } from "../../pages/format.js";
import { amendAddress, jobAddress, param, queryOf } from "./address.js";
import { ask } from "./api.js";
import { refreshDetail, showDetail } from "./gpu_detail.js";
import { jobTable } from "./jobs.js";
import { GpuMap } from "./map.js";
import { card, emptyNote, jobLink, noMatch, sentence, timeBetween } from "./parts.js";
import { patch } from "./patch.js";

const ROWS_ON_OVERVIEW = 8;
const gpuMap = new GpuMap(byId("map"));
const zoom = /** @type {HTMLInputElement} */ (byId("zoom"));

const chosenSpot = () => (param("node") ? { node: param("node"), index: Number(param("gpu")) || 0 } : undefined);

/** @param {import("./map.js").Spot | undefined} spot */
function chooseSpot(spot) {
  amendAddress({ node: spot?.node, gpu: spot?.index });
  gpuMap.choose(spot);
  showDetail(spot);
}

/** @param {(address: string) => void} go */
export function listenToMap(go) {
  const frame = byId("map");
  frame.addEventListener("mousemove", (event) => {
    const spot = gpuMap.spotAt(event);
    if (spot) showDetail(spot);
  });
  frame.addEventListener("mouseleave", () => showDetail(chosenSpot()));
  frame.addEventListener("click", (event) => event.target instanceof HTMLCanvasElement && chooseSpot(gpuMap.spotAt(event)));
  frame.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const spot = gpuMap.spotAfter(event.key);
    if (spot) event.preventDefault();
    if (spot || event.key === "Escape") chooseSpot(spot);
    if (event.key === "Enter" && gpuMap.chosenJob) go(jobAddress(gpuMap.chosenJob));
  });
  zoom.addEventListener("input", () => gpuMap.resize(zoom.valueAsNumber));
  zoom.addEventListener("change", () => amendAddress({ size: zoom.value }));
}

/** @param {ClusterAnswer} cluster */
function showMap(cluster) {
  const { nodes, matches, gpus } = cluster;
  const filtered = param("filter").trim() !== "";
  byId("map").hidden = byId("detail").hidden = matches === 0;
  const found = filtered && (matches === 0 ? noMatch("GPU") : emptyNote(`${formatNumber(matches)} of ${formatCount(gpus.all, "GPU")} match.`));
  patch(byId("map-note"), [nodes === 0 ? emptyNote("No node has GPUs. Nodes appear here once a device plugin, a DRA driver or Muster's agent reports theirs.") : found]);
  if (!zoom.matches(":active")) gpuMap.resize(Math.min(Math.max(Number(param("size")) || 0, 0), 32) || undefined);
  gpuMap.show(cluster);
  gpuMap.choose(chosenSpot());
  zoom.valueAsNumber = gpuMap.size;
  refreshDetail(chosenSpot());
}

/** @param {ClusterAnswer} cluster */
function totals({ gpus, nodes, waitingGangs, waitingPods, dryRun }) {
  const tiles = [
    ["GPUs", gpus.all, `on ${formatCount(nodes, "node")}`],
    [dryRun ? "Would be in use" : "In use", gpus.used, gpus.all > 0 ? `${Math.round((100 * gpus.used) / gpus.all)}% of all` : ""],
    [dryRun ? "Would be free" : "Free", gpus.free, "for new work"],
    ["Held", gpus.held, "idle, kept for someone"],
    ["Out of use", gpus.outOfUse, "idle, taking no work"],
    [dryRun ? "Jobs that would wait" : "Waiting jobs", waitingGangs, `with ${formatCount(waitingPods, "pod")}`],
  ];
  const tile = (/** @type {(string | number)[]} */ [name, value, note]) =>
    el("div", { class: "card" }, el("dt", {}, name), el("dd", { class: name === "Out of use" && value !== 0 && "bad" }, formatNumber(Number(value), 1)), el("dd", { class: "faint" }, note));
  return el("dl", { id: "totals" }, tiles.map(tile));
}

/** @param {JobsAnswer} waiting */
function waitingCard(waiting) {
  const filter = param("filter");
  const more = el("p", {}, el("a", { href: queryOf({ view: "jobs", state: "waiting", filter }) }, `All ${formatCount(waiting.matches, "waiting job")}`));
  const { running, suspended, gone } = waiting.counts;
  const others = filter.trim() && running + suspended + gone;
  const elsewhere = Boolean(others) && el("p", {}, el("a", { href: queryOf({ view: "jobs", filter }) }, `${formatCount(Number(others), "other job")} found`));
  const none = filter.trim() ? noMatch("waiting job") : emptyNote("No job waits.");
  return card("Waiting", waiting.matches > 0 ? jobTable(waiting, ["State", "User"]) : none, waiting.pages > 1 && more, elsewhere);
}

/** @param {ClusterAnswer} cluster */
function evictionsCard({ evictions, time, dryRun }) {
  const filter = param("filter");
  /** @type {Map<string, Eviction & {pods: number}>} */
  const byCause = new Map();
  for (const eviction of evictions) {
    const key = `${eviction.job} ${eviction.message}`;
    const row = byCause.get(key) ?? { ...eviction, pods: 0 };
    byCause.set(key, { ...row, pods: row.pods + 1 });
  }
  const rows = [...byCause.values()];
  const table = dataTable(
    [
      { title: "Job", cell: (row) => jobLink(row.job) },
      { title: "Pods", numeric: true, cell: (row) => row.pods },
      { title: "When", numeric: true, cell: (row) => `${timeBetween(row.time, time)} ago` },
      { title: "Why", cell: (row) => sentence(row.message) },
    ],
    rows.slice(0, ROWS_ON_OVERVIEW),
    (row) => ({ "data-key": `${row.job} ${row.message}` }),
  );
  const more = el("p", {}, el("a", { href: queryOf({ view: "jobs", state: "evicted", filter }) }, "All jobs that were preempted or evicted"));
  const none = filter.trim() ? noMatch("recent eviction") : emptyNote("None since this replica began to lead.");
  return card(dryRun ? "Evictions that Muster would make" : "Recent evictions", rows.length > 0 ? el("div", { class: "jobs" }, table) : none, rows.length > ROWS_ON_OVERVIEW && more);
}

/** @returns {Promise<Scene>} */
export async function loadCluster() {
  const filter = param("filter");
  /** @type {[ClusterAnswer, JobsAnswer]} */
  const [cluster, waiting] = await Promise.all([ask("cluster", { filter }), ask("jobs", { filter, state: "waiting", limit: ROWS_ON_OVERVIEW })]);
  return {
    title: "Cluster",
    time: cluster.time < waiting.time ? cluster.time : waiting.time,
    above: [el("h1", { class: "unseen" }, "Cluster"), totals(cluster)],
    fixture: { id: "gpus", show: () => showMap(cluster) },
    below: [waitingCard(waiting), evictionsCard(cluster)],
  };
}
