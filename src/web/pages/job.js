// The page of one job.
import { dataTable, el } from "../../pages/dom.js";
import { formatCount, formatNumber, formatTime } from "../../pages/format.js";
import { param, queryOf } from "./address.js";
import { ask } from "./api.js";
import { gpuText, stateBadge } from "./jobs.js";
import { badge, card, emptyNote, factList, jobLink, joined, mapLink, pager, queueLink, secondsOf, sentence, timeAndDistance } from "./parts.js";

const MOST_NODES_NAMED = 5;

/** @param {string[]} texts */
const sentenceList = (texts) => el("ul", {}, texts.map((text) => el("li", {}, sentence(text))));

/** @param {JobAnswer} job */
function jobSummary(job) {
  const { time, bound = 0, waiting = 0, minMembers = 1, boundGpus, nodes } = job;
  const ours = !job.otherScheduler && job.minMembers !== undefined;
  const has = boundGpus > 0 && `${formatNumber(boundGpus)} on ${formatCount(nodes, "node")}`;
  const wants = waiting > 0 && `waits for ${gpuText(job.waitingGpus, job.hasClaims).replace("by claim", "what its claims ask for")}`;
  const end = job.declaredEnd ?? job.expectedEnd;
  const filter = `"${job.job}"`;
  const links = (nodes > 0 || job.hold) && [el("a", { href: queryOf({ filter }) }, "On the map"), el("a", { href: queryOf({ view: "timeline", filter }) }, "On the timeline")];
  return el(
    "section",
    { class: "card", "data-key": "summary" },
    el("div", { class: "heading" }, el("h1", {}, job.job), stateBadge(job.state, job.dryRun), links && el("span", { class: "aside" }, joined(links, " · "))),
    job.otherScheduler && el("p", {}, `This is not Muster's to place: it names the scheduler ${job.otherScheduler}.`),
    factList([
      ["Queue", job.queue && queueLink(job.queue)],
      ["User", job.user],
      ["Priority", ours && job.priority],
      ["Pods", ours && `${bound} bound, ${waiting} waiting; it needs ${minMembers}`],
      ["GPUs", [has, wants].filter(Boolean).join("; ")],
      ["Workload", !job.job.endsWith(` ${job.workload}`) && job.workload],
      ["Requeued", job.requeues && formatCount(job.requeues, "time")],
      ["Submitted", job.created && timeAndDistance(job.created, time)],
      [job.dryRun ? "Would have started" : "Started", job.started && timeAndDistance(job.started, time)],
      ["Expected end", job.expectedEnd && job.expectedEnd !== end && timeAndDistance(job.expectedEnd, time)],
      [job.declaredEnd ? "Declared end" : "Expected end", end && timeAndDistance(end, time)],
    ]),
    (job.warnings ?? []).map((text) => el("p", { class: "warn" }, sentence(text))),
  );
}

/** @param {JobAnswer} job */
function startCard({ time, place = 0, lineLength = 0, ahead = [], queue, estimatedStart, earliestStart, latestStart, hold }) {
  if (place === 0) return undefined;
  const unnamed = place - 1 - ahead.length;
  const line = el("a", { href: queryOf({ view: "jobs", state: "waiting", queue }) }, `${formatNumber(place)} of ${formatNumber(lineLength)} in its queue`);
  const behind = ahead.length > 0 && [", behind ", ...joined(ahead.map(jobLink), ", "), unnamed > 0 && ` and ${formatNumber(unnamed)} more`];
  const ranged = earliestStart && earliestStart !== latestStart;
  const range = ranged && `At the earliest ${timeAndDistance(earliestStart, time)}. At the latest ${latestStart ? timeAndDistance(latestStart, time) : "is not known"}.`;
  return card(
    "When it should start",
    estimatedStart
      ? [el("p", { class: "figure" }, estimatedStart > time ? timeAndDistance(estimatedStart, time) : "Any moment now"), emptyNote(range, " That is if work ends as expected and nothing new arrives.")]
      : emptyNote("There is no estimate: none follows from declared or learnt run times, or it is too far down the line."),
    el("p", {}, "Place in line: ", line, behind),
    hold && el("p", {}, `Capacity is held for it (${hold}).`),
  );
}

/** @param {JobAnswer} job */
function reasonCard({ reason, code, remedies = [], state }) {
  if (!reason && remedies.length === 0) return undefined;
  const amiss = state === "lost" || state === "ended";
  return card(
    amiss ? "What is wrong" : "Why it waits",
    reason && el("p", {}, sentence(reason), " ", code && badge(code)),
    remedies.length > 0 && [el("h3", {}, amiss ? "What to do" : "What would unblock it"), sentenceList(remedies)],
  );
}

/** @param {JobPart[]} tree */
function treeCard(tree) {
  /** @param {JobPart} part */
  const needs = ({ minPods, minChildren }) => [minPods && formatCount(minPods, "pod"), minChildren && `${minChildren} of its parts`].filter(Boolean).join(" and ");
  const table = dataTable(
    [
      { title: "Part", cell: (part) => el("span", { class: "branch", style: `--depth: ${part.depth}` }, part.name, " ", part.lacksRoom && badge("lacks room", "bad")) },
      { title: "Bound", cell: (part) => String(part.bound) },
      { title: "Waiting", cell: (part) => `${part.waiting}${part.toCome ? `, and ${part.toCome} to come` : ""}` },
      { title: "Needs", cell: needs },
      ...(tree.some((part) => part.topology) ? [{ title: "Topology", cell: (/** @type {JobPart} */ part) => part.topology }] : []),
    ],
    tree,
  );
  return card("Parts", table);
}

/** @param {JobAnswer} job */
function podsCard(job) {
  /** @type {{title: string, cell: (pod: JobMember) => any}[]} */
  const columns = [
    { title: "Pod", cell: (pod) => pod.pod },
    { title: "State", cell: (pod) => stateBadge(pod.state, job.dryRun && !job.otherScheduler) },
    { title: "GPUs", cell: (pod) => gpuText(pod.gpus, job.hasClaims) },
    { title: "Node", cell: (pod) => pod.node && mapLink(pod.node) },
    { title: "Rack", cell: (pod) => pod.domain },
    { title: "Devices", cell: (pod) => pod.devices.join(", ") },
  ];
  const table = dataTable(columns.filter(({ cell }) => job.members.some(cell)), job.members, (pod) => ({ "data-key": pod.pod }));
  return card("Pods", table, pager(job), job.whyThere?.length ? [el("h3", {}, "Why there"), sentenceList(job.whyThere)] : false);
}

/**
 * @param {JobEvent} event
 * @param {boolean} [dryRun]
 */
function describeEvent({ kind, message = "", pods = 0, nodes = [], stops }, dryRun) {
  const were = `${formatCount(pods, "pod")} ${dryRun ? "would be" : pods === 1 ? "was" : "were"}`;
  const where = [...joined(nodes.slice(0, MOST_NODES_NAMED).map(mapLink), ", "), nodes.length > MOST_NODES_NAMED && " and others"];
  if (kind === "Bound") return [`${were} bound to `, ...where];
  if (kind === "Ended") return [{ deleted: "It was deleted", stopped: "Its pods have gone" }[message] ?? `It ${message}`];
  return [stops && `${were} stopped. `, ...sentence(message)];
}

/** @param {JobAnswer} job */
function historyCard({ events, created, started, dryRun }) {
  // What came before this leader is known only from the job itself.
  const first = events[0]?.time ?? "9999";
  const earlier = [
    ...(created && created <= first ? [{ time: created, kind: "Submitted" }] : []),
    ...(started && started < first && !events.some(({ kind }) => kind === "Bound") ? [{ time: started, kind: "Started" }] : []),
  ];
  /** @param {JobEvent} event */
  const item = (event) =>
    el(
      "li",
      { class: event.stops ? "stop" : event.kind === "Bound" || event.kind === "Started" ? "start" : false, "data-key": event.time + event.kind },
      el("time", { class: "faint", datetime: event.time }, formatTime(secondsOf(event.time), { seconds: true })),
      el("strong", {}, event.kind),
      el("span", {}, describeEvent(event, dryRun)),
    );
  const note = emptyNote("A leader remembers what it has seen. For anything earlier, see the events in ", el("code", {}, "kubectl describe"), ".");
  return card(dryRun ? "What would have happened" : "What has happened", el("ol", { class: "history" }, [...earlier, ...events].map(item)), note);
}

/**
 * @param {string} name
 * @param {string[]} candidates
 * @param {number} matches
 */
function notOneJob(name, candidates, matches) {
  const search = el("p", {}, el("a", { href: queryOf({ view: "jobs", filter: name }) }, "Search all jobs for it"));
  const body =
    matches === 0
      ? emptyNote("No job or pod has this name, and this leader remembers none that had.")
      : [el("p", {}, `${formatNumber(matches)} jobs go by this name:`), el("ul", {}, candidates.map((title) => el("li", {}, jobLink(title))))];
  return el("section", { class: "card" }, el("h1", {}, name), body, search);
}

/** @returns {Promise<Scene>} */
export async function loadJob() {
  const name = param("job");
  /** @type {JobAnswer} */
  const job = await ask("job", { name, page: param("page") });
  if (job.candidates) return { title: name, time: job.time, above: [notOneJob(name, job.candidates, job.matches)] };
  const wait = [reasonCard(job), startCard(job)].flatMap((part) => part || []);
  const above = [
    jobSummary(job),
    wait.length > 0 && el("div", { class: "columns", "data-key": "wait" }, wait),
    (job.members.length > 0 || Boolean(job.tree)) &&
      el("div", { class: "columns", "data-key": "pods" }, job.tree && treeCard(job.tree), job.members.length > 0 && podsCard(job)),
    !job.otherScheduler && historyCard(job),
  ];
  return { title: job.job, time: job.time, above };
}
