apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: queues.muster.dev
spec:
  group: muster.dev
  scope: Cluster
  names:
    kind: Queue
    plural: queues
    singular: queue
    shortNames: [mq]
    categories: [muster]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Parent, type: string, jsonPath: .spec.parent}
        - {name: GPUs used, type: string, jsonPath: '.status.used.nvidia\.com/gpu'}
        - {name: Promised, type: string, jsonPath: '.status.promised.nvidia\.com/gpu'}
        - {name: Guarantee, type: string, jsonPath: '.spec.guarantee.nvidia\.com/gpu'}
        - {name: Limit, type: string, jsonPath: '.spec.limit.nvidia\.com/gpu'}
        - {name: GPUs waiting, type: string, jsonPath: '.status.waiting.nvidia\.com/gpu'}
        - {name: Running, type: integer, jsonPath: .status.runningGangs}
        - {name: Waiting, type: integer, jsonPath: .status.waitingGangs}
        - {name: Valid, type: string, jsonPath: '.status.conditions[?(@.type=="Valid")].status'}
        - {name: CPU used, type: string, jsonPath: .status.used.cpu, priority: 1}
        - {name: Memory used, type: string, jsonPath: .status.used.memory, priority: 1}
        - {name: Weight, type: integer, jsonPath: .spec.weight, priority: 1}
        - {name: Problem, type: string, jsonPath: '.status.conditions[?(@.type=="Valid")].message', priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A share of the cluster. Pods join one through the label muster.dev/queue.
          type: object
          properties:
            spec:
              type: object
              default: {}
              properties: &fields
                parent:
                  description: The queue above this one. Unset puts it at the top of the tree.
                  type: string
                  maxLength: 253
                weight:
                  description: Its part, beside its siblings, of what no guarantee claims.
                  type: integer
                  format: int32
                  minimum: 1
                  default: 1
                priority:
                  description: Higher is served first and reclaimed from last.
                  type: integer
                  format: int32
                guarantee:
                  description: Resources that it can always have. They are lent while idle, and taken back on need.
                  type: object
                  additionalProperties: &quantity
                    anyOf: [{type: integer}, {type: string}]
                    x-kubernetes-int-or-string: true
                    minimum: 0
                    pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                reserved:
                  description: Resources that are kept for it even while idle.
                  type: object
                  additionalProperties: *quantity
                limit:
                  description: The most that it and the queues below it may use. An unlisted resource is unlimited.
                  type: object
                  additionalProperties: *quantity
                perUser:
                  type: object
                  properties:
                    limit:
                      description: The most that one user may use in it and the queues below it.
                      type: object
                      additionalProperties: *quantity
                classLimits:
                  description: The most GPUs that it may use of each ResourceClass, by the name of the class.
                  type: object
                  additionalProperties: *quantity
                maxRuntime:
                  description: How long a job may run before it is stopped, such as 90m, 12h or 2d.
                  type: string
                  pattern: &duration '^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$'
                defaultRuntime:
                  description: How long a job that declares no run time is assumed to run.
                  type: string
                  pattern: *duration
                maxGracePeriod:
                  description: The most notice and grace that a job gets when Muster stops it.
                  type: string
                  pattern: *duration
                order:
                  description: The order of its waiting jobs. Unset takes the scheduler's setting.
                  type: string
                  enum: [age, throughput]
                reclaimable:
                  description: Whether other queues may take back what it has borrowed. True when unset.
                  type: boolean
                closed:
                  description: A closed queue starts no new work.
                  type: boolean
                namespaces:
                  description: The namespaces that may use it. Unset admits all.
                  type: array
                  x-kubernetes-list-type: set
                  items: {type: string, minLength: 1, maxLength: 63}
            status:
              type: object
              properties:
                used:
                  description: What its work and that of the queues below it takes now.
                  type: object
                  additionalProperties: *quantity
                promised:
                  description: What reservations, holds and admitted PodGroups take from it and do not use yet.
                  type: object
                  additionalProperties: *quantity
                waiting:
                  description: What its waiting work asks for.
                  type: object
                  additionalProperties: *quantity
                runningGangs: {type: integer}
                waitingGangs: {type: integer}
                inForce:
                  description: Its last good spec, which a scheduler that starts falls back on.
                  type: object
                  properties: *fields
                conditions:
                  description: Valid is False, with the cause, while the spec cannot be honoured.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string, enum: ["True", "False", "Unknown"]}
                      reason: {type: string}
                      message: {type: string}
                      lastTransitionTime: {type: string, format: date-time}
