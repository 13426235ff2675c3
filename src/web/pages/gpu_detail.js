// The lines under the map, about the GPU that is pointed at or chosen.
import { byId, el } from "../../pages/dom.js";
import { formatNumber } from "../../pages/format.js";
import { addressWith } from "./address.js";
import { ask } from "./api.js";
import { jobLink, joined } from "./parts.js";
import { patch } from "./patch.js";

/** @typedef {import("./map.js").Spot} DetailSpot */

/** @type {Map<string, Promise<NodeAnswer>>} */
const nodeAnswers = new Map();
/** @type {DetailSpot | undefined} */
let detailed;

/**
 * A pod may have several slices of one GPU.
 * @param {Holder[]} holders
 */
function mergeSlices(holders) {
  /** @type {Map<string, Holder>} */
  const merged = new Map();
  for (const holder of holders) {
    const key = holder.pod ?? holder.job;
    merged.set(key, { ...holder, share: holder.share + (merged.get(key)?.share ?? 0) });
  }
  return [...merged.values()];
}

/**
 * @param {Holder} holder
 * @param {boolean} [dryRun]
 */
function describeHolder({ job, pod, hold, share, assumed }, dryRun) {
  const notes = [pod && job !== `pod ${pod}` && `pod ${pod}`, hold, share < 0.99 && `${formatNumber(share)} of it`, assumed && "this GPU or another here"].filter(Boolean);
  const [used, held] = dryRun ? ["Would be in use by ", "Would be held for "] : ["In use by ", "Held for "];
  return [pod ? used : held, jobLink(job), notes.length > 0 && ` (${notes.join(", ")})`];
}

/**
 * @param {Gpu} gpu
 * @param {boolean} [dryRun]
 */
function describeUse({ holders, service, whyUnavailable, userUnknown, health, reason }, dryRun) {
  const state = service === "unavailable" ? `Takes no work: ${whyUnavailable}` : service === "cordoned" ? "Cordoned" : service && "Quarantined";
  const verdict = [health !== "Unknown" && health !== state && health, reason].filter(Boolean).join(": ");
  return [
    state && el("strong", { class: "bad" }, state),
    verdict && el("span", { class: health === "Suspect" && "warn" }, verdict),
    userUnknown && "A pod of this node may still have it: its agent does not say which pod has which GPU",
    ...mergeSlices(holders).map((holder) => describeHolder(holder, dryRun)),
    !service && holders.length === 0 && (dryRun ? "Would be free" : "Free"),
  ];
}

/**
 * @param {NodeAnswer} node
 * @param {number} index
 */
function describeGpu(node, index) {
  const gpu = node.gpus[index];
  if (!gpu) return [el("p", {}, `${node.name} has no GPU ${index}, or is gone.`)];
  const job = gpu.holders[0]?.job;
  const name = el("strong", {}, `${node.name} GPU ${index}`);
  const pickOut = job && el("a", { href: addressWith({ filter: `"${job}"` }) }, "Pick out its job");
  const facts = [name, node.domain, gpu.model, gpu.parts && `offered as ${gpu.parts} slices`, gpu.uuid, pickOut];
  return [el("p", {}, joined(facts, " · ")), el("p", {}, joined(describeUse(gpu, node.dryRun), " · "))];
}

/** @param {DetailSpot | undefined} spot */
export async function showDetail(spot) {
  detailed = spot;
  if (!spot) return patch(byId("detail"), [el("p", { class: "faint" }, "Point at a GPU, or choose one with a click or the arrow keys, to see who has it.")]);
  const answer = nodeAnswers.get(spot.node) ?? ask("node", { name: spot.node });
  nodeAnswers.set(spot.node, answer);
  const lines = await answer.then(
    (node) => describeGpu(node, spot.index),
    (error) => [el("p", {}, `${spot.node} GPU ${spot.index}: ${error.message}`)],
  );
  if (detailed === spot) patch(byId("detail"), lines);
}

/** @param {DetailSpot | undefined} chosen Shown unless another is being pointed at. */
export function refreshDetail(chosen) {
  nodeAnswers.clear();
  showDetail(byId("map").matches(":hover") ? (detailed ?? chosen) : chosen);
}
