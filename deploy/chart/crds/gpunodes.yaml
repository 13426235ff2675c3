apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gpunodes.muster.dev
spec:
  group: muster.dev
  scope: Cluster
  names: {kind: GpuNode, listKind: GpuNodeList, plural: gpunodes, singular: gpunode, categories: [muster]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Model, type: string, jsonPath: ".status.gpus[0].model"}
        - {name: GPUs, type: string, jsonPath: .status.summary}
        - {name: Cordoned, type: string, jsonPath: .spec.cordoned}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: >-
            The GPUs of the node of the same name, as `muster agent` sees them. To end a quarantine, set the annotation
            muster.dev/release to the GPUs' UUIDs, separated by commas.
          type: object
          properties:
            spec:
              type: object
              properties:
                cordoned:
                  description: UUIDs of GPUs that an administrator has taken out of use.
                  type: array
                  items: {type: string}
                cordons:
                  description: More about each cordoned GPU, by its UUID.
                  type: object
                  additionalProperties:
                    type: object
                    properties:
                      reason: {type: string}
                      wait: {type: boolean, description: Whether its present user may finish.}
            status:
              type: object
              properties:
                summary: {type: string, description: How many GPUs have each health.}
                jobs:
                  description: >-
                    For each job that reports its throughput, how it does here in percent of its best window. The agents
                    of its other nodes find this by the label job.muster.dev/ID, and compare themselves with it.
                  type: array
                  items:
                    type: object
                    required: [id]
                    properties:
                      id: {type: string}
                      throughput: {type: integer, minimum: 0}
                      work: {type: integer, minimum: 0, description: Utilisation or power of its busiest GPU.}
                      clock: {type: integer, minimum: 0, description: Of its slowest GPU.}
                      since: {type: string, format: date-time, description: When the measuring began.}
                gpus:
                  type: array
                  items:
                    type: object
                    required: [uuid]
                    properties:
                      uuid: {type: string}
                      model: {type: string}
                      memory: {x-kubernetes-int-or-string: true, description: A quantity.}
                      busId: {type: string, description: Its PCI address.}
                      mig: {type: boolean, description: Whether it is in MIG mode and so is offered as slices.}
                      links:
                        description: The path to each other GPU of the node.
                        type: array
                        items:
                          type: object
                          required: [peer]
                          properties:
                            peer: {type: string, description: A UUID.}
                            nvlinks: {type: integer, minimum: 0}
                            pcie: {type: string, enum: [PIX, PXB, PHB, NODE, SYS]}
                      health: {type: string, enum: [Healthy, Suspect, Quarantined]}
                      reason: {type: string, description: The evidence for any health but Healthy.}
                      cause: {type: string, description: The kind of that evidence in one word.}
                      since: {type: string, format: date-time, description: When it entered this health.}
                      quarantines: {type: integer, minimum: 0, description: In a row. Each doubles the wait to return.}
                      slowJob: {type: string, description: The ID of the job whose fall in throughput stands against it.}
                      clearedOf:
                        description: IDs of jobs that accused it in vain, and are not heard against it for a day.
                        type: array
                        items: {type: string}
                      users:
                        description: Pods that use it, as namespace/name. Absent when the node cannot tell.
                        type: array
                        items: {type: string}
                      idleSince: {type: string, format: date-time, description: Absent while it works.}
                      baseline:
                        description: The best that it has shown, and the errors already dealt with.
                        type: object
                        properties:
                          pcieWidth: {type: integer, minimum: 0}
                          dozingPcieWidth: {type: integer, minimum: 0}
                          nvlinks: {type: integer, minimum: 0}
                          forgivenErrors: {type: integer, minimum: 0}
                          lastXid: {type: integer}
                          burnInThroughput: {type: number}
                          burnInBoot: {type: string, description: The boot ID of the node when it last passed.}
