// A real API server, from KUBECONFIG, and the real `muster run`, from MUSTER_PROGRAM.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import https from "node:https";
import net from "node:net";
import { setTimeout as pause } from "node:timers/promises";

assert.ok(process.env.KUBECONFIG && process.env.MUSTER_PROGRAM, "Run this through build/e2e_test, which starts a control plane.");
const kubeconfig = fs.readFileSync(process.env.KUBECONFIG, "utf8");
const [server, authority, token] = ["server", "certificate-authority", "token"].map((key) => new RegExp(`${key}: "(.*?)"`).exec(kubeconfig)[1]);
const agent = new https.Agent({ ca: fs.readFileSync(authority), keepAlive: true, maxSockets: 8 });

async function call(method, path, body) {
  const headers = { authorization: `Bearer ${token}`, "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json" };
  const [response] = await once(https.request(server + path, { method, agent, headers }).end(JSON.stringify(body)), "response");
  let text = "";
  for await (const chunk of response) text += chunk;
  // Namespaces outlast the test that made them.
  assert.ok(response.statusCode < 300 || (response.statusCode === 409 && body.kind === "Namespace"), `${method} ${path}: ${text}`);
  return JSON.parse(text);
}

function collectionOf({ apiVersion, kind, metadata: { namespace } }) {
  const plural = `${kind.toLowerCase()}${kind.endsWith("s") ? "es" : "s"}`;
  return `${apiVersion === "v1" ? "/api" : "/apis"}/${apiVersion}/${namespace ? `namespaces/${namespace}/` : ""}${plural}`;
}
const pathOf = (object) => `${collectionOf(object)}/${object.metadata.name}`;

/** Creates objects, or lists of them, in turn. */
export async function create(...objects) {
  for (const object of objects.flat(2)) {
    await call("POST", collectionOf(object), object);
    if (object.status && object.kind !== "Node") await call("PATCH", `${pathOf(object)}/status`, { status: object.status });
  }
}
export const read = (object) => call("GET", pathOf(object));
export const change = (object, patch) => call("PATCH", pathOf(object), patch);
export const remove = (object) => call("DELETE", pathOf(object));

/** `name` is `namespace/name` for a namespaced kind. */
export function object(apiVersion, kind, name, fields = {}) {
  const [namespace, own] = name.includes("/") ? name.split("/") : [undefined, name];
  return { apiVersion, kind, ...fields, metadata: { namespace, name: own, ...fields.metadata } };
}
export const musterObject = (kind, name, fields) => object("muster.dev/v1", kind, name, fields);
export const gpus = (count) => ({ "nvidia.com/gpu": String(count) });

export function node(name, { rack, resources = gpus(8), labels, spec } = {}) {
  const allocatable = { cpu: "96", memory: "768Gi", pods: "110", ...resources };
  const metadata = { labels: { "kubernetes.io/hostname": name, "topology.kubernetes.io/rack": rack, ...labels } };
  return object("v1", "Node", name, { metadata, spec, status: { capacity: allocatable, allocatable } });
}

const ownKeys = (values) => Object.fromEntries(Object.entries(values).flatMap(([key, value]) => (value ? [[`muster.dev/${key}`, String(value)]] : [])));

/** With no kubelet here, it has no grace period either. `wishes` are annotations under `muster.dev/`. */
export function pod(name, limits, { on, queue, gang, spec, labels, ...wishes } = {}) {
  return object("v1", "Pod", name, {
    metadata: { labels: { ...ownKeys({ queue, gang }), ...labels }, annotations: ownKeys(wishes) },
    spec: { schedulerName: "muster", nodeName: on, terminationGracePeriodSeconds: 0, containers: [{ name: "main", image: "job", resources: { limits } }], ...spec },
  });
}

/** NAME-0, NAME-1 and so on. `nodes` is their number, or where each already runs. */
export function gang(name, nodes, limits, options) {
  const places = Array.isArray(nodes) ? nodes : Array(nodes).fill();
  return places.map((on, i) => pod(`${name}-${i}`, limits, { on, gang: name.split("/")[1], "min-members": places.length, ...options }));
}

/** Polls until `check` returns something true, and returns that. */
export async function eventually(what, check) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await pause(100)) {
    const result = await check();
    if (result) return result;
  }
  assert.fail(`Timed out waiting until ${what}.`);
}

const running = new Set();

/** It ends with this process, however that ends. */
export async function startMuster(flags = [], { port = 0, kubeconfig = process.env.KUBECONFIG } = {}) {
  const command = [process.env.MUSTER_PROGRAM, "run", `--kubeconfig=${kubeconfig}`, `--listen=127.0.0.1:${port}`, ...flags];
  const child = spawn("setpriv", ["--pdeathsig=KILL", ...command], { stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  const [, bound] = await eventually("Muster has read the cluster", () => {
    assert.equal(child.exitCode, null, log);
    return log.includes("the cluster has been read") && /on port (\d+)/.exec(log);
  });
  const url = `http://127.0.0.1:${bound}/`;
  const muster = {
    url,
    port: bound,
    ask: async (route) => (await fetch(`${url}api/v1/${route}`)).json(),
    signal: (signal) => child.kill(signal),
    async stop(signal = "SIGKILL") {
      running.delete(muster);
      child.kill(signal);
      await exited;
    },
  };
  running.add(muster);
  return muster;
}

export async function stopEverything() {
  for (const each of running) await each.stop();
  agent.destroy();
}

/** A way to the API server that can fall silent, as in a partition. */
export async function startRelay() {
  const sockets = new Set();
  let silent = false;
  const listener = net.createServer((client) => {
    const ends = silent ? [client] : [client, net.connect(Number(new URL(server).port), "127.0.0.1")];
    for (const end of ends) sockets.add(end.on("error", () => {}).on("close", () => ends.forEach((each) => each.destroy())));
    if (!silent) client.pipe(ends[1]).pipe(client);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const path = `${process.env.KUBECONFIG}-relay`;
  fs.writeFileSync(path, kubeconfig.replace(server, `https://127.0.0.1:${listener.address().port}`));
  const relay = {
    kubeconfig: path,
    fallSilent() {
      silent = true;
      for (const socket of sockets) socket.unpipe();
    },
    mend() {
      silent = false;
      for (const socket of sockets) socket.destroy();
      sockets.clear();
    },
    stop() {
      relay.mend();
      listener.close();
    },
  };
  running.add(relay);
  return relay;
}
