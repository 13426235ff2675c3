image:
  # Build it from the Dockerfile, and push it where your nodes can pull it.
  repository: muster
  tag: "" # The chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: []

# The config file. A change takes effect without a restart, except that one to `kinds` or `accelerators` replaces the pods.
config: {}

# Only log what would be done: one replica that may only read, and no agent, webhook or policies.
dryRun: false

logFormat: text

scheduler:
  replicas: 2
  extraArgs: []
  resources:
    requests: {cpu: 250m, memory: 256Mi}
  priorityClassName: system-cluster-critical
  nodeSelector: {}
  tolerations: []
  podAnnotations: {}
  env: []
  volumes: []
  volumeMounts: []
  # The container's. Each field replaces the chart's own, and null removes it.
  securityContext: {}

webhook:
  # Needed for resource classes and GPU shares, and to know who submitted a job.
  enabled: true
  # Those who may submit in another's name, such as a pipeline service.
  trustedSubmitters:
    users: []
    groups: []

agent:
  enabled: true
  source: nvml
  # The runtime that gives the agent the driver's library. `auto` is NVIDIA's if the cluster has it; "" is the default one.
  runtimeClassName: auto
  # Leaves a node while the GPU Operator changes its driver or its MIG layout, which an open driver would block.
  yieldToGpuOperator: true
  # The dcgm-exporter pod on the agent's node. It says which pod has which GPU, and `source: dcgm` reads all from it.
  exporter:
    enabled: true
    namespace: "" # The GPU Operator's.
    label: app=nvidia-dcgm-exporter
  # Asks the kubelet which pod has which GPU, which needs no exporter. The agent then runs as root.
  readKubeletSocket: false
  # For `muster.dev/throughput-pattern`. The agent may then read the log of any pod.
  readPodLogs: false
  extraArgs: []
  resources:
    requests: {cpu: 10m, memory: 64Mi}
  priorityClassName: system-node-critical
  nodeSelector:
    nvidia.com/gpu.present: "true"
  tolerations:
    - operator: Exists
  podAnnotations: {}
  env: []
  volumes: []
  volumeMounts: []
  securityContext: {}
  # A second DaemonSet for AMD's nodes, which reads their metrics exporter. It shares the pod settings above.
  amd:
    enabled: false
    nodeSelector:
      feature.node.kubernetes.io/amd-gpu: "true"
    exporter:
      namespace: kube-amd-gpu
      label: app.kubernetes.io/name=metrics-exporter

# GKE admits pods of the system priority classes only to a namespace with a ResourceQuota for them. It limits nothing.
priorityQuota:
  enabled: true

# Keeps users from forging `muster.dev/gpus`, reserving whole nodes and acting on others' jobs, and each agent to its node.
admissionPolicies:
  enabled: true
  # Refuses a GPU pod that Muster would not schedule.
  requireMuster:
    enabled: false
    exemptNamespaces: [kube-system, gpu-operator]
    # The scheduler names of other releases.
    otherSchedulerNames: []
    # Regular expressions for the resource names that mean a GPU.
    resources: ['.*gpu.*', 'nvidia\.com/.*', 'amd\.com/.*', 'habana\.ai/gaudi', 'google\.com/tpu', 'aws\.amazon\.com/neuron.*']
    # Whether any DRA claim counts as a GPU. A policy cannot see what a claim asks for.
    claims: true
  # Keeps a namespace to the queues in its `muster.dev/queue` and `muster.dev/allowed-queues`.
  namespaceQueues:
    enabled: false

serviceMonitor:
  enabled: false
  labels: {}

prometheusRule:
  enabled: false
  labels: {}
