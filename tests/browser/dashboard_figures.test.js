// Cases in which a plain count of devices would mislead.
import assert from "node:assert/strict";
import test from "node:test";
import { screenshot, withPage } from "./browser.js";
import { create, gang, gpus, musterObject, node, object, pod, read, startMuster } from "./cluster.js";
import { assertShows, cardOf, linkTo, rowOf, withBrowser } from "./dashboard.js";

const dra = (kind, name, spec) => object("resource.k8s.io/v1", kind, name, { spec });
const slice = (on, devices) => dra("ResourceSlice", on, { driver: "gpu.nvidia.com", nodeName: on, pool: { name: on, generation: 1, resourceSliceCount: 1 }, devices });

await withBrowser(async (browser) => {
  await create(object("v1", "Namespace", "ml"));
  let muster = await startMuster(["--leader-elect=false"]);
  const check = (name, use) => test(name, () => withPage(browser, muster.url, {}, use));
  const look = async (page, query, ...texts) => {
    await page.goto(muster.url + query);
    await assertShows(page.locator("body"), ...texts);
  };

  await check("an empty cluster says so", async (page) => {
    await look(page, "", "No node has GPUs", "No job waits", "None since this replica began to lead");
    await screenshot(page, "dashboard-empty");
    await look(page, "?view=jobs", "There are no jobs");
    await look(page, "?view=timeline", "Nothing runs");
    await look(page, "?view=teams", "It uses nothing", "No GPU time is recorded");
  });

  await create(
    node("cordoned", { spec: { unschedulable: true } }),
    node("down", { spec: { taints: [{ key: "node.kubernetes.io/unreachable", effect: "NoSchedule" }] } }),
    node("faulty", { resources: gpus(3) }),
    pod("ml/on-faulty", gpus(1), { on: "faulty" }),
    musterObject("GpuNode", "faulty", { status: { gpus: ["Quarantined", "Healthy", "Healthy"].map((health, i) => ({ uuid: `GPU-${i}`, health })) } }),
  );
  await check("GPUs that can take no work are not free", async (page) => {
    await look(page, "?node=down", "GPUs 19 ", "In use 1 ", "Free 0 ", "Out of use 18 ", "Takes no work: its node is NotReady");
    await look(page, "?node=cordoned", "Takes no work: its node is cordoned");
    await look(page, "?node=faulty&gpu=0", "Quarantined", "A pod of this node may still have it");
    await look(page, "?node=faulty&gpu=2", "the kubelet could hand out a GPU that is out of use");
    await look(page, "?filter=free", "No GPU matches");
  });

  const sevenths = Array.from({ length: 7 }, (_, i) => ({ name: `gpu-0-mig-1g10gb-19-${i}`, attributes: { parentUUID: { string: "GPU-split" } } }));
  await create(
    node("single", { resources: gpus(7), labels: { "nvidia.com/gpu.product": "NVIDIA-H100-MIG-1g.10gb", "nvidia.com/gpu.count": "7" } }),
    node("mixed", { resources: { ...gpus(1), "nvidia.com/mig-1g.10gb": "7" } }),
    node("shared", { resources: gpus(8), labels: { "nvidia.com/gpu.product": "T4-SHARED", "nvidia.com/gpu.count": "2", "nvidia.com/gpu.replicas": "4" } }),
    node("claimed", { resources: {} }),
    slice("claimed", sevenths),
    node("watched", { resources: { ...gpus(1), "nvidia.com/mig-3g.40gb": "2" } }),
    musterObject("GpuNode", "watched", { status: { gpus: [{ uuid: "GPU-a", mig: true, users: ["ml/seen"] }, { uuid: "GPU-b", users: [] }] } }),
    pod("ml/seen", { "nvidia.com/mig-3g.40gb": "1" }, { on: "watched" }),
    pod("ml/all-slices", gpus(7), { on: "single" }),
    pod("ml/one-slice", { "nvidia.com/mig-1g.10gb": "1" }, { on: "mixed" }),
  );
  await check("slices count as the GPUs that they are cut from", async (page) => {
    await look(page, "?node=single", "GPUs 27 ", "In use 2.6 ", "offered as 7 slices", "In use by pod ml/all-slices");
    await look(page, "?node=mixed&gpu=1", "In use by pod ml/one-slice (0.14 of it");
    await look(page, "?node=watched", "offered as 2 slices · GPU-a", "In use by pod ml/seen (0.43 of it)");
    await look(page, "?node=claimed&filter=claimed", "1 of 27 GPUs match", "offered as 7 slices · GPU-split");
    await look(page, "?node=shared&filter=shared", "2 of 27 GPUs match", "offered as 4 slices");
  });

  const amd = (count) => ({ "amd.com/gpu": String(count) });
  await create(node("amd", { resources: amd(4) }), pod("ml/rocm", amd(2), { on: "amd" }));
  await check("another vendor's GPUs count too", async (page) => {
    await look(page, "?node=amd", "GPUs 31 ", "In use 4.6 ", "In use by pod ml/rocm");
    await look(page, "?view=timeline", "pod ml/rocm 2 GPUs on amd");
    await look(page, "?view=teams", "amd.com/gpu 2 used");
  });

  const nowhere = { nodeSelector: { pool: "none" } };
  const claimOf = (name, count, deviceClassName) => dra("ResourceClaim", name, { devices: { requests: [{ name: "gpu", exactly: { deviceClassName, count } }] } });
  const claiming = (name) => ({ spec: { ...nowhere, resourceClaims: [{ name: "gpu", resourceClaimName: name }] } });
  await create(
    dra("DeviceClass", "gpu.nvidia.com", {}),
    node("whole", { resources: {} }),
    slice("whole", [{ name: "gpu-0" }, { name: "gpu-1" }]),
    claimOf("ml/pair", 2, "gpu.nvidia.com"),
    gang("ml/claims", 2, {}, claiming("pair")),
    pod("ml/unknown-claim", {}, claiming("absent")),
    node("direct", { resources: {}, labels: { "muster.dev/gpu-route": "direct" } }),
    musterObject("GpuNode", "direct", { status: { gpus: [{ uuid: "GPU-direct", memory: "80Gi" }] } }),
    pod("ml/memory-share", {}, { "gpu-memory": "20Gi", spec: nowhere }),
    object("batch/v1", "Job", "ml/queued", {
      metadata: { labels: { "kueue.x-k8s.io/queue-name": "team" } },
      spec: { suspend: true, template: { spec: { ...pod("ml/x", gpus(1)).spec, restartPolicy: "Never" } } },
    }),
  );
  await check("a job that waits shows the GPUs that it wants", async (page) => {
    await look(page, "?view=jobs", "job ml/queued suspended");
    for (const [job, wanted] of Object.entries({ "gang ml/claims": /^2$/, "pod ml/memory-share": /^0.25$/, "pod ml/unknown-claim": "by claim" })) {
      await assertShows(rowOf(page, job).locator('[data-title="GPUs"]'), wanted);
    }
    await look(page, "?job=queued", "Job queued waits for Kueue to admit it");
  });

  const template = { spec: { ...pod("ml/x", {}).spec, restartPolicy: "Never" } };
  const owner = object("batch/v1", "Job", "ml/again", { metadata: { annotations: { "muster.dev/requeues": "2" } }, spec: { template } });
  await create(owner);
  const owned = pod("ml/again-x7k2p", {}, { on: "whole" });
  owned.metadata.ownerReferences = [{ apiVersion: "batch/v1", kind: "Job", name: "again", uid: (await read(owner)).metadata.uid, controller: true }];
  await create(owned);
  await check("a workload's name finds its job", (page) => look(page, "?job=again", "ml/again-x7k2p", "Requeued 2 times"));

  await Promise.all(Array.from({ length: 520 }, (_, i) => create(pod(`ml/wide-${String(i).padStart(3, "0")}`, gpus(9)))));
  await check("every waiting job can be found", async (page) => {
    await linkTo(page, "All 523 waiting jobs").click();
    await linkTo(page, "Last").click();
    await assertShows(page.locator("main"), "Page 6 of 6", "pod ml/wide-519");
    await look(page, "?filter=wide-519", /Waiting Job .* pod ml\/wide-519/);
    const snapshot = await muster.ask("snapshot");
    assert.deepEqual([snapshot.waitingGangs, snapshot.waiting.length], [523, 500]);
    assert.equal((await fetch(`${muster.url}api/v1/jobs?page=x`)).status, 400);
  });

  await muster.stop();
  const pretended = pod("ml/pretended", gpus(8), { spec: { nodeSelector: { "kubernetes.io/hostname": "sound" } } });
  await create(node("sound"), pretended);
  muster = await startMuster(["--dry-run"]);
  await check("a dry run is not shown as fact", async (page) => {
    await look(page, "?node=sound", "This is a dry run", "Would be in use 12.6", "Would be in use by pod ml/pretended");
    await look(page, "?job=pretended", "This is a dry run", "pod ml/pretended would run");
    await assertShows(cardOf(page, "What would have happened"), "1 pod would be bound to sound");
    await screenshot(page, "dashboard-dry-run");
    assert.equal((await read(pretended)).spec.nodeName, undefined);
    assert.equal((await muster.ask("snapshot")).dryRun, true);
  });
});
