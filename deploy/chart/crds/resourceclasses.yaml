apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourceclasses.muster.dev
spec:
  group: muster.dev
  scope: Cluster
  names: {kind: ResourceClass, plural: resourceclasses, singular: resourceclass, categories: [muster]}
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Resource, type: string, jsonPath: .spec.resourceName}
        - {name: Route, type: string, jsonPath: .spec.route}
        - {name: Routes, type: string, jsonPath: .spec.routes}
        - {name: Models, type: string, jsonPath: .spec.selector.models}
        - {name: Min memory, type: string, jsonPath: .spec.selector.minMemory}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A kind of GPU that pods ask for by a resource name. A change applies to pods created after it.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [resourceName]
              properties:
                resourceName:
                  description: What pods put in requests and limits, such as nvidia.com/gpu.tesla.k80.
                  type: string
                  maxLength: 317
                  pattern: "^[a-z0-9]([-a-z0-9.]*[a-z0-9])?/[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$"
                  x-kubernetes-validations:
                    - rule: >-
                        !(self in ['nvidia.com/gpu', 'amd.com/gpu', 'habana.ai/gaudi', 'google.com/tpu',
                        'aws.amazon.com/neuron'])
                      message: a class needs a name of its own
                accelerator:
                  description: >-
                    The resource that nodes offer its GPUs as, such as amd.com/gpu. Left out, it follows from the
                    vendor that the models or the resourceName name, and is nvidia.com/gpu if they name none.
                  type: string
                  pattern: "^[^/]+/[^/]+$"
                route:
                  description: How the GPUs reach the container, unless routes is set.
                  type: string
                  enum: [devicePlugin, dra, direct]
                  default: devicePlugin
                routes:
                  description: >-
                    Several routes, of which a pod takes the one that its node is on. Beside another route, dra needs the
                    feature gate DRAExtendedResource. Beside direct, the device plugin must pass devices by CDI.
                  type: array
                  minItems: 1
                  x-kubernetes-list-type: set
                  items: {type: string, enum: [devicePlugin, dra, direct]}
                selector:
                  description: A GPU belongs to the class if it meets all that is given.
                  type: object
                  properties:
                    models:
                      description: Its model contains the words of one of these, in any case.
                      type: array
                      items: {type: string, pattern: "[A-Za-z0-9]"}
                    minMemory:
                      description: A quantity such as 16Gi.
                      x-kubernetes-int-or-string: true
                      pattern: '^[0-9]+(\.[0-9]+)?(Mi|Gi|Ti|M|G|T)$'
                    maxMemory:
                      description: A quantity such as 24Gi.
                      x-kubernetes-int-or-string: true
                      pattern: '^[0-9]+(\.[0-9]+)?(Mi|Gi|Ti|M|G|T)$'
                    nodeLabels:
                      description: A selector for the labels of its node.
                      type: object
                      properties:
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
                              values: {type: array, items: {type: string}}
