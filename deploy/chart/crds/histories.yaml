apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: histories.muster.dev
spec:
  group: muster.dev
  scope: Cluster
  names: {kind: History, listKind: HistoryList, plural: histories, singular: history}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: What a scheduler has learnt, which it saves for the next leader. Names are kept only as hashes.
          type: object
          properties:
            runs:
              description: How long the latest jobs of each sort ran.
              type: array
              items:
                type: object
                required: [sort]
                properties:
                  sort: &hash {type: string, pattern: '^[0-9a-f]{1,16}$'}
                  seconds:
                    type: array
                    items: &seconds {type: integer, minimum: 0}
            timedOut:
              description: Jobs that were stopped at a time limit, with that limit.
              type: array
              items:
                type: object
                required: [job]
                properties:
                  job: *hash
                  seconds: *seconds
            marks:
              description: What the scheduler has seen of pods and controllers, such as a protection that came after the start.
              type: array
              items: *hash
