// Says when what is on the page is not the cluster as it is now.
import { byId, el } from "../../pages/dom.js";
import { formatDuration, formatTime } from "../../pages/format.js";
import { secondsOf } from "./parts.js";
import { patch } from "./patch.js";

/**
 * @typedef {object} Contact
 * @property {ReplicaStatus} [status] The last that came.
 * @property {string} [statusError]
 * @property {string} [viewError]
 * @property {string} [shownTime] Of the data on the page.
 */

/** @param {NonNullable<ReplicaStatus["leader"]>} leader */
function wayToLeader({ host, namespace, port }) {
  // The command is made to be pasted, so it takes nothing but a pod's name.
  if (!port || !/^\w[\w.-]*$/.test(host)) return [`This replica is a standby. The leader is ${host}, whose dashboard is not known.`];
  const command = `kubectl -n ${namespace} port-forward ${host} ${window.location.port || port}:${port}`;
  return [`This replica is a standby. The leader is ${host}, which has no address that you can reach from here. Forward to it instead: `, el("code", {}, command)];
}

/** @param {Contact} contact */
function whatIsWrong({ status, statusError, viewError }) {
  if (statusError) return statusError;
  if (status?.outage) return `Muster cannot reach the API server: ${status.outage}.`;
  if (status?.role === "reading") return "Muster is reading the cluster.";
  if (status?.role === "standby") return status.leader ? wayToLeader(status.leader) : "This replica is a standby, and no replica leads yet.";
  return viewError;
}

/** @param {Contact} contact */
export function showContact(contact) {
  const { status, shownTime } = contact;
  const wrong = whatIsWrong(contact);
  /** @param {string} time */
  const age = (time) => `${formatTime(secondsOf(time), { seconds: true })}, ${formatDuration(Math.max(0, Date.now() / 1000 - secondsOf(time)))} ago`;
  const lastAnswer = status?.outage && status.time ? ` The API server last answered at ${age(status.time)}.` : "";
  const data = shownTime ? `The data below is from ${age(shownTime)}.` : `There is no data to show.${lastAnswer}`;
  patch(byId("banners"), [
    Boolean(wrong) && el("p", { class: "banner outage", "data-key": "outage" }, el("strong", { role: "alert" }, wrong), ` ${data} Retrying…`),
    Boolean(status?.dryRun) &&
      el("p", { class: "banner", "data-key": "dry" }, el("strong", {}, "This is a dry run."), " It shows the cluster as it would be under Muster, which has bound and evicted nothing."),
  ]);
  document.body.classList.toggle("stale", Boolean(wrong));
  const asOf = shownTime ? `As of ${formatTime(secondsOf(shownTime), { seconds: true }).slice(11)}` : wrong ? "No data" : "Loading…";
  patch(byId("status"), [document.createTextNode(asOf)]);
}
