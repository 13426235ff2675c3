apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: standings.muster.dev
spec:
  group: muster.dev
  scope: Namespaced
  names: {kind: Standing, listKind: StandingList, plural: standings, singular: standing}
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Changed, type: date, jsonPath: .time}
      schema:
        openAPIV3Schema:
          description: >-
            Where the jobs of one namespace stand, for users who may not list the cluster. The scheduler writes it, and
            `muster jobs`, `explain` and `queues` read it. It has no bearing on scheduling.
          type: object
          properties:
            time:
              description: When it last changed.
              type: string
              format: date-time
            schedulerNames:
              description: The names that its scheduler answers to.
              type: array
              items: {type: string}
            jobs:
              description: As in `muster jobs -o json`, with remedies. Those that wait come first.
              type: array
              items: {type: object, x-kubernetes-preserve-unknown-fields: true}
            queues:
              description: As in `muster queues -o json`, for the queues of those jobs and the queues above them.
              type: array
              items: {type: object, x-kubernetes-preserve-unknown-fields: true}
