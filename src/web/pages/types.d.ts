// The answer of /api/v1/snapshot, as far as the pages read it.

interface Holder { job: string; pod?: string; hold?: string; share: number; assumed?: boolean }
interface Gpu { uuid?: string; model?: string; health: string; reason?: string; cordoned?: boolean; holders: Holder[] }
interface GpuNode { name: string; domain?: string; cordoned?: boolean; gpus: Gpu[] }
interface Amounts { used: number; promised: number; waiting: number; guarantee?: number; limit?: number }
interface Queue {
  name: string; depth: number; runningGangs: number; waitingGangs: number; problem?: string;
  resources: Record<string, Amounts | undefined>;
}
interface Gang {
  job: string; queue?: string; place?: number; waiting: number; waitingGpus: number; created: string; reason?: string;
}
interface Eviction { time: string; pod: string; reason: string; message: string }
interface Snapshot {
  time: string; waitingGangs: number; waitingPods: number;
  nodes: GpuNode[]; queues: Queue[]; waiting: Gang[]; evictions: Eviction[];
}
