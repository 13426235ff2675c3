// Shows the view that the address names, and keeps it fresh.
import { byId, el } from "../../pages/dom.js";
import { amendAddress, param, queryOf } from "./address.js";
import { ask } from "./api.js";
import { showContact } from "./banner.js";
import { listenToMap, loadCluster } from "./cluster.js";
import { loadJob } from "./job.js";
import { loadJobs } from "./jobs.js";
import { patch } from "./patch.js";
import { loadTeams } from "./teams.js";
import { loadTimeline } from "./timeline.js";

const REFRESH_MS = 5000;
const TYPING_PAUSE_MS = 150;
// Together these bound how long an outage goes unnoticed.
const STATUS_MS = 2000;
const STATUS_PATIENCE_SECONDS = 6;

const VIEWS = [
  { id: "", name: "Cluster", load: loadCluster, hint: "Filter by job, pod, node, rack or health" },
  { id: "jobs", name: "Jobs", load: loadJobs, hint: "Filter by job, pod, queue or user" },
  { id: "timeline", name: "Timeline", load: loadTimeline, hint: "Filter by job, rack, node or queue" },
  { id: "teams", name: "Teams", load: loadTeams, hint: "Filter by queue or user" },
];
const JOB_VIEW = { id: "jobs", load: loadJob, hint: "Find another job, then press Enter" };

const filterBox = /** @type {HTMLInputElement} */ (byId("filter"));
const main = /** @type {HTMLElement} */ (document.querySelector("main"));
/** @type {import("./banner.js").Contact} */
const contact = {};
let shownSubject = "";
let latestLoad = 0;
let refreshTimer = 0;

const presentView = () => (param("job") ? JOB_VIEW : (VIEWS.find(({ id }) => id === param("view")) ?? VIEWS[0]));
// Old data may stay on show through an outage, but not under the address of something else.
const presentSubject = () => ["view", "job", "filter", "state", "queue", "page"].map(param).join("\n");

/** @param {Scene | undefined} scene */
function showScene(scene) {
  document.title = scene ? `${scene.title} · Muster` : "Muster";
  patch(byId("above"), scene?.above ?? []);
  patch(byId("below"), scene?.below ?? []);
  for (const id of ["gpus", "usage"]) byId(id).hidden = id !== scene?.fixture?.id;
  scene?.fixture?.show();
  contact.shownTime = scene?.time;
  shownSubject = presentSubject();
}

/** @param {number} delay In milliseconds. A hidden tab asks for nothing. */
function refreshIn(delay) {
  window.clearTimeout(refreshTimer);
  refreshTimer = window.setTimeout(() => (document.hidden ? refreshIn(REFRESH_MS) : refresh()), delay);
}

async function refresh() {
  const load = ++latestLoad;
  window.clearTimeout(refreshTimer);
  /** @type {Scene | Error} */
  const scene = await presentView().load().catch((error) => error);
  if (load !== latestLoad) return;
  refreshIn(REFRESH_MS);
  contact.viewError = scene instanceof Error ? scene.message : undefined;
  if (!(scene instanceof Error)) showScene(scene);
  else if (shownSubject !== presentSubject()) showScene(undefined);
  main.removeAttribute("aria-busy");
  showContact(contact);
}

function showNavigation() {
  const view = presentView();
  const links = VIEWS.map(({ id, name }) => el("a", { href: id ? queryOf({ view: id }) : ".", "aria-current": id === view.id && "page" }, name));
  patch(byId("views"), links);
  filterBox.placeholder = view.hint;
  filterBox.value = param("filter");
}

function followAddress() {
  showNavigation();
  main.setAttribute("aria-busy", "true");
  return refresh();
}

/** @param {string} address */
async function go(address) {
  const place = () => ["view", "job", "page"].map(param).join("\n");
  const before = place();
  window.history.pushState(null, "", address);
  const moved = place() !== before;
  await followAddress();
  if (moved) window.scrollTo(0, 0);
  // The link that was followed may be gone, or may now stand for something else.
  if (!document.activeElement?.closest("header") && (moved || document.activeElement === document.body)) main.focus({ preventScroll: true });
}

async function watchStatus() {
  if (!document.hidden || !contact.status) {
    const was = JSON.stringify([contact.statusError, contact.status?.role, contact.status?.outage]);
    try {
      contact.status = /** @type {ReplicaStatus} */ (await ask("status", {}, STATUS_PATIENCE_SECONDS));
      contact.statusError = undefined;
      const { role, outage, leader } = contact.status;
      if (leader?.url) window.location.replace(leader.url + window.location.search);
      if (contact.viewError && role === "leading" && was !== JSON.stringify([undefined, role, outage])) refreshIn(0);
    } catch (error) {
      contact.statusError = /** @type {Error} */ (error).message;
    }
    showContact(contact);
  }
  window.setTimeout(watchStatus, STATUS_MS);
}

document.addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest("a");
  if (!link || event.button !== 0 || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(link.href);
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === filterBox || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  filterBox.focus();
});
filterBox.addEventListener("input", () => {
  if (param("job")) return;
  amendAddress({ filter: filterBox.value, page: "" });
  ++latestLoad;
  refreshIn(TYPING_PAUSE_MS);
});
byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  if (param("job")) go(queryOf({ view: "jobs", filter: filterBox.value }));
});
window.addEventListener("popstate", followAddress);
document.addEventListener("visibilitychange", () => document.hidden || refreshIn(0));
listenToMap(go);
followAddress();
watchStatus();
