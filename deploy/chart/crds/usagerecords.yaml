apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: usagerecords.muster.dev
spec:
  group: muster.dev
  scope: Cluster
  names: {kind: UsageRecord, listKind: UsageRecordList, plural: usagerecords, singular: usagerecord}
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Scheduler, type: string, jsonPath: .scheduler}
        - {name: Day, type: string, jsonPath: .day}
        - {name: Through, type: string, jsonPath: .through}
      schema:
        openAPIV3Schema:
          description: >-
            The GPU time of one scheduler's pods on one day. Muster writes it, and `muster usage` reads it.
          type: object
          required: [scheduler, day]
          properties:
            scheduler: {type: string, description: "Its first name, with a hash of its node pool if it has one."}
            day: {type: string, format: date, description: In UTC.}
            rows:
              type: array
              items:
                type: object
                required: [gpuMilliseconds]
                properties:
                  queue: {type: string}
                  user: {type: string}
                  namespace: {type: string}
                  model: {type: string}
                  gpuMilliseconds: {type: integer, format: int64, minimum: 0}
            schedulerNames:
              description: The names that it answers to. Other Musters count the pods that have these in their queues.
              type: array
              items: {type: string}
            since: {type: string, format: date-time, description: When the scheduler began to keep accounts.}
            through: {type: string, format: date-time, description: The rows are complete up to this time.}
            shares:
              description: The share of the cluster that each queue, and each user in it, has now and has had of late.
              type: array
              items:
                type: object
                properties:
                  queue: {type: string}
                  user: {type: string}
                  current: {type: number, minimum: 0}
                  past: {type: number, minimum: 0}
