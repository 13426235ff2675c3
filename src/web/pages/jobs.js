// The list of jobs.
import { dataTable, el } from "../../pages/dom.js";
import { formatNumber } from "../../pages/format.js";
import { addressWith, param } from "./address.js";
import { ask } from "./api.js";
import { badge, clockTime, emptyNote, jobLink, noMatch, pager, queueLink, sentence, tabs, timeBetween } from "./parts.js";

/** @type {Record<string, string>} */
const STATE_TONES = {
  running: "good", succeeded: "good", waiting: "warn", partial: "warn", suspended: "warn", ended: "warn",
  lost: "bad", failed: "bad", preempted: "bad", evicted: "bad",
};

/**
 * A dry run cannot tell a job that runs from one that it has only pretended to start.
 * @param {string} state
 * @param {boolean} [dryRun]
 */
export function stateBadge(state, dryRun) {
  const pretended = { running: "would run", preempted: "would be preempted", evicted: "would be evicted" }[state];
  return badge((dryRun && pretended) || state, STATE_TONES[state]);
}

/**
 * @param {number | undefined} gpus
 * @param {boolean} [hasClaims]
 */
export function gpuText(gpus, hasClaims) {
  if (gpus === undefined) return "";
  return gpus === 0 && hasClaims ? "by claim" : formatNumber(gpus, gpus < 0.01 ? 3 : 2);
}

/**
 * @param {Job} job
 * @param {string} now
 */
function expectation({ estimatedStart, expectedEnd, lastSeen }, now) {
  if (estimatedStart) return estimatedStart > now ? `starts in ${timeBetween(now, estimatedStart)}` : "starts soon";
  if (expectedEnd) return `ends in ${timeBetween(now, expectedEnd)}`;
  return lastSeen && `gone at ${clockTime(lastSeen, now)}`;
}

/**
 * @param {JobsAnswer} answer
 * @param {string[]} [leftOut] The titles of columns.
 */
export function jobTable({ jobs, time, dryRun }, leftOut = []) {
  /** @type {{title: string, cell: (job: Job) => any, numeric?: boolean}[]} */
  const columns = [
    { title: "Job", cell: (job) => jobLink(job.job) },
    { title: "State", cell: (job) => stateBadge(job.state, dryRun) },
    { title: "Queue", cell: (job) => job.queue && queueLink(job.queue) },
    { title: "User", cell: (job) => job.user },
    { title: "Place", numeric: true, cell: (job) => job.place && formatNumber(job.place) },
    { title: "GPUs", numeric: true, cell: (job) => gpuText(job.gpus, job.hasClaims) },
    { title: "Age", numeric: true, cell: (job) => job.created && timeBetween(job.created, time) },
    { title: "When", cell: (job) => expectation(job, time) },
    {
      title: "Why",
      cell: ({ reason, lastEviction, lastEvicted = time }) => [
        reason && el("div", {}, sentence(reason)),
        lastEviction && el("div", { class: "faint" }, `${dryRun ? "Would have been stopped at" : "At"} ${clockTime(lastEvicted, time)}: `, sentence(lastEviction)),
      ],
    },
  ];
  const shown = columns.filter(({ title, cell }) => !leftOut.includes(title) && jobs.some((job) => [cell(job)].flat().some(Boolean)));
  return el("div", { class: "jobs" }, dataTable(shown, jobs, (job) => ({ "data-key": job.job })));
}

/** @returns {Promise<Scene>} */
export async function loadJobs() {
  const [filter, state, queue] = ["filter", "state", "queue"].map(param);
  /** @type {JobsAnswer} */
  const answer = await ask("jobs", { filter, state, queue, page: param("page") });
  const { waiting, running, suspended, gone } = answer.counts;
  /** @type {Record<string, number>} */
  const counts = { ...answer.counts, "": waiting + running + suspended + gone };
  const names = { "": "All", waiting: "Waiting", running: "Running", suspended: "Suspended", evicted: "Preempted or evicted", gone: "Gone" };
  /** @type {[string, string][]} */
  const choices = Object.entries(names).map(([value, name]) => [value, `${name} ${formatNumber(counts[value])}`]);
  const heading = el("div", { class: "heading" }, el("h1", {}, queue ? `Jobs in queue ${queue}` : "Jobs"), tabs("State", "state", choices, state));
  const widen = queue && el("p", {}, el("a", { href: addressWith({ queue: "", page: "" }) }, "Show every queue"));
  const none = filter.trim() && counts[""] === 0 ? noMatch("job") : emptyNote(counts[""] > 0 ? "No job is in this state." : "There are no jobs.");
  const list = el("section", { class: "card", "data-key": "jobs" }, heading, widen, answer.matches > 0 ? jobTable(answer) : none, pager(answer));
  return { title: "Jobs", time: answer.time, above: [list] };
}
