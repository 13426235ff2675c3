// A made-up cluster of 36 nodes on which a little of everything goes on. docs/dashboard.png is a picture of it.
import fs from "node:fs";
import { create, eventually, gang, gpus, musterObject, node, object, pod, read, startMuster } from "./cluster.js";

const nodesOf = (rack, ...numbers) => numbers.map((number) => `${rack}${number}`);
const inHours = (hours) => new Date(Date.now() + 3600_000 * hours).toISOString().replace(/\.\d+/, "");

function nodes() {
  const specs = { f5: { unschedulable: true }, f4: { taints: [{ key: "node.kubernetes.io/not-ready", effect: "NoSchedule" }] } };
  const labels = { "nvidia.com/gpu.product": "NVIDIA-H100" };
  return [..."abcdef"].flatMap((rack) => nodesOf(rack, 1, 2, 3, 4, 5, 6).map((name) => node(name, { rack: `rack-${rack}`, labels, spec: specs[name] })));
}

function report(name, index, fault) {
  const all = Array.from({ length: 8 }, (_, i) => ({ uuid: `GPU-${name}-${i}`, model: "NVIDIA H100", health: "Healthy", ...(i === index && fault) }));
  return musterObject("GpuNode", name, { status: { gpus: all } });
}

function queues() {
  const specs = {
    research: { guarantee: gpus(208) },
    language: { parent: "research", guarantee: gpus(128) },
    vision: { parent: "research", guarantee: gpus(64), limit: { ...gpus(80), memory: "4Ti" } },
    serving: { guarantee: gpus(48) },
    interns: { closed: true, limit: gpus(8) },
    robotics: { parent: "nowhere" },
  };
  return Object.entries(specs).map(([name, spec]) => musterObject("Queue", name, { spec }));
}

function pastUsage() {
  const teams = [["language", "ana", 130], ["language", "bo", 25], ["vision", "chen", 55], ["serving", "dara", 35]];
  return Array.from({ length: 14 }, (_, i) => {
    const day = inHours(-24 * (i + 1)).slice(0, 10);
    const rows = teams.map(([queue, user, mean], team) => ({ queue, user, namespace: "ml", gpuMilliseconds: Math.round(86400_000 * mean * (1 + Math.sin(i + 2 * team) / 4)) }));
    return musterObject("UsageRecord", `muster-${day}`, { scheduler: "muster", day, through: `${day}T23:59:59Z`, rows });
  });
}

function runningJobs() {
  const language = { queue: "language", user: "ana" };
  const vision = { queue: "vision", user: "chen" };
  return [
    gang("ml/pretrain", [...nodesOf("a", 1, 2, 3, 4, 5, 6), ...nodesOf("b", 1, 2, 3, 4, 5, 6)], gpus(8), { ...language, "max-runtime": "20h" }),
    gang("ml/finetune", nodesOf("c", 1, 2, 3), gpus(8), { ...language, user: "bo", "max-runtime": "3h" }),
    gang("ml/segment", nodesOf("c", 4, 5, 6), { ...gpus(8), memory: "256Gi" }, { ...vision, "max-runtime": "7h" }),
    gang("ml/detect", nodesOf("d", 1, 2, 3, 4), { ...gpus(8), memory: "256Gi" }, { ...vision, "max-runtime": "11h" }),
    gang("ml/chat", nodesOf("e", 1, 2, 3, 4, 5), gpus(8), { queue: "serving", user: "dara" }),
    gang("ml/sweep", nodesOf("f", 1, 2), gpus(8), { queue: "language", user: "bo" }),
    pod("ml/notebook", gpus(2), { ...vision, on: "e6" }),
    pod("ml/render", gpus(3), { ...vision, on: "f6" }),
    pod("ml/legacy", gpus(4), { on: "f3", spec: { schedulerName: "default-scheduler" } }),
  ];
}

function calendar() {
  const demo = { owners: { matchLabels: { team: "demo" } }, shapes: [{ count: 2, requests: gpus(8), nodeSelector: { "topology.kubernetes.io/rack": "rack-d" } }] };
  const firmware = { nodes: { matchLabels: { "topology.kubernetes.io/rack": "rack-a" } }, start: inHours(21), ttl: "2h" };
  return [musterObject("Reservation", "ml/demo", { spec: { ...demo, ttl: "9h" } }), musterObject("Reservation", "ml/firmware", { spec: firmware })];
}

/** Returns Muster, once all has come to rest. */
export async function startShowcase() {
  await create(
    object("v1", "Namespace", "ml"),
    object("scheduling.k8s.io/v1", "PriorityClass", "urgent", { value: 100 }),
    nodes(),
    report("e2", 2, { health: "Suspect", reason: "throttled for 20 minutes" }),
    report("f6", 5, { health: "Quarantined", reason: "XID 79" }),
    queues(),
    pastUsage(),
    runningJobs(),
    calendar(),
  );
  const config = `${process.env.KUBECONFIG}-showcase.yaml`;
  fs.writeFileSync(config, "holds: {multiNodeStarvationDelay: 1s}");
  const muster = await startMuster(["--leader-elect=false", `--config=${config}`]);
  await eventually("the reservation is active", async () => (await read(calendar()[0])).status?.phase === "Active");
  const urgent = gang("ml/evaluate", 2, gpus(8), { queue: "language", user: "ana", "max-runtime": "90m", spec: { priorityClassName: "urgent" } });
  await create(urgent);
  await eventually("the urgent job has preempted", async () => (await read(urgent[1])).spec.nodeName);
  const role = (name) => ({ queue: "language", user: "bo", "max-runtime": "4h", labels: { "kai.scheduler/subgroup-name": name } });
  const parts = ["teacher", "student"].flatMap((name) => [0, 1].map((i) => pod(`ml/distill-${name}-${i}`, gpus(8), role(name))));
  for (const each of parts) each.metadata.annotations["pod-group-name"] = "distill";
  await create(
    object("scheduling.run.ai/v2alpha2", "PodGroup", "ml/distill", { spec: { subGroups: ["teacher", "student"].map((name) => ({ name, minMember: 2 })) } }),
    parts,
    gang("ml/video", 3, gpus(8), { queue: "vision", user: "chen", "max-runtime": "6h" }),
    pod("ml/homework", gpus(1), { queue: "interns", user: "eli" }),
  );
  await eventually("three jobs have their reasons, and capacity is held for one", async () => {
    const { jobs } = await muster.ask("jobs?state=waiting");
    return jobs.length === 3 && jobs.every(({ reason, code }) => reason && !/member/i.test(code)) && jobs[0].hold;
  });
  return muster;
}
