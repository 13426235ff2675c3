apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: namespaceusages.muster.dev
spec:
  group: muster.dev
  scope: Namespaced
  names: {kind: NamespaceUsage, listKind: NamespaceUsageList, plural: namespaceusages, singular: namespaceusage}
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Scheduler, type: string, jsonPath: .scheduler}
        - {name: Day, type: string, jsonPath: .day}
      schema:
        openAPIV3Schema:
          description: >-
            A copy of this namespace's rows of the UsageRecord of the same name, for those who may not read that.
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
