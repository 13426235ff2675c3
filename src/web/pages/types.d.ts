// The answers of /api/v1/, as far as the page reads them. Times are in RFC 3339.

interface Answer { time: string; outage?: string; dryRun?: boolean }
interface Paged { matches: number; page: number; pages: number }

interface ReplicaStatus extends Partial<Answer> {
  role: "leading" | "reading" | "standby";
  leader?: { host: string; namespace: string; port?: number; url?: string };
}

/** Like GPUs side by side. Each of `uses` is an index into `jobs`, and thousandths of the GPU. */
interface Run { count: number; service?: string; suspect?: boolean; held?: boolean; dim?: boolean; uses?: [number, number][] }
interface Rack { name: string; nodes: { name: string; runs: Run[] }[] }
interface Eviction { time: string; pod: string; job: string; reason: string; message: string }
interface ClusterAnswer extends Answer {
  nodes: number; waitingGangs: number; waitingPods: number; matches: number;
  gpus: { all: number; used: number; held: number; free: number; outOfUse: number };
  jobs: string[]; racks: Rack[]; evictions: Eviction[];
}

interface Holder { job: string; pod?: string; hold?: string; share: number; assumed?: boolean }
interface Gpu {
  uuid?: string; model?: string; health: string; reason?: string; holders: Holder[];
  service?: string; whyUnavailable?: string; parts?: number; userUnknown?: boolean;
}
interface NodeAnswer extends Answer { name: string; domain?: string; outOfService?: string; gpus: Gpu[] }

interface Job {
  job: string; state: string; queue?: string; user?: string; priority?: number; created?: string; hold?: string;
  minMembers?: number; bound?: number; waiting?: number; gpus?: number; waitingGpus?: number; hasClaims?: boolean;
  reason?: string; code?: string; place?: number; lineLength?: number;
  estimatedStart?: string; earliestStart?: string; latestStart?: string; started?: string; expectedEnd?: string;
  lastSeen?: string; lastEviction?: string; lastEvicted?: string;
}
interface JobsAnswer extends Answer, Paged { counts: Record<string, number>; jobs: Job[] }

interface JobPart {
  name: string; depth: number; bound: number; waiting: number;
  minPods?: number; minChildren?: number; toCome?: number; topology?: string; lacksRoom?: boolean;
}
interface JobMember { pod: string; state: string; node?: string; domain?: string; gpus: number; devices: string[] }
interface JobEvent { time: string; kind: string; message?: string; pods?: number; stops?: boolean; nodes?: string[] }
interface JobAnswer extends Answer, Paged, Job {
  candidates?: string[]; workload?: string; otherScheduler?: string; boundGpus: number; nodes: number;
  declaredEnd?: string; requeues?: number;
  ahead?: string[]; remedies?: string[]; whyThere?: string[]; warnings?: string[];
  tree?: JobPart[]; members: JobMember[]; events: JobEvent[];
}

interface TimelineRow {
  rack: string; kind: string; title: string; note: string; problem?: string; gpus: number; nodes: number; node?: string;
  times: { start: string; end?: string }[];
}
interface TimelineAnswer extends Answer, Paged { rows: TimelineRow[] }

interface Amounts { used: number; promised: number; waiting: number; guarantee?: number; limit?: number }
interface Queue {
  name: string; depth: number; runningGangs: number; waitingGangs: number; problem?: string; closed?: boolean;
  resources: Record<string, Amounts>;
}
interface DailyUsage { name: string; gpuHours: number[] }
interface TeamsAnswer extends Answer { gpuResources: string[]; queues: Queue[]; days: string[]; byQueue: DailyUsage[]; byUser: DailyUsage[] }

/** What a view puts on the page. `fixture` names the section that it uses of those that are never rebuilt. */
interface Scene {
  title: string; time: string; above: (Node | false)[]; below?: (Node | false)[];
  fixture?: { id: string; show: () => void };
}
