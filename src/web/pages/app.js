// Fetches snapshots and hands them to the map and the tables.

import { filterFor } from "./filter.js";
import { GpuMap } from "./map.js";
import { showEvictions, showQueues, showTotals, showWaiting } from "./tables.js";

const SHORTEST_PAUSE_MS = 5000;

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
const filter = /** @type {HTMLInputElement} */ (find("#filter"));
const zoom = /** @type {HTMLInputElement} */ (find("#zoom"));
const map = new GpuMap(find("#map"));

/** @type {Snapshot | undefined} */
let snapshot;

function show() {
  if (!snapshot) return;
  const wanted = filterFor(filter.value.trim());
  showTotals(find("#totals"), snapshot);
  map.show(snapshot.nodes, wanted);
  zoom.valueAsNumber = map.size;
  showWaiting(find("#waiting"), snapshot, wanted);
  showQueues(find("#queues"), snapshot);
  showEvictions(find("#evictions"), snapshot, wanted);
}

/** @param {import("./map.js").Spot} spot */
function describe({ node, index }) {
  const gpu = node.gpus[index];
  const holders = gpu.holders.map((holder) => {
    if (!holder.pod) return `held for ${holder.job} (${holder.hold})`;
    return holder.pod + (holder.share < 1 ? ` (${holder.share})` : "") + (holder.assumed ? " (this GPU or another here)" : "");
  });
  const cordon = node.cordoned ? "node cordoned" : gpu.cordoned && "cordoned";
  const health = gpu.health !== "Unknown" && gpu.health;
  const parts = [`${node.name} GPU ${index}`, holders.join(", ") || "free", health, gpu.reason, cordon, node.domain];
  return [...parts, gpu.model, gpu.uuid].filter(Boolean).join(" · ");
}

/**
 * @param {string} text
 * @param {boolean} failed
 */
function showStatus(text, failed) {
  find("#status").textContent = text;
  find("#status").classList.toggle("failed", failed);
  find("main").classList.toggle("stale", failed);
}

async function refresh() {
  const response = await window.fetch("api/v1/snapshot", { signal: window.AbortSignal.timeout(60000) });
  if (!response.ok) throw new Error(await response.text());
  snapshot = /** @type {Snapshot} */ (await response.json());
  show();
  showStatus(`As of ${new Date(snapshot.time).toLocaleTimeString()}`, false);
}

// A large cluster is asked less often, and a hidden tab not at all.
async function keepFresh() {
  const started = Date.now();
  if (!document.hidden || !snapshot) await refresh().catch((error) => showStatus(`No update: ${error.message}`, true));
  window.setTimeout(keepFresh, Math.min(60000, Math.max(SHORTEST_PAUSE_MS, 20 * (Date.now() - started))));
}

filter.value = new window.URLSearchParams(window.location.search).get("filter") ?? "";
filter.addEventListener("input", show);
zoom.addEventListener("input", () => (map.size = zoom.valueAsNumber));
find("#map").addEventListener("mousemove", (event) => {
  const spot = map.spotAt(event);
  if (spot) find("#detail").textContent = describe(spot);
});
find("#map canvas").addEventListener("click", (event) => {
  const spot = map.spotAt(event);
  const job = spot?.node.gpus[spot.index].holders[0]?.job;
  filter.value = !job || filter.value === `"${job}"` ? "" : `"${job}"`;
  show();
});
keepFresh();
