apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: reservations.muster.dev
spec:
  group: muster.dev
  scope: Namespaced
  names:
    kind: Reservation
    plural: reservations
    singular: reservation
    shortNames: [rsv]
    categories: [muster]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Queue, type: string, jsonPath: .spec.queue}
        - {name: GPUs used, type: string, jsonPath: '.status.used.nvidia\.com/gpu'}
        - {name: GPUs left, type: string, jsonPath: '.status.left.nvidia\.com/gpu'}
        - {name: Start, type: string, jsonPath: .spec.start}
        - {name: Expiry, type: string, jsonPath: .spec.expiry}
        - {name: TTL, type: string, jsonPath: .spec.ttl}
        - {name: Message, type: string, jsonPath: .status.message, priority: 1}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: Capacity booked for the pods of its namespace that match a selector.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              x-kubernetes-validations:
                - rule: has(self.shapes) != has(self.nodes)
                  message: set either shapes or nodes
                - rule: has(self.owners) || has(self.nodes)
                  message: a reservation of shapes needs owners
                - rule: '!has(self.repeat) || has(self.start)'
                  message: a reservation that repeats needs a start
                - rule: has(self.expiry) != has(self.ttl)
                  message: set either expiry or ttl
                - rule: '!has(self.start) || !has(self.expiry) || self.start < self.expiry'
                  message: expiry must be after start
              properties:
                shapes:
                  description: The pods that must fit. At most 10000 in all.
                  type: array
                  minItems: 1
                  maxItems: 64
                  items:
                    type: object
                    required: [requests]
                    properties:
                      count: {type: integer, format: int32, minimum: 1, maximum: 10000, default: 1}
                      requests:
                        description: What one pod requests.
                        type: object
                        minProperties: 1
                        additionalProperties: &quantity
                          anyOf: [{type: integer}, {type: string}]
                          x-kubernetes-int-or-string: true
                          minimum: 0
                          pattern: '^\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$'
                      nodeSelector:
                        type: object
                        additionalProperties: {type: string}
                      tolerations:
                        type: array
                        items:
                          type: object
                          properties:
                            key: {type: string}
                            operator: {type: string, enum: [Equal, Exists]}
                            value: {type: string}
                            effect: {type: string, enum: ["", NoSchedule, PreferNoSchedule, NoExecute]}
                            tolerationSeconds: {type: integer, format: int64}
                owners:
                  description: A label selector for the pods that may use it.
                  type: object
                  properties: &selector
                    matchLabels:
                      type: object
                      additionalProperties: {type: string}
                    matchExpressions:
                      type: array
                      items:
                        type: object
                        required: [key, operator]
                        properties:
                          key: {type: string}
                          operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                          values:
                            type: array
                            items: {type: string}
                nodes:
                  description: >-
                    A label selector, or plain labels, for nodes that it takes whole. Without owners it is a maintenance
                    window.
                  type: object
                  # Pruning plain labels would leave a selector of every node.
                  x-kubernetes-preserve-unknown-fields: true
                  properties: *selector
                preempt:
                  description: Whether preemptible work may use the capacity until the start, and is then requeued.
                  type: boolean
                repeat:
                  description: Makes it recur, at the time of day of its start.
                  type: object
                  required: [every]
                  properties:
                    every: {type: string, enum: [day, week]}
                    timeZone: {type: string, description: A name such as Europe/Berlin. UTC when unset.}
                    until: {type: string, format: date-time}
                queue:
                  description: The queue that is charged for it. Unset means the default queue.
                  type: string
                  maxLength: 253
                start:
                  description: When the capacity is needed. Unset means now.
                  type: string
                  format: date-time
                expiry:
                  description: When it ends.
                  type: string
                  format: date-time
                ttl:
                  description: How long it lasts from its start, such as 90m, 12h or 2d.
                  type: string
                  pattern: '^([0-9]+(\.[0-9]+)?(ms|s|m|h|d))+$'
            status:
              type: object
              properties:
                phase: {type: string, enum: [Pending, Booked, Active, Expired]}
                used:
                  type: object
                  additionalProperties: *quantity
                left:
                  type: object
                  additionalProperties: *quantity
                users:
                  description: The pods that use it now.
                  type: array
                  items: {type: string}
                nodes:
                  description: The node of each booked place, in the order of the shapes.
                  type: array
                  items: {type: string}
                queue:
                  description: The spec.queue that had room for those places.
                  type: string
                bookedAt:
                  description: When it got its places.
                  type: string
                  format: date-time
                start:
                  description: The start of the time that those places are for.
                  type: string
                  format: date-time
                message:
                  description: Why it is pending.
                  type: string
