---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: releases.slipway.dev
spec:
  group: slipway.dev
  names:
    categories:
    - slipway
    kind: Release
    listKind: ReleaseList
    plural: releases
    shortNames:
    - rel
    singular: release
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.replicaSummary
      name: Replicas
      type: string
    - jsonPath: .status.memberCount
      name: Members
      type: integer
    - jsonPath: .status.stableRevision
      name: Revision
      type: string
    - jsonPath: .status.heldRevision
      name: Held
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'Release is one application: its manifests, where they go, and
          how changes roll out.'
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: ReleaseSpec says what to run, where, and how to change it.
            properties:
              adopt:
                description: Adopt takes over objects that already exist in a member
                  and belong to no Release.
                type: boolean
              appType:
                description: |-
                  AppType is the value of the label slipway.dev/app-type on the parties. With `serving`, they get the variable
                  SERVING_ID.
                maxLength: 63
                pattern: ^[A-Za-z0-9]([-_.A-Za-z0-9]*[A-Za-z0-9])?$
                type: string
              budget:
                description: Budget bounds each component's replicas over the whole
                  fleet.
                properties:
                  evictions:
                    description: |-
                      Evictions, set to Surge, extends the floor to node drains: a pod on a cordoned node goes only once its replacement
                      is ready. It does not apply to single writers, DaemonSets or Jobs. Default: Allow.
                    enum:
                    - Allow
                    - Surge
                    type: string
                  maxSurge:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'MaxSurge sets the ceiling: the wanted total plus
                      this. A percentage rounds up. Default: 25%.'
                    maximum: 1000000
                    minimum: 0
                    pattern: ^(100|[1-9]?[0-9])%$
                    x-kubernetes-int-or-string: true
                  maxUnavailable:
                    anyOf:
                    - type: integer
                    - type: string
                    description: 'MaxUnavailable sets the floor: the wanted total
                      less this. A percentage rounds down. Default: 0.'
                    maximum: 1000000
                    minimum: 0
                    pattern: ^(100|[1-9]?[0-9])%$
                    x-kubernetes-int-or-string: true
                type: object
              components:
                description: |-
                  Components tune single workloads, or describe ones that have no manifest. Every workload in the
                  manifests is a component, listed here or not. A CronJob is one if it is listed.
                items:
                  description: Component tunes one workload. Placement, budget and
                    rollout override the Release's, field by field.
                  properties:
                    affinity:
                      description: Affinity is the pod's affinity. A pod term with
                        no labelSelector means this component's pods.
                      properties:
                        nodeAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  preference:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      matchFields:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                - preference
                                - weight
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            requiredDuringSchedulingIgnoredDuringExecution:
                              properties:
                                nodeSelectorTerms:
                                  items:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      matchFields:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  type: array
                                  x-kubernetes-list-type: atomic
                              required:
                              - nodeSelectorTerms
                              type: object
                              x-kubernetes-map-type: atomic
                          type: object
                        podAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      matchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      mismatchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      namespaceSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      namespaces:
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      topologyKey:
                                        type: string
                                    required:
                                    - topologyKey
                                    type: object
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                - podAffinityTerm
                                - weight
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  matchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  mismatchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  namespaceSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  namespaces:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  topologyKey:
                                    type: string
                                required:
                                - topologyKey
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        podAntiAffinity:
                          properties:
                            preferredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  podAffinityTerm:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      matchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      mismatchLabelKeys:
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      namespaceSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      namespaces:
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      topologyKey:
                                        type: string
                                    required:
                                    - topologyKey
                                    type: object
                                  weight:
                                    format: int32
                                    type: integer
                                required:
                                - podAffinityTerm
                                - weight
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            requiredDuringSchedulingIgnoredDuringExecution:
                              items:
                                properties:
                                  labelSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  matchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  mismatchLabelKeys:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  namespaceSelector:
                                    properties:
                                      matchExpressions:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            operator:
                                              type: string
                                            values:
                                              items:
                                                type: string
                                              type: array
                                              x-kubernetes-list-type: atomic
                                          required:
                                          - key
                                          - operator
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      matchLabels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  namespaces:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  topologyKey:
                                    type: string
                                required:
                                - topologyKey
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                      type: object
                    after:
                      description: After names the components that must finish their
                        change in a wave before this one begins.
                      items:
                        maxLength: 253
                        type: string
                      maxItems: 256
                      type: array
                      x-kubernetes-list-type: set
                    args:
                      description: Args are the command's arguments.
                      items:
                        type: string
                      type: array
                    automountServiceAccountToken:
                      description: AutomountServiceAccountToken says whether the pods
                        get that account's token.
                      type: boolean
                    budget:
                      description: Budget overrides the Release's.
                      properties:
                        evictions:
                          description: |-
                            Evictions, set to Surge, extends the floor to node drains: a pod on a cordoned node goes only once its replacement
                            is ready. It does not apply to single writers, DaemonSets or Jobs. Default: Allow.
                          enum:
                          - Allow
                          - Surge
                          type: string
                        maxSurge:
                          anyOf:
                          - type: integer
                          - type: string
                          description: 'MaxSurge sets the ceiling: the wanted total
                            plus this. A percentage rounds up. Default: 25%.'
                          maximum: 1000000
                          minimum: 0
                          pattern: ^(100|[1-9]?[0-9])%$
                          x-kubernetes-int-or-string: true
                        maxUnavailable:
                          anyOf:
                          - type: integer
                          - type: string
                          description: 'MaxUnavailable sets the floor: the wanted
                            total less this. A percentage rounds down. Default: 0.'
                          maximum: 1000000
                          minimum: 0
                          pattern: ^(100|[1-9]?[0-9])%$
                          x-kubernetes-int-or-string: true
                      type: object
                    command:
                      description: Command replaces the image's entrypoint.
                      items:
                        type: string
                      type: array
                    config:
                      additionalProperties:
                        type: string
                      description: |-
                        Config maps the absolute path of each file in the main container to its content. Where the defaults have the
                        same path and it ends in .yaml, .yml or .json, the two are merged, and a null removes a key.
                      type: object
                    credentials:
                      description: Credentials turns the keys of a Secret into variables.
                      properties:
                        env:
                          additionalProperties:
                            type: string
                          description: 'Env maps each variable''s name to a key of
                            the Secret. Default: every key, under its own name.'
                          type: object
                        secret:
                          description: Secret names a Secret in the component's namespace,
                            among the manifests or already in each member.
                          type: string
                      type: object
                    domain:
                      description: |-
                        Domain is the Domain in whose members and namespace a party runs. It must list the Release's own Domain, which
                        is the default, among its initiators.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    env:
                      description: Env sets the main container's variables. They merge
                        by name, the defaults first.
                      items:
                        description: EnvVar represents an environment variable present
                          in a Container.
                        properties:
                          name:
                            type: string
                          value:
                            type: string
                          valueFrom:
                            properties:
                              configMapKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                                x-kubernetes-map-type: atomic
                              fieldRef:
                                properties:
                                  apiVersion:
                                    type: string
                                  fieldPath:
                                    type: string
                                required:
                                - fieldPath
                                type: object
                                x-kubernetes-map-type: atomic
                              fileKeyRef:
                                properties:
                                  key:
                                    type: string
                                  optional:
                                    type: boolean
                                  path:
                                    type: string
                                  volumeName:
                                    type: string
                                required:
                                - key
                                - path
                                - volumeName
                                type: object
                                x-kubernetes-map-type: atomic
                              resourceFieldRef:
                                properties:
                                  containerName:
                                    type: string
                                  divisor:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                    x-kubernetes-int-or-string: true
                                  resource:
                                    type: string
                                required:
                                - resource
                                type: object
                                x-kubernetes-map-type: atomic
                              secretKeyRef:
                                properties:
                                  key:
                                    type: string
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                required:
                                - key
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                        required:
                        - name
                        type: object
                      type: array
                    envFrom:
                      description: EnvFrom turns whole ConfigMaps and Secrets into
                        variables.
                      items:
                        description: EnvFromSource represents the source of a set
                          of ConfigMaps or Secrets
                        properties:
                          configMapRef:
                            properties:
                              name:
                                type: string
                              optional:
                                type: boolean
                            type: object
                            x-kubernetes-map-type: atomic
                          prefix:
                            type: string
                          secretRef:
                            properties:
                              name:
                                type: string
                              optional:
                                type: boolean
                            type: object
                            x-kubernetes-map-type: atomic
                        type: object
                      type: array
                    health:
                      description: Health gives the main container a startup, a liveness
                        and a readiness probe.
                      properties:
                        path:
                          description: Path is fetched with HTTP GET. Without one,
                            the probes open a TCP connection.
                          type: string
                        port:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Port is a number, or the name of one of `ports`.
                          maximum: 2147483647
                          minimum: 0
                          x-kubernetes-int-or-string: true
                      type: object
                    image:
                      description: Image is the main container's image. A component
                        needs one, its own or the default, to be generated.
                      type: string
                    imagePullPolicy:
                      description: ImagePullPolicy is Always, IfNotPresent or Never.
                      enum:
                      - ""
                      - Always
                      - IfNotPresent
                      - Never
                      type: string
                    imagePullSecrets:
                      description: ImagePullSecrets name the Secrets for pulling images.
                        They merge by name.
                      items:
                        description: |-
                          LocalObjectReference contains enough information to let you locate the
                          referenced object inside the same namespace.
                        properties:
                          name:
                            type: string
                        type: object
                        x-kubernetes-map-type: atomic
                      type: array
                    initContainers:
                      description: InitContainers run first, after `tools`. They merge
                        by name, and then field by field.
                      items:
                        description: A single application container that you want
                          to run within a pod.
                        properties:
                          args:
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          command:
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          env:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                                valueFrom:
                                  properties:
                                    configMapKeyRef:
                                      properties:
                                        key:
                                          type: string
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      required:
                                      - key
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    fieldRef:
                                      properties:
                                        apiVersion:
                                          type: string
                                        fieldPath:
                                          type: string
                                      required:
                                      - fieldPath
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    fileKeyRef:
                                      properties:
                                        key:
                                          type: string
                                        optional:
                                          type: boolean
                                        path:
                                          type: string
                                        volumeName:
                                          type: string
                                      required:
                                      - key
                                      - path
                                      - volumeName
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    resourceFieldRef:
                                      properties:
                                        containerName:
                                          type: string
                                        divisor:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                          x-kubernetes-int-or-string: true
                                        resource:
                                          type: string
                                      required:
                                      - resource
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    secretKeyRef:
                                      properties:
                                        key:
                                          type: string
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      required:
                                      - key
                                      type: object
                                      x-kubernetes-map-type: atomic
                                  type: object
                              required:
                              - name
                              type: object
                            type: array
                          envFrom:
                            items:
                              properties:
                                configMapRef:
                                  properties:
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  type: object
                                  x-kubernetes-map-type: atomic
                                prefix:
                                  type: string
                                secretRef:
                                  properties:
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  type: object
                                  x-kubernetes-map-type: atomic
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          image:
                            type: string
                          imagePullPolicy:
                            type: string
                          lifecycle:
                            properties:
                              postStart:
                                properties:
                                  exec:
                                    properties:
                                      command:
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    type: object
                                  httpGet:
                                    properties:
                                      host:
                                        type: string
                                      httpHeaders:
                                        items:
                                          properties:
                                            name:
                                              type: string
                                            value:
                                              type: string
                                          required:
                                          - name
                                          - value
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      path:
                                        type: string
                                      port:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        maximum: 2147483647
                                        minimum: 0
                                        x-kubernetes-int-or-string: true
                                      protocol:
                                        type: string
                                      scheme:
                                        type: string
                                    required:
                                    - port
                                    type: object
                                  sleep:
                                    properties:
                                      seconds:
                                        format: int64
                                        type: integer
                                    required:
                                    - seconds
                                    type: object
                                  tcpSocket:
                                    properties:
                                      host:
                                        type: string
                                      port:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        maximum: 2147483647
                                        minimum: 0
                                        x-kubernetes-int-or-string: true
                                    required:
                                    - port
                                    type: object
                                type: object
                              preStop:
                                properties:
                                  exec:
                                    properties:
                                      command:
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    type: object
                                  httpGet:
                                    properties:
                                      host:
                                        type: string
                                      httpHeaders:
                                        items:
                                          properties:
                                            name:
                                              type: string
                                            value:
                                              type: string
                                          required:
                                          - name
                                          - value
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      path:
                                        type: string
                                      port:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        maximum: 2147483647
                                        minimum: 0
                                        x-kubernetes-int-or-string: true
                                      protocol:
                                        type: string
                                      scheme:
                                        type: string
                                    required:
                                    - port
                                    type: object
                                  sleep:
                                    properties:
                                      seconds:
                                        format: int64
                                        type: integer
                                    required:
                                    - seconds
                                    type: object
                                  tcpSocket:
                                    properties:
                                      host:
                                        type: string
                                      port:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        maximum: 2147483647
                                        minimum: 0
                                        x-kubernetes-int-or-string: true
                                    required:
                                    - port
                                    type: object
                                type: object
                              stopSignal:
                                type: string
                            type: object
                          livenessProbe:
                            properties:
                              exec:
                                properties:
                                  command:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                type: object
                              failureThreshold:
                                format: int32
                                type: integer
                              grpc:
                                properties:
                                  mode:
                                    type: string
                                  port:
                                    format: int32
                                    type: integer
                                  service:
                                    type: string
                                required:
                                - port
                                type: object
                              httpGet:
                                properties:
                                  host:
                                    type: string
                                  httpHeaders:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  path:
                                    type: string
                                  port:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    maximum: 2147483647
                                    minimum: 0
                                    x-kubernetes-int-or-string: true
                                  protocol:
                                    type: string
                                  scheme:
                                    type: string
                                required:
                                - port
                                type: object
                              initialDelaySeconds:
                                format: int32
                                type: integer
                              periodSeconds:
                                format: int32
                                type: integer
                              successThreshold:
                                format: int32
                                type: integer
                              tcpSocket:
                                properties:
                                  host:
                                    type: string
                                  port:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    maximum: 2147483647
                                    minimum: 0
                                    x-kubernetes-int-or-string: true
                                required:
                                - port
                                type: object
                              terminationGracePeriodSeconds:
                                format: int64
                                type: integer
                              timeoutSeconds:
                                format: int32
                                type: integer
                            type: object
                          name:
                            type: string
                          ports:
                            items:
                              properties:
                                containerPort:
                                  format: int32
                                  type: integer
                                hostIP:
                                  type: string
                                hostPort:
                                  format: int32
                                  type: integer
                                name:
                                  type: string
                                protocol:
                                  type: string
                              required:
                              - containerPort
                              type: object
                            type: array
                          readinessProbe:
                            properties:
                              exec:
                                properties:
                                  command:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                type: object
                              failureThreshold:
                                format: int32
                                type: integer
                              grpc:
                                properties:
                                  mode:
                                    type: string
                                  port:
                                    format: int32
                                    type: integer
                                  service:
                                    type: string
                                required:
                                - port
                                type: object
                              httpGet:
                                properties:
                                  host:
                                    type: string
                                  httpHeaders:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  path:
                                    type: string
                                  port:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    maximum: 2147483647
                                    minimum: 0
                                    x-kubernetes-int-or-string: true
                                  protocol:
                                    type: string
                                  scheme:
                                    type: string
                                required:
                                - port
                                type: object
                              initialDelaySeconds:
                                format: int32
                                type: integer
                              periodSeconds:
                                format: int32
                                type: integer
                              successThreshold:
                                format: int32
                                type: integer
                              tcpSocket:
                                properties:
                                  host:
                                    type: string
                                  port:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    maximum: 2147483647
                                    minimum: 0
                                    x-kubernetes-int-or-string: true
                                required:
                                - port
                                type: object
                              terminationGracePeriodSeconds:
                                format: int64
                                type: integer
                              timeoutSeconds:
                                format: int32
                                type: integer
                            type: object
                          resizePolicy:
                            items:
                              properties:
                                resourceName:
                                  type: string
                                restartPolicy:
                                  type: string
                              required:
                              - resourceName
                              - restartPolicy
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          resources:
                            properties:
                              claims:
                                items:
                                  properties:
                                    name:
                                      type: string
                                    request:
                                      type: string
                                  required:
                                  - name
                                  type: object
                                type: array
                              limits:
                                additionalProperties:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                type: object
                              requests:
                                additionalProperties:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                type: object
                            type: object
                          restartPolicy:
                            type: string
                          restartPolicyRules:
                            items:
                              properties:
                                action:
                                  type: string
                                exitCodes:
                                  properties:
                                    operator:
                                      type: string
                                    values:
                                      items:
                                        format: int32
                                        type: integer
                                      type: array
                                      x-kubernetes-list-type: set
                                  required:
                                  - operator
                                  type: object
                              required:
                              - action
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          securityContext:
                            properties:
                              allowPrivilegeEscalation:
                                type: boolean
                              appArmorProfile:
                                properties:
                                  localhostProfile:
                                    type: string
                                  type:
                                    type: string
                                required:
                                - type
                                type: object
                              capabilities:
                                properties:
                                  add:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  drop:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                type: object
                              privileged:
                                type: boolean
                              procMount:
                                type: string
                              readOnlyRootFilesystem:
                                type: boolean
                              runAsGroup:
                                format: int64
                                type: integer
                              runAsNonRoot:
                                type: boolean
                              runAsUser:
                                format: int64
                                type: integer
                              seLinuxOptions:
                                properties:
                                  level:
                                    type: string
                                  role:
                                    type: string
                                  type:
                                    type: string
                                  user:
                                    type: string
                                type: object
                              seccompProfile:
                                properties:
                                  localhostProfile:
                                    type: string
                                  type:
                                    type: string
                                required:
                                - type
                                type: object
                              windowsOptions:
                                properties:
                                  gmsaCredentialSpec:
                                    type: string
                                  gmsaCredentialSpecName:
                                    type: string
                                  hostProcess:
                                    type: boolean
                                  runAsUserName:
                                    type: string
                                type: object
                            type: object
                          startupProbe:
                            properties:
                              exec:
                                properties:
                                  command:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                type: object
                              failureThreshold:
                                format: int32
                                type: integer
                              grpc:
                                properties:
                                  mode:
                                    type: string
                                  port:
                                    format: int32
                                    type: integer
                                  service:
                                    type: string
                                required:
                                - port
                                type: object
                              httpGet:
                                properties:
                                  host:
                                    type: string
                                  httpHeaders:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  path:
                                    type: string
                                  port:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    maximum: 2147483647
                                    minimum: 0
                                    x-kubernetes-int-or-string: true
                                  protocol:
                                    type: string
                                  scheme:
                                    type: string
                                required:
                                - port
                                type: object
                              initialDelaySeconds:
                                format: int32
                                type: integer
                              periodSeconds:
                                format: int32
                                type: integer
                              successThreshold:
                                format: int32
                                type: integer
                              tcpSocket:
                                properties:
                                  host:
                                    type: string
                                  port:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    maximum: 2147483647
                                    minimum: 0
                                    x-kubernetes-int-or-string: true
                                required:
                                - port
                                type: object
                              terminationGracePeriodSeconds:
                                format: int64
                                type: integer
                              timeoutSeconds:
                                format: int32
                                type: integer
                            type: object
                          stdin:
                            type: boolean
                          stdinOnce:
                            type: boolean
                          terminationMessagePath:
                            type: string
                          terminationMessagePolicy:
                            type: string
                          tty:
                            type: boolean
                          volumeDevices:
                            items:
                              properties:
                                devicePath:
                                  type: string
                                name:
                                  type: string
                              required:
                              - devicePath
                              - name
                              type: object
                            type: array
                          volumeMounts:
                            items:
                              properties:
                                bindMountOptions:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: set
                                mountPath:
                                  type: string
                                mountPropagation:
                                  type: string
                                name:
                                  type: string
                                readOnly:
                                  type: boolean
                                recursiveReadOnly:
                                  type: string
                                subPath:
                                  type: string
                                subPathExpr:
                                  type: string
                              required:
                              - mountPath
                              - name
                              type: object
                            type: array
                          workingDir:
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                    lifecycle:
                      description: Lifecycle holds the main container's hooks. A preStop
                        replaces the default sleep, and `{}` removes it.
                      properties:
                        postStart:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                path:
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maximum: 2147483647
                                  minimum: 0
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  type: string
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            sleep:
                              properties:
                                seconds:
                                  format: int64
                                  type: integer
                              required:
                              - seconds
                              type: object
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maximum: 2147483647
                                  minimum: 0
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                          type: object
                        preStop:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                path:
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maximum: 2147483647
                                  minimum: 0
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  type: string
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            sleep:
                              properties:
                                seconds:
                                  format: int64
                                  type: integer
                              required:
                              - seconds
                              type: object
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maximum: 2147483647
                                  minimum: 0
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                          type: object
                        stopSignal:
                          type: string
                      type: object
                    livenessProbe:
                      description: LivenessProbe tunes or replaces the one from `health`.
                        `{}` removes it.
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            mode:
                              type: string
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            path:
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              maximum: 2147483647
                              minimum: 0
                              x-kubernetes-int-or-string: true
                            protocol:
                              type: string
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              maximum: 2147483647
                              minimum: 0
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    minReadySeconds:
                      description: MinReadySeconds is how long a pod must be ready
                        before it counts.
                      format: int32
                      minimum: 0
                      type: integer
                    name:
                      description: Name identifies the component. Without `workload`,
                        it is the workload's name.
                      maxLength: 253
                      minLength: 1
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    nodeSelector:
                      additionalProperties:
                        type: string
                      description: NodeSelector picks nodes by their labels.
                      type: object
                    paused:
                      description: Paused holds this component's change where it is,
                        in a rollback too.
                      type: boolean
                    persistence:
                      description: Persistence mounts a PersistentVolumeClaim in the
                        main container.
                      properties:
                        accessModes:
                          description: 'AccessModes are those of a new claim. Default:
                            ReadWriteOnce.'
                          items:
                            enum:
                            - ReadWriteOnce
                            - ReadWriteOncePod
                            - ReadWriteMany
                            - ReadOnlyMany
                            type: string
                          type: array
                        deletionPolicy:
                          description: 'DeletionPolicy, set to Delete, removes a new
                            claim and its data with the component. Default: Keep.'
                          enum:
                          - Delete
                          - Keep
                          type: string
                        existingClaim:
                          description: ExistingClaim names a claim to use instead
                            of a new one.
                          type: string
                        mountPath:
                          description: MountPath is where the main container sees
                            the volume.
                          type: string
                        size:
                          anyOf:
                          - type: integer
                          - type: string
                          description: Size is the size of a new claim.
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        storageClassName:
                          description: 'StorageClassName is the class of a new claim.
                            Default: the member''s default class.'
                          type: string
                      type: object
                    placement:
                      description: Placement overrides the Release's.
                      properties:
                        failover:
                          description: Failover says when to do without a member that
                            has gone silent.
                          properties:
                            after:
                              description: 'After is how long a member stays silent,
                                or replicas stay unschedulable, before they move.
                                Default: 60s.'
                              pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                              type: string
                            policy:
                              description: Policy is Auto (the default) or Never.
                                A single writer moves only if its own component says
                                Auto.
                              enum:
                              - Auto
                              - Never
                              type: string
                            returnAfter:
                              description: 'ReturnAfter is how long a member must
                                be healthy again before it is used. Default: 5m.'
                              pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                              type: string
                          type: object
                        maxMembers:
                          description: MaxMembers caps the number of members. Those
                            in use stay; one that fails is replaced. 0 means no cap.
                          format: int32
                          maximum: 100000
                          minimum: 0
                          type: integer
                        minPerMember:
                          description: MinPerMember is the least that a member with
                            a weight gets under Split, as far as the count allows.
                          format: int32
                          maximum: 100000
                          minimum: 0
                          type: integer
                        mode:
                          description: 'Mode is Copy (the default: each member runs
                            the count) or Split (the count is the fleet''s total).'
                          enum:
                          - Copy
                          - Split
                          type: string
                        selector:
                          description: 'Selector picks members by their labels. Default:
                            all that the Domain may use.'
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        settle:
                          description: |-
                            Settle is how long autoscalers keep the raised minimums that a drain, a move or a failover has given them, counted
                            from when the replicas are ready. It should cover the time that load takes to follow. Default: 5m.
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                          type: string
                        spreadBy:
                          description: |-
                            SpreadBy names a member label, such as a region. Split divides evenly over its values before it
                            divides by weight, and maxMembers picks from as many values as it can.
                          maxLength: 317
                          type: string
                        weightBy:
                          description: 'WeightBy, set to Capacity, multiplies each
                            weight by the member''s `status.weight`. Default: Fixed.'
                          enum:
                          - Fixed
                          - Capacity
                          type: string
                        weights:
                          description: Weights set the members' proportions under
                            Split. The first match counts; the default weight is 1.
                          items:
                            description: Weight gives some members a proportion.
                            properties:
                              selector:
                                description: Selector picks the members by their labels.
                                properties:
                                  matchExpressions:
                                    description: matchExpressions is a list of label
                                      selector requirements. The requirements are
                                      ANDed.
                                    items:
                                      description: |-
                                        A label selector requirement is a selector that contains values, a key, and an operator that
                                        relates the key and values.
                                      properties:
                                        key:
                                          description: key is the label key that the
                                            selector applies to.
                                          type: string
                                        operator:
                                          description: |-
                                            operator represents a key's relationship to a set of values.
                                            Valid operators are In, NotIn, Exists and DoesNotExist.
                                          type: string
                                        values:
                                          description: |-
                                            values is an array of string values. If the operator is In or NotIn,
                                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                            the values array must be empty. This array is replaced during a strategic
                                            merge patch.
                                          items:
                                            type: string
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      required:
                                      - key
                                      - operator
                                      type: object
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  matchLabels:
                                    additionalProperties:
                                      type: string
                                    description: |-
                                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                                    type: object
                                type: object
                                x-kubernetes-map-type: atomic
                              weight:
                                description: Weight is their proportion. 0 gives them
                                  no replicas.
                                format: int32
                                maximum: 10000
                                minimum: 0
                                type: integer
                            required:
                            - selector
                            - weight
                            type: object
                          maxItems: 64
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                    podAnnotations:
                      additionalProperties:
                        type: string
                      description: PodAnnotations are added to the pods.
                      type: object
                    podLabels:
                      additionalProperties:
                        type: string
                      description: PodLabels are added to the pods.
                      type: object
                    podSecurityContext:
                      description: PodSecurityContext is the pod's security context.
                      properties:
                        appArmorProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        fsGroup:
                          format: int64
                          type: integer
                        fsGroupChangePolicy:
                          type: string
                        runAsGroup:
                          format: int64
                          type: integer
                        runAsNonRoot:
                          type: boolean
                        runAsUser:
                          format: int64
                          type: integer
                        seLinuxChangePolicy:
                          type: string
                        seLinuxOptions:
                          properties:
                            level:
                              type: string
                            role:
                              type: string
                            type:
                              type: string
                            user:
                              type: string
                          type: object
                        seccompProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        supplementalGroups:
                          items:
                            format: int64
                            type: integer
                          type: array
                          x-kubernetes-list-type: atomic
                        supplementalGroupsPolicy:
                          type: string
                        sysctls:
                          items:
                            properties:
                              name:
                                type: string
                              value:
                                type: string
                            required:
                            - name
                            - value
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        windowsOptions:
                          properties:
                            gmsaCredentialSpec:
                              type: string
                            gmsaCredentialSpecName:
                              type: string
                            hostProcess:
                              type: boolean
                            runAsUserName:
                              type: string
                          type: object
                      type: object
                    ports:
                      description: |-
                        Ports are the main container's ports. Each needs a name, and they merge by it. A component with ports gets a
                        Service, and sleeps before it stops so that load balancers can drain.
                      items:
                        description: ContainerPort represents a network port in a
                          single container.
                        properties:
                          containerPort:
                            format: int32
                            type: integer
                          hostIP:
                            type: string
                          hostPort:
                            format: int32
                            type: integer
                          name:
                            type: string
                          protocol:
                            type: string
                        required:
                        - containerPort
                        type: object
                      type: array
                    priorityClassName:
                      description: PriorityClassName names the pods' PriorityClass.
                      type: string
                    readinessProbe:
                      description: ReadinessProbe tunes or replaces the one from `health`.
                        `{}` removes it.
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            mode:
                              type: string
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            path:
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              maximum: 2147483647
                              minimum: 0
                              x-kubernetes-int-or-string: true
                            protocol:
                              type: string
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              maximum: 2147483647
                              minimum: 0
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    replicas:
                      description: 'Replicas overrides the manifest''s count: for
                        each member with Copy, for the fleet with Split.'
                      format: int32
                      maximum: 100000
                      minimum: 0
                      type: integer
                    resources:
                      description: Resources are the main container's requests and
                        limits.
                      properties:
                        limits:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          description: Limits is the most that it may use.
                          type: object
                        requests:
                          additionalProperties:
                            anyOf:
                            - type: integer
                            - type: string
                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            x-kubernetes-int-or-string: true
                          description: Requests is what the container is sure to get.
                          type: object
                      type: object
                    rollout:
                      description: Rollout overrides the Release's. Waves and order
                        belong to the whole Release.
                      properties:
                        canary:
                          description: 'Canary is Replace (the default: old pods go
                            as new ones come) or Extra (old pods stay until the last
                            gate).'
                          enum:
                          - Replace
                          - Extra
                          type: string
                        deadline:
                          description: 'Deadline is how long a component may go without
                            progress. Time at a gate does not count. Default: 10m.'
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                          type: string
                        onFailure:
                          description: OnFailure is Rollback (the default) or Pause,
                            which holds the component until it is fixed.
                          enum:
                          - Rollback
                          - Pause
                          type: string
                        steps:
                          description: Steps are cumulative. A last step of 100% is
                            implied.
                          items:
                            description: Step is a stop on a component's way to the
                              new revision.
                            properties:
                              approval:
                                description: Approval, written as `{}`, waits for
                                  an Approval once the soak is over and the checks
                                  have passed.
                                type: object
                              checks:
                                description: Checks measure the new pods, during the
                                  soak. One that fails follows onFailure.
                                items:
                                  description: |-
                                    Check is a gate that measures the new pods. A measurement that gives no answer neither passes nor fails, and the
                                    deadline runs until there is one.
                                  properties:
                                    count:
                                      description: 'Count is how many measurements
                                        must pass. Default: 1.'
                                      format: int32
                                      maximum: 10000
                                      minimum: 1
                                      type: integer
                                    failureLimit:
                                      description: 'FailureLimit is how many may fail
                                        before the check does. Default: 0.'
                                      format: int32
                                      maximum: 10000
                                      minimum: 0
                                      type: integer
                                    interval:
                                      description: 'Interval is the time before each
                                        measurement. Default: 30s, and none for a
                                        Job.'
                                      pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                                      type: string
                                    job:
                                      description: Job runs a Job in each member that
                                        has new pods.
                                      properties:
                                        from:
                                          description: From names a CronJob in the
                                            manifests, usually a suspended one, whose
                                            template the Job is made from.
                                          maxLength: 52
                                          minLength: 1
                                          type: string
                                      required:
                                      - from
                                      type: object
                                    name:
                                      description: Name identifies the check in status.
                                      maxLength: 63
                                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                      type: string
                                    prometheus:
                                      description: Prometheus compares a query's results
                                        with a threshold.
                                      properties:
                                        max:
                                          description: Max is the highest value that
                                            passes.
                                          type: number
                                        min:
                                          description: Min is the lowest value that
                                            passes.
                                          type: number
                                        provider:
                                          description: 'Provider names one of the
                                            Domain''s providers. Default: its first.'
                                          maxLength: 63
                                          type: string
                                        query:
                                          description: |-
                                            Query is PromQL. It is run for each member and component with new pods, with ${member}, ${component},
                                            ${namespace} and ${revision} replaced. The last is the new pods' label slipway.dev/revision.
                                          maxLength: 4096
                                          minLength: 1
                                          type: string
                                      required:
                                      - query
                                      type: object
                                      x-kubernetes-validations:
                                      - message: set min, max or both
                                        rule: has(self.min) || has(self.max)
                                    restarts:
                                      description: Restarts counts the container restarts
                                        of the new pods.
                                      properties:
                                        max:
                                          description: 'Max is the most restarts,
                                            over all new pods, that pass. Default:
                                            0.'
                                          format: int32
                                          minimum: 0
                                          type: integer
                                      type: object
                                  required:
                                  - name
                                  type: object
                                  x-kubernetes-validations:
                                  - message: set one of prometheus, restarts and job
                                    rule: '(has(self.prometheus) ? 1 : 0) + (has(self.restarts)
                                      ? 1 : 0) + (has(self.job) ? 1 : 0) == 1'
                                maxItems: 8
                                type: array
                                x-kubernetes-list-map-keys:
                                - name
                                x-kubernetes-list-type: map
                              matches:
                                description: Matches pick requests that go to the
                                  new pods during this step, whatever the percentage.
                                  Any one will do.
                                items:
                                  description: |-
                                    Match picks requests that go to the canary whatever its percentage. All of its parts must hold, on top of what the
                                    route's own rule asks. A GRPCRoute takes only those that have nothing but headers.
                                  minProperties: 1
                                  properties:
                                    headers:
                                      description: Headers must all be present with
                                        these values.
                                      items:
                                        description: ValueMatch is a header or a query
                                          parameter, as in Gateway API.
                                        properties:
                                          name:
                                            description: Name is the header's or the
                                              parameter's.
                                            maxLength: 256
                                            pattern: ^[-A-Za-z0-9!#$%&'*+.^_|~]+$
                                            type: string
                                          type:
                                            description: Type is Exact (the default)
                                              or RegularExpression.
                                            enum:
                                            - Exact
                                            - RegularExpression
                                            type: string
                                          value:
                                            description: Value is what it must be.
                                            maxLength: 1024
                                            minLength: 1
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      maxItems: 8
                                      minItems: 1
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      description: Path narrows the rule's own path.
                                      properties:
                                        type:
                                          description: Type is PathPrefix (the default)
                                            or Exact.
                                          enum:
                                          - PathPrefix
                                          - Exact
                                          type: string
                                        value:
                                          description: Value starts with a slash.
                                          maxLength: 1024
                                          pattern: ^/
                                          type: string
                                      required:
                                      - value
                                      type: object
                                    queryParams:
                                      description: QueryParams must all be present
                                        with these values.
                                      items:
                                        description: ValueMatch is a header or a query
                                          parameter, as in Gateway API.
                                        properties:
                                          name:
                                            description: Name is the header's or the
                                              parameter's.
                                            maxLength: 256
                                            pattern: ^[-A-Za-z0-9!#$%&'*+.^_|~]+$
                                            type: string
                                          type:
                                            description: Type is Exact (the default)
                                              or RegularExpression.
                                            enum:
                                            - Exact
                                            - RegularExpression
                                            type: string
                                          value:
                                            description: Value is what it must be.
                                            maxLength: 1024
                                            minLength: 1
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      maxItems: 8
                                      minItems: 1
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                maxItems: 8
                                minItems: 1
                                type: array
                                x-kubernetes-list-type: atomic
                              name:
                                description: 'Name identifies the step in status and
                                  in Approvals. Default: step-<position>.'
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                              replicas:
                                anyOf:
                                - type: integer
                                - type: string
                                description: |-
                                  Replicas is how many of the wave's replicas are new at this step: a count, or a percentage rounded up.
                                  Default: the percentage of traffic, and at least 1.
                                maximum: 1000000
                                minimum: 1
                                pattern: ^(100|[1-9][0-9]?)%$
                                x-kubernetes-int-or-string: true
                              soak:
                                description: Soak is how long the new pods must stay
                                  ready.
                                pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                                type: string
                              tolerate:
                                description: Tolerate is how many of the step's new
                                  pods may be unready when it counts as reached. One
                                  must be ready.
                                format: int32
                                minimum: 0
                                type: integer
                              traffic:
                                description: |-
                                  Traffic is the percentage of requests that the new pods get, in each member that has some, through the routes in
                                  the manifests. It stays as it is in later steps that do not set it.
                                maxLength: 4
                                pattern: ^(100|[1-9]?[0-9])%$
                                type: string
                            type: object
                            x-kubernetes-validations:
                            - message: a step needs replicas, traffic or matches
                              rule: has(self.replicas) || has(self.traffic) || has(self.matches)
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                        trafficDelay:
                          description: 'TrafficDelay is how long a gateway is given
                            to catch up with each change of routing. Default: 5s.'
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                          type: string
                      type: object
                    scaling:
                      description: 'Scaling says who owns the replica count. Default:
                        External under an HPA, otherwise Managed.'
                      enum:
                      - Managed
                      - External
                      type: string
                    schedulerName:
                      description: SchedulerName names the pods' scheduler.
                      type: string
                    securityContext:
                      description: SecurityContext is the main container's security
                        context.
                      properties:
                        allowPrivilegeEscalation:
                          type: boolean
                        appArmorProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        capabilities:
                          properties:
                            add:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            drop:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        privileged:
                          type: boolean
                        procMount:
                          type: string
                        readOnlyRootFilesystem:
                          type: boolean
                        runAsGroup:
                          format: int64
                          type: integer
                        runAsNonRoot:
                          type: boolean
                        runAsUser:
                          format: int64
                          type: integer
                        seLinuxOptions:
                          properties:
                            level:
                              type: string
                            role:
                              type: string
                            type:
                              type: string
                            user:
                              type: string
                          type: object
                        seccompProfile:
                          properties:
                            localhostProfile:
                              type: string
                            type:
                              type: string
                          required:
                          - type
                          type: object
                        windowsOptions:
                          properties:
                            gmsaCredentialSpec:
                              type: string
                            gmsaCredentialSpecName:
                              type: string
                            hostProcess:
                              type: boolean
                            runAsUserName:
                              type: string
                          type: object
                      type: object
                    service:
                      description: Service tunes the Service, which has the Deployment's
                        name.
                      properties:
                        annotations:
                          additionalProperties:
                            type: string
                          description: Annotations are added to the Service.
                          type: object
                        ports:
                          description: 'Ports names the ports to expose. Default:
                            all.'
                          items:
                            type: string
                          type: array
                        type:
                          description: Type is ClusterIP (the default), NodePort,
                            LoadBalancer, Headless, or None for no Service.
                          enum:
                          - ClusterIP
                          - NodePort
                          - LoadBalancer
                          - Headless
                          - None
                          type: string
                      type: object
                    serviceAccountName:
                      description: ServiceAccountName names the pods' ServiceAccount,
                        which Slipway does not create.
                      type: string
                    sidecars:
                      description: Sidecars run beside the main container. They merge
                        by name, and then field by field.
                      items:
                        description: A single application container that you want
                          to run within a pod.
                        properties:
                          args:
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          command:
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          env:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                                valueFrom:
                                  properties:
                                    configMapKeyRef:
                                      properties:
                                        key:
                                          type: string
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      required:
                                      - key
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    fieldRef:
                                      properties:
                                        apiVersion:
                                          type: string
                                        fieldPath:
                                          type: string
                                      required:
                                      - fieldPath
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    fileKeyRef:
                                      properties:
                                        key:
                                          type: string
                                        optional:
                                          type: boolean
                                        path:
                                          type: string
                                        volumeName:
                                          type: string
                                      required:
                                      - key
                                      - path
                                      - volumeName
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    resourceFieldRef:
                                      properties:
                                        containerName:
                                          type: string
                                        divisor:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                          x-kubernetes-int-or-string: true
                                        resource:
                                          type: string
                                      required:
                                      - resource
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    secretKeyRef:
                                      properties:
                                        key:
                                          type: string
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      required:
                                      - key
                                      type: object
                                      x-kubernetes-map-type: atomic
                                  type: object
                              required:
                              - name
                              type: object
                            type: array
                          envFrom:
                            items:
                              properties:
                                configMapRef:
                                  properties:
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  type: object
                                  x-kubernetes-map-type: atomic
                                prefix:
                                  type: string
                                secretRef:
                                  properties:
                                    name:
                                      type: string
                                    optional:
                                      type: boolean
                                  type: object
                                  x-kubernetes-map-type: atomic
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          image:
                            type: string
                          imagePullPolicy:
                            type: string
                          lifecycle:
                            properties:
                              postStart:
                                properties:
                                  exec:
                                    properties:
                                      command:
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    type: object
                                  httpGet:
                                    properties:
                                      host:
                                        type: string
                                      httpHeaders:
                                        items:
                                          properties:
                                            name:
                                              type: string
                                            value:
                                              type: string
                                          required:
                                          - name
                                          - value
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      path:
                                        type: string
                                      port:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        maximum: 2147483647
                                        minimum: 0
                                        x-kubernetes-int-or-string: true
                                      protocol:
                                        type: string
                                      scheme:
                                        type: string
                                    required:
                                    - port
                                    type: object
                                  sleep:
                                    properties:
                                      seconds:
                                        format: int64
                                        type: integer
                                    required:
                                    - seconds
                                    type: object
                                  tcpSocket:
                                    properties:
                                      host:
                                        type: string
                                      port:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        maximum: 2147483647
                                        minimum: 0
                                        x-kubernetes-int-or-string: true
                                    required:
                                    - port
                                    type: object
                                type: object
                              preStop:
                                properties:
                                  exec:
                                    properties:
                                      command:
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    type: object
                                  httpGet:
                                    properties:
                                      host:
                                        type: string
                                      httpHeaders:
                                        items:
                                          properties:
                                            name:
                                              type: string
                                            value:
                                              type: string
                                          required:
                                          - name
                                          - value
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      path:
                                        type: string
                                      port:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        maximum: 2147483647
                                        minimum: 0
                                        x-kubernetes-int-or-string: true
                                      protocol:
                                        type: string
                                      scheme:
                                        type: string
                                    required:
                                    - port
                                    type: object
                                  sleep:
                                    properties:
                                      seconds:
                                        format: int64
                                        type: integer
                                    required:
                                    - seconds
                                    type: object
                                  tcpSocket:
                                    properties:
                                      host:
                                        type: string
                                      port:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        maximum: 2147483647
                                        minimum: 0
                                        x-kubernetes-int-or-string: true
                                    required:
                                    - port
                                    type: object
                                type: object
                              stopSignal:
                                type: string
                            type: object
                          livenessProbe:
                            properties:
                              exec:
                                properties:
                                  command:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                type: object
                              failureThreshold:
                                format: int32
                                type: integer
                              grpc:
                                properties:
                                  mode:
                                    type: string
                                  port:
                                    format: int32
                                    type: integer
                                  service:
                                    type: string
                                required:
                                - port
                                type: object
                              httpGet:
                                properties:
                                  host:
                                    type: string
                                  httpHeaders:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  path:
                                    type: string
                                  port:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    maximum: 2147483647
                                    minimum: 0
                                    x-kubernetes-int-or-string: true
                                  protocol:
                                    type: string
                                  scheme:
                                    type: string
                                required:
                                - port
                                type: object
                              initialDelaySeconds:
                                format: int32
                                type: integer
                              periodSeconds:
                                format: int32
                                type: integer
                              successThreshold:
                                format: int32
                                type: integer
                              tcpSocket:
                                properties:
                                  host:
                                    type: string
                                  port:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    maximum: 2147483647
                                    minimum: 0
                                    x-kubernetes-int-or-string: true
                                required:
                                - port
                                type: object
                              terminationGracePeriodSeconds:
                                format: int64
                                type: integer
                              timeoutSeconds:
                                format: int32
                                type: integer
                            type: object
                          name:
                            type: string
                          ports:
                            items:
                              properties:
                                containerPort:
                                  format: int32
                                  type: integer
                                hostIP:
                                  type: string
                                hostPort:
                                  format: int32
                                  type: integer
                                name:
                                  type: string
                                protocol:
                                  type: string
                              required:
                              - containerPort
                              type: object
                            type: array
                          readinessProbe:
                            properties:
                              exec:
                                properties:
                                  command:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                type: object
                              failureThreshold:
                                format: int32
                                type: integer
                              grpc:
                                properties:
                                  mode:
                                    type: string
                                  port:
                                    format: int32
                                    type: integer
                                  service:
                                    type: string
                                required:
                                - port
                                type: object
                              httpGet:
                                properties:
                                  host:
                                    type: string
                                  httpHeaders:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  path:
                                    type: string
                                  port:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    maximum: 2147483647
                                    minimum: 0
                                    x-kubernetes-int-or-string: true
                                  protocol:
                                    type: string
                                  scheme:
                                    type: string
                                required:
                                - port
                                type: object
                              initialDelaySeconds:
                                format: int32
                                type: integer
                              periodSeconds:
                                format: int32
                                type: integer
                              successThreshold:
                                format: int32
                                type: integer
                              tcpSocket:
                                properties:
                                  host:
                                    type: string
                                  port:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    maximum: 2147483647
                                    minimum: 0
                                    x-kubernetes-int-or-string: true
                                required:
                                - port
                                type: object
                              terminationGracePeriodSeconds:
                                format: int64
                                type: integer
                              timeoutSeconds:
                                format: int32
                                type: integer
                            type: object
                          resizePolicy:
                            items:
                              properties:
                                resourceName:
                                  type: string
                                restartPolicy:
                                  type: string
                              required:
                              - resourceName
                              - restartPolicy
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          resources:
                            properties:
                              claims:
                                items:
                                  properties:
                                    name:
                                      type: string
                                    request:
                                      type: string
                                  required:
                                  - name
                                  type: object
                                type: array
                              limits:
                                additionalProperties:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                type: object
                              requests:
                                additionalProperties:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                type: object
                            type: object
                          restartPolicy:
                            type: string
                          restartPolicyRules:
                            items:
                              properties:
                                action:
                                  type: string
                                exitCodes:
                                  properties:
                                    operator:
                                      type: string
                                    values:
                                      items:
                                        format: int32
                                        type: integer
                                      type: array
                                      x-kubernetes-list-type: set
                                  required:
                                  - operator
                                  type: object
                              required:
                              - action
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          securityContext:
                            properties:
                              allowPrivilegeEscalation:
                                type: boolean
                              appArmorProfile:
                                properties:
                                  localhostProfile:
                                    type: string
                                  type:
                                    type: string
                                required:
                                - type
                                type: object
                              capabilities:
                                properties:
                                  add:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  drop:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                type: object
                              privileged:
                                type: boolean
                              procMount:
                                type: string
                              readOnlyRootFilesystem:
                                type: boolean
                              runAsGroup:
                                format: int64
                                type: integer
                              runAsNonRoot:
                                type: boolean
                              runAsUser:
                                format: int64
                                type: integer
                              seLinuxOptions:
                                properties:
                                  level:
                                    type: string
                                  role:
                                    type: string
                                  type:
                                    type: string
                                  user:
                                    type: string
                                type: object
                              seccompProfile:
                                properties:
                                  localhostProfile:
                                    type: string
                                  type:
                                    type: string
                                required:
                                - type
                                type: object
                              windowsOptions:
                                properties:
                                  gmsaCredentialSpec:
                                    type: string
                                  gmsaCredentialSpecName:
                                    type: string
                                  hostProcess:
                                    type: boolean
                                  runAsUserName:
                                    type: string
                                type: object
                            type: object
                          startupProbe:
                            properties:
                              exec:
                                properties:
                                  command:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                type: object
                              failureThreshold:
                                format: int32
                                type: integer
                              grpc:
                                properties:
                                  mode:
                                    type: string
                                  port:
                                    format: int32
                                    type: integer
                                  service:
                                    type: string
                                required:
                                - port
                                type: object
                              httpGet:
                                properties:
                                  host:
                                    type: string
                                  httpHeaders:
                                    items:
                                      properties:
                                        name:
                                          type: string
                                        value:
                                          type: string
                                      required:
                                      - name
                                      - value
                                      type: object
                                    type: array
                                    x-kubernetes-list-type: atomic
                                  path:
                                    type: string
                                  port:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    maximum: 2147483647
                                    minimum: 0
                                    x-kubernetes-int-or-string: true
                                  protocol:
                                    type: string
                                  scheme:
                                    type: string
                                required:
                                - port
                                type: object
                              initialDelaySeconds:
                                format: int32
                                type: integer
                              periodSeconds:
                                format: int32
                                type: integer
                              successThreshold:
                                format: int32
                                type: integer
                              tcpSocket:
                                properties:
                                  host:
                                    type: string
                                  port:
                                    anyOf:
                                    - type: integer
                                    - type: string
                                    maximum: 2147483647
                                    minimum: 0
                                    x-kubernetes-int-or-string: true
                                required:
                                - port
                                type: object
                              terminationGracePeriodSeconds:
                                format: int64
                                type: integer
                              timeoutSeconds:
                                format: int32
                                type: integer
                            type: object
                          stdin:
                            type: boolean
                          stdinOnce:
                            type: boolean
                          terminationMessagePath:
                            type: string
                          terminationMessagePolicy:
                            type: string
                          tty:
                            type: boolean
                          volumeDevices:
                            items:
                              properties:
                                devicePath:
                                  type: string
                                name:
                                  type: string
                              required:
                              - devicePath
                              - name
                              type: object
                            type: array
                          volumeMounts:
                            items:
                              properties:
                                bindMountOptions:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: set
                                mountPath:
                                  type: string
                                mountPropagation:
                                  type: string
                                name:
                                  type: string
                                readOnly:
                                  type: boolean
                                recursiveReadOnly:
                                  type: string
                                subPath:
                                  type: string
                                subPathExpr:
                                  type: string
                              required:
                              - mountPath
                              - name
                              type: object
                            type: array
                          workingDir:
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                    startupProbe:
                      description: StartupProbe tunes or replaces the one from `health`.
                        `{}` removes it.
                      properties:
                        exec:
                          properties:
                            command:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        failureThreshold:
                          format: int32
                          type: integer
                        grpc:
                          properties:
                            mode:
                              type: string
                            port:
                              format: int32
                              type: integer
                            service:
                              type: string
                          required:
                          - port
                          type: object
                        httpGet:
                          properties:
                            host:
                              type: string
                            httpHeaders:
                              items:
                                properties:
                                  name:
                                    type: string
                                  value:
                                    type: string
                                required:
                                - name
                                - value
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            path:
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              maximum: 2147483647
                              minimum: 0
                              x-kubernetes-int-or-string: true
                            protocol:
                              type: string
                            scheme:
                              type: string
                          required:
                          - port
                          type: object
                        initialDelaySeconds:
                          format: int32
                          type: integer
                        periodSeconds:
                          format: int32
                          type: integer
                        successThreshold:
                          format: int32
                          type: integer
                        tcpSocket:
                          properties:
                            host:
                              type: string
                            port:
                              anyOf:
                              - type: integer
                              - type: string
                              maximum: 2147483647
                              minimum: 0
                              x-kubernetes-int-or-string: true
                          required:
                          - port
                          type: object
                        terminationGracePeriodSeconds:
                          format: int64
                          type: integer
                        timeoutSeconds:
                          format: int32
                          type: integer
                      type: object
                    strategy:
                      description: 'Strategy is the Deployment''s strategy. Default:
                        Recreate with a single-writer volume, otherwise RollingUpdate.'
                      properties:
                        rollingUpdate:
                          properties:
                            maxSurge:
                              anyOf:
                              - type: integer
                              - type: string
                              maximum: 2147483647
                              minimum: 0
                              x-kubernetes-int-or-string: true
                            maxUnavailable:
                              anyOf:
                              - type: integer
                              - type: string
                              maximum: 2147483647
                              minimum: 0
                              x-kubernetes-int-or-string: true
                          type: object
                        type:
                          type: string
                      type: object
                    template:
                      description: 'Template makes the component a party: it is generated
                        from that Template, and told of the other parties.'
                      properties:
                        name:
                          description: Name names a Template in the Release's namespace.
                          maxLength: 253
                          minLength: 1
                          type: string
                        replace:
                          description: |-
                            Replace names settings of the party that replace the pod template's, where they would merge with them: its
                            `affinity`, and under `resources` each container's `requests` and `limits`.
                          items:
                            description: ReplacedSetting is affinity or resources.
                            enum:
                            - affinity
                            - resources
                            type: string
                          maxItems: 2
                          type: array
                          x-kubernetes-list-type: set
                        role:
                          description: Role chooses among its pod templates, and is
                            shown to the other parties.
                          maxLength: 63
                          type: string
                      required:
                      - name
                      type: object
                    terminationGracePeriodSeconds:
                      description: TerminationGracePeriodSeconds is how long a pod
                        has to stop, its preStop hook included.
                      format: int64
                      minimum: 0
                      type: integer
                    terminationMessagePolicy:
                      description: TerminationMessagePolicy, set to FallbackToLogsOnError,
                        shows the end of a failed main container's log in its status.
                      enum:
                      - ""
                      - File
                      - FallbackToLogsOnError
                      type: string
                    tolerations:
                      description: Tolerations are the pod's tolerations.
                      items:
                        description: |-
                          The pod this Toleration is attached to tolerates any taint that matches
                          the triple <key,value,effect> using the matching operator <operator>.
                        properties:
                          effect:
                            type: string
                          key:
                            type: string
                          operator:
                            type: string
                          tolerationSeconds:
                            format: int64
                            type: integer
                          value:
                            type: string
                        type: object
                      type: array
                    tools:
                      description: Tools copies helper programs from another image
                        before the pod starts.
                      properties:
                        command:
                          description: Command replaces `path`, for an image with
                            no `cp`. It finds the volume at /slipway-tools.
                          items:
                            type: string
                          type: array
                        image:
                          description: Image holds the helpers.
                          type: string
                        imageUpdate:
                          description: |-
                            ImageUpdate says when pods get a new image of the helpers. Immediate (the default) replaces them, and Deferred
                            waits until they are replaced for another reason.
                          enum:
                          - Immediate
                          - Deferred
                          type: string
                        mountPath:
                          description: MountPath is where the main container sees
                            the helpers.
                          type: string
                        path:
                          description: Path is the directory in that image whose content
                            is copied, with the image's own `cp`.
                          type: string
                      type: object
                    topologySpreadConstraints:
                      description: TopologySpreadConstraints merge by topologyKey.
                        One with no labelSelector means this component's pods.
                      items:
                        description: TopologySpreadConstraint specifies how to spread
                          matching pods among the given topology.
                        properties:
                          labelSelector:
                            properties:
                              matchExpressions:
                                items:
                                  properties:
                                    key:
                                      type: string
                                    operator:
                                      type: string
                                    values:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  required:
                                  - key
                                  - operator
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              matchLabels:
                                additionalProperties:
                                  type: string
                                type: object
                            type: object
                            x-kubernetes-map-type: atomic
                          matchLabelKeys:
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          maxSkew:
                            format: int32
                            type: integer
                          minDomains:
                            format: int32
                            type: integer
                          nodeAffinityPolicy:
                            type: string
                          nodeTaintsPolicy:
                            type: string
                          topologyKey:
                            type: string
                          whenUnsatisfiable:
                            type: string
                        required:
                        - maxSkew
                        - topologyKey
                        - whenUnsatisfiable
                        type: object
                      type: array
                    update:
                      description: 'Update is how pods are replaced. Default: Shift
                        for a stateless Deployment, InPlace for anything else.'
                      enum:
                      - Shift
                      - InPlace
                      type: string
                    volumeMounts:
                      description: VolumeMounts are the main container's mounts. They
                        merge by mountPath.
                      items:
                        description: VolumeMount describes a mounting of a Volume
                          within a container.
                        properties:
                          bindMountOptions:
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: set
                          mountPath:
                            type: string
                          mountPropagation:
                            type: string
                          name:
                            type: string
                          readOnly:
                            type: boolean
                          recursiveReadOnly:
                            type: string
                          subPath:
                            type: string
                          subPathExpr:
                            type: string
                        required:
                        - mountPath
                        - name
                        type: object
                      type: array
                    volumes:
                      description: Volumes are the pod's volumes. They merge by name.
                      items:
                        description: Volume represents a named volume in a pod that
                          may be accessed by any container in the pod.
                        properties:
                          awsElasticBlockStore:
                            properties:
                              fsType:
                                type: string
                              partition:
                                format: int32
                                type: integer
                              readOnly:
                                type: boolean
                              volumeID:
                                type: string
                            required:
                            - volumeID
                            type: object
                          azureDisk:
                            properties:
                              cachingMode:
                                type: string
                              diskName:
                                type: string
                              diskURI:
                                type: string
                              fsType:
                                type: string
                              kind:
                                type: string
                              readOnly:
                                type: boolean
                            required:
                            - diskName
                            - diskURI
                            type: object
                          azureFile:
                            properties:
                              readOnly:
                                type: boolean
                              secretName:
                                type: string
                              shareName:
                                type: string
                            required:
                            - secretName
                            - shareName
                            type: object
                          cephfs:
                            properties:
                              monitors:
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                              path:
                                type: string
                              readOnly:
                                type: boolean
                              secretFile:
                                type: string
                              secretRef:
                                properties:
                                  name:
                                    type: string
                                type: object
                                x-kubernetes-map-type: atomic
                              user:
                                type: string
                            required:
                            - monitors
                            type: object
                          cinder:
                            properties:
                              fsType:
                                type: string
                              readOnly:
                                type: boolean
                              secretRef:
                                properties:
                                  name:
                                    type: string
                                type: object
                                x-kubernetes-map-type: atomic
                              volumeID:
                                type: string
                            required:
                            - volumeID
                            type: object
                          configMap:
                            properties:
                              defaultMode:
                                format: int32
                                type: integer
                              defaultUser:
                                format: int64
                                type: integer
                              items:
                                items:
                                  properties:
                                    key:
                                      type: string
                                    mode:
                                      format: int32
                                      type: integer
                                    path:
                                      type: string
                                    user:
                                      format: int64
                                      type: integer
                                  required:
                                  - key
                                  - path
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              name:
                                type: string
                              optional:
                                type: boolean
                            type: object
                            x-kubernetes-map-type: atomic
                          csi:
                            properties:
                              driver:
                                type: string
                              fsType:
                                type: string
                              nodePublishSecretRef:
                                properties:
                                  name:
                                    type: string
                                type: object
                                x-kubernetes-map-type: atomic
                              readOnly:
                                type: boolean
                              volumeAttributes:
                                additionalProperties:
                                  type: string
                                type: object
                            required:
                            - driver
                            type: object
                          downwardAPI:
                            properties:
                              defaultMode:
                                format: int32
                                type: integer
                              defaultUser:
                                format: int64
                                type: integer
                              items:
                                items:
                                  properties:
                                    fieldRef:
                                      properties:
                                        apiVersion:
                                          type: string
                                        fieldPath:
                                          type: string
                                      required:
                                      - fieldPath
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    mode:
                                      format: int32
                                      type: integer
                                    path:
                                      type: string
                                    resourceFieldRef:
                                      properties:
                                        containerName:
                                          type: string
                                        divisor:
                                          anyOf:
                                          - type: integer
                                          - type: string
                                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                          x-kubernetes-int-or-string: true
                                        resource:
                                          type: string
                                      required:
                                      - resource
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    user:
                                      format: int64
                                      type: integer
                                  required:
                                  - path
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                          emptyDir:
                            properties:
                              medium:
                                type: string
                              mode:
                                format: int32
                                type: integer
                              sizeLimit:
                                anyOf:
                                - type: integer
                                - type: string
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                x-kubernetes-int-or-string: true
                            type: object
                          ephemeral:
                            properties:
                              volumeClaimTemplate:
                                properties:
                                  metadata:
                                    properties:
                                      annotations:
                                        additionalProperties:
                                          type: string
                                        type: object
                                      finalizers:
                                        items:
                                          type: string
                                        type: array
                                      labels:
                                        additionalProperties:
                                          type: string
                                        type: object
                                      name:
                                        type: string
                                      namespace:
                                        type: string
                                    type: object
                                  spec:
                                    properties:
                                      accessModes:
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      dataSource:
                                        properties:
                                          apiGroup:
                                            type: string
                                          kind:
                                            type: string
                                          name:
                                            type: string
                                        required:
                                        - kind
                                        - name
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      dataSourceRef:
                                        properties:
                                          apiGroup:
                                            type: string
                                          kind:
                                            type: string
                                          name:
                                            type: string
                                          namespace:
                                            type: string
                                        required:
                                        - kind
                                        - name
                                        type: object
                                      resources:
                                        properties:
                                          limits:
                                            additionalProperties:
                                              anyOf:
                                              - type: integer
                                              - type: string
                                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                              x-kubernetes-int-or-string: true
                                            type: object
                                          requests:
                                            additionalProperties:
                                              anyOf:
                                              - type: integer
                                              - type: string
                                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                              x-kubernetes-int-or-string: true
                                            type: object
                                        type: object
                                      selector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      storageClassName:
                                        type: string
                                      volumeAttributesClassName:
                                        type: string
                                      volumeMode:
                                        type: string
                                      volumeName:
                                        type: string
                                    type: object
                                required:
                                - spec
                                type: object
                            type: object
                          fc:
                            properties:
                              fsType:
                                type: string
                              lun:
                                format: int32
                                type: integer
                              readOnly:
                                type: boolean
                              targetWWNs:
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                              wwids:
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                          flexVolume:
                            properties:
                              driver:
                                type: string
                              fsType:
                                type: string
                              options:
                                additionalProperties:
                                  type: string
                                type: object
                              readOnly:
                                type: boolean
                              secretRef:
                                properties:
                                  name:
                                    type: string
                                type: object
                                x-kubernetes-map-type: atomic
                            required:
                            - driver
                            type: object
                          flocker:
                            properties:
                              datasetName:
                                type: string
                              datasetUUID:
                                type: string
                            type: object
                          gcePersistentDisk:
                            properties:
                              fsType:
                                type: string
                              partition:
                                format: int32
                                type: integer
                              pdName:
                                type: string
                              readOnly:
                                type: boolean
                            required:
                            - pdName
                            type: object
                          gitRepo:
                            properties:
                              directory:
                                type: string
                              repository:
                                type: string
                              revision:
                                type: string
                            required:
                            - repository
                            type: object
                          glusterfs:
                            properties:
                              endpoints:
                                type: string
                              path:
                                type: string
                              readOnly:
                                type: boolean
                            required:
                            - endpoints
                            - path
                            type: object
                          hostPath:
                            properties:
                              path:
                                type: string
                              type:
                                type: string
                            required:
                            - path
                            type: object
                          image:
                            properties:
                              pullPolicy:
                                type: string
                              reference:
                                type: string
                            type: object
                          iscsi:
                            properties:
                              chapAuthDiscovery:
                                type: boolean
                              chapAuthSession:
                                type: boolean
                              fsType:
                                type: string
                              initiatorName:
                                type: string
                              iqn:
                                type: string
                              iscsiInterface:
                                type: string
                              lun:
                                format: int32
                                type: integer
                              portals:
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                              readOnly:
                                type: boolean
                              secretRef:
                                properties:
                                  name:
                                    type: string
                                type: object
                                x-kubernetes-map-type: atomic
                              targetPortal:
                                type: string
                            required:
                            - iqn
                            - lun
                            - targetPortal
                            type: object
                          name:
                            type: string
                          nfs:
                            properties:
                              path:
                                type: string
                              readOnly:
                                type: boolean
                              server:
                                type: string
                            required:
                            - path
                            - server
                            type: object
                          persistentVolumeClaim:
                            properties:
                              claimName:
                                type: string
                              readOnly:
                                type: boolean
                            required:
                            - claimName
                            type: object
                          photonPersistentDisk:
                            properties:
                              fsType:
                                type: string
                              pdID:
                                type: string
                            required:
                            - pdID
                            type: object
                          portworxVolume:
                            properties:
                              fsType:
                                type: string
                              readOnly:
                                type: boolean
                              volumeID:
                                type: string
                            required:
                            - volumeID
                            type: object
                          projected:
                            properties:
                              defaultMode:
                                format: int32
                                type: integer
                              defaultUser:
                                format: int64
                                type: integer
                              sources:
                                items:
                                  properties:
                                    clusterTrustBundle:
                                      properties:
                                        labelSelector:
                                          properties:
                                            matchExpressions:
                                              items:
                                                properties:
                                                  key:
                                                    type: string
                                                  operator:
                                                    type: string
                                                  values:
                                                    items:
                                                      type: string
                                                    type: array
                                                    x-kubernetes-list-type: atomic
                                                required:
                                                - key
                                                - operator
                                                type: object
                                              type: array
                                              x-kubernetes-list-type: atomic
                                            matchLabels:
                                              additionalProperties:
                                                type: string
                                              type: object
                                          type: object
                                          x-kubernetes-map-type: atomic
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                        path:
                                          type: string
                                        signerName:
                                          type: string
                                        user:
                                          format: int64
                                          type: integer
                                      required:
                                      - path
                                      type: object
                                    configMap:
                                      properties:
                                        items:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              mode:
                                                format: int32
                                                type: integer
                                              path:
                                                type: string
                                              user:
                                                format: int64
                                                type: integer
                                            required:
                                            - key
                                            - path
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    downwardAPI:
                                      properties:
                                        items:
                                          items:
                                            properties:
                                              fieldRef:
                                                properties:
                                                  apiVersion:
                                                    type: string
                                                  fieldPath:
                                                    type: string
                                                required:
                                                - fieldPath
                                                type: object
                                                x-kubernetes-map-type: atomic
                                              mode:
                                                format: int32
                                                type: integer
                                              path:
                                                type: string
                                              resourceFieldRef:
                                                properties:
                                                  containerName:
                                                    type: string
                                                  divisor:
                                                    anyOf:
                                                    - type: integer
                                                    - type: string
                                                    pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                    x-kubernetes-int-or-string: true
                                                  resource:
                                                    type: string
                                                required:
                                                - resource
                                                type: object
                                                x-kubernetes-map-type: atomic
                                              user:
                                                format: int64
                                                type: integer
                                            required:
                                            - path
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                      type: object
                                    podCertificate:
                                      properties:
                                        certificateChainPath:
                                          type: string
                                        credentialBundlePath:
                                          type: string
                                        keyPath:
                                          type: string
                                        keyType:
                                          type: string
                                        maxExpirationSeconds:
                                          format: int32
                                          type: integer
                                        signerName:
                                          type: string
                                        user:
                                          format: int64
                                          type: integer
                                        userAnnotations:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      required:
                                      - keyType
                                      - signerName
                                      type: object
                                    secret:
                                      properties:
                                        items:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              mode:
                                                format: int32
                                                type: integer
                                              path:
                                                type: string
                                              user:
                                                format: int64
                                                type: integer
                                            required:
                                            - key
                                            - path
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        name:
                                          type: string
                                        optional:
                                          type: boolean
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    serviceAccountToken:
                                      properties:
                                        audience:
                                          type: string
                                        expirationSeconds:
                                          format: int64
                                          type: integer
                                        path:
                                          type: string
                                        user:
                                          format: int64
                                          type: integer
                                      required:
                                      - path
                                      type: object
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                          quobyte:
                            properties:
                              group:
                                type: string
                              readOnly:
                                type: boolean
                              registry:
                                type: string
                              tenant:
                                type: string
                              user:
                                type: string
                              volume:
                                type: string
                            required:
                            - registry
                            - volume
                            type: object
                          rbd:
                            properties:
                              fsType:
                                type: string
                              image:
                                type: string
                              keyring:
                                type: string
                              monitors:
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                              pool:
                                type: string
                              readOnly:
                                type: boolean
                              secretRef:
                                properties:
                                  name:
                                    type: string
                                type: object
                                x-kubernetes-map-type: atomic
                              user:
                                type: string
                            required:
                            - image
                            - monitors
                            type: object
                          scaleIO:
                            properties:
                              fsType:
                                type: string
                              gateway:
                                type: string
                              protectionDomain:
                                type: string
                              readOnly:
                                type: boolean
                              secretRef:
                                properties:
                                  name:
                                    type: string
                                type: object
                                x-kubernetes-map-type: atomic
                              sslEnabled:
                                type: boolean
                              storageMode:
                                type: string
                              storagePool:
                                type: string
                              system:
                                type: string
                              volumeName:
                                type: string
                            required:
                            - gateway
                            - secretRef
                            - system
                            type: object
                          secret:
                            properties:
                              defaultMode:
                                format: int32
                                type: integer
                              defaultUser:
                                format: int64
                                type: integer
                              items:
                                items:
                                  properties:
                                    key:
                                      type: string
                                    mode:
                                      format: int32
                                      type: integer
                                    path:
                                      type: string
                                    user:
                                      format: int64
                                      type: integer
                                  required:
                                  - key
                                  - path
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              optional:
                                type: boolean
                              secretName:
                                type: string
                            type: object
                          storageos:
                            properties:
                              fsType:
                                type: string
                              readOnly:
                                type: boolean
                              secretRef:
                                properties:
                                  name:
                                    type: string
                                type: object
                                x-kubernetes-map-type: atomic
                              volumeName:
                                type: string
                              volumeNamespace:
                                type: string
                            type: object
                          vsphereVolume:
                            properties:
                              fsType:
                                type: string
                              storagePolicyID:
                                type: string
                              storagePolicyName:
                                type: string
                              volumePath:
                                type: string
                            required:
                            - volumePath
                            type: object
                        required:
                        - name
                        type: object
                      type: array
                    workingDir:
                      description: WorkingDir replaces the image's working directory.
                      type: string
                    workload:
                      description: Workload picks the object where the name is not
                        enough. For a party, its name is that of the objects to generate.
                      properties:
                        kind:
                          description: Kind is the workload's kind.
                          enum:
                          - Deployment
                          - StatefulSet
                          - DaemonSet
                          - Job
                          - CronJob
                          type: string
                        name:
                          description: 'Name is the workload''s name. Default: the
                            component''s.'
                          maxLength: 253
                          type: string
                        namespace:
                          description: Namespace is the workload's namespace.
                          maxLength: 63
                          type: string
                      type: object
                  required:
                  - name
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              defaults:
                description: Defaults are the settings that all generated components
                  share.
                properties:
                  affinity:
                    description: Affinity is the pod's affinity. A pod term with no
                      labelSelector means this component's pods.
                    properties:
                      nodeAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                preference:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                  x-kubernetes-map-type: atomic
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            properties:
                              nodeSelectorTerms:
                                items:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchFields:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                  x-kubernetes-map-type: atomic
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - nodeSelectorTerms
                            type: object
                            x-kubernetes-map-type: atomic
                        type: object
                      podAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      podAntiAffinity:
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                podAffinityTerm:
                                  properties:
                                    labelSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    matchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    mismatchLabelKeys:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    namespaceSelector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    namespaces:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    topologyKey:
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          requiredDuringSchedulingIgnoredDuringExecution:
                            items:
                              properties:
                                labelSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                matchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                mismatchLabelKeys:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                namespaceSelector:
                                  properties:
                                    matchExpressions:
                                      items:
                                        properties:
                                          key:
                                            type: string
                                          operator:
                                            type: string
                                          values:
                                            items:
                                              type: string
                                            type: array
                                            x-kubernetes-list-type: atomic
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                  type: object
                                  x-kubernetes-map-type: atomic
                                namespaces:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                topologyKey:
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                    type: object
                  args:
                    description: Args are the command's arguments.
                    items:
                      type: string
                    type: array
                  automountServiceAccountToken:
                    description: AutomountServiceAccountToken says whether the pods
                      get that account's token.
                    type: boolean
                  command:
                    description: Command replaces the image's entrypoint.
                    items:
                      type: string
                    type: array
                  config:
                    additionalProperties:
                      type: string
                    description: |-
                      Config maps the absolute path of each file in the main container to its content. Where the defaults have the
                      same path and it ends in .yaml, .yml or .json, the two are merged, and a null removes a key.
                    type: object
                  credentials:
                    description: Credentials turns the keys of a Secret into variables.
                    properties:
                      env:
                        additionalProperties:
                          type: string
                        description: 'Env maps each variable''s name to a key of the
                          Secret. Default: every key, under its own name.'
                        type: object
                      secret:
                        description: Secret names a Secret in the component's namespace,
                          among the manifests or already in each member.
                        type: string
                    type: object
                  env:
                    description: Env sets the main container's variables. They merge
                      by name, the defaults first.
                    items:
                      description: EnvVar represents an environment variable present
                        in a Container.
                      properties:
                        name:
                          type: string
                        value:
                          type: string
                        valueFrom:
                          properties:
                            configMapKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                            fieldRef:
                              properties:
                                apiVersion:
                                  type: string
                                fieldPath:
                                  type: string
                              required:
                              - fieldPath
                              type: object
                              x-kubernetes-map-type: atomic
                            fileKeyRef:
                              properties:
                                key:
                                  type: string
                                optional:
                                  type: boolean
                                path:
                                  type: string
                                volumeName:
                                  type: string
                              required:
                              - key
                              - path
                              - volumeName
                              type: object
                              x-kubernetes-map-type: atomic
                            resourceFieldRef:
                              properties:
                                containerName:
                                  type: string
                                divisor:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                  x-kubernetes-int-or-string: true
                                resource:
                                  type: string
                              required:
                              - resource
                              type: object
                              x-kubernetes-map-type: atomic
                            secretKeyRef:
                              properties:
                                key:
                                  type: string
                                name:
                                  type: string
                                optional:
                                  type: boolean
                              required:
                              - key
                              type: object
                              x-kubernetes-map-type: atomic
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                  envFrom:
                    description: EnvFrom turns whole ConfigMaps and Secrets into variables.
                    items:
                      description: EnvFromSource represents the source of a set of
                        ConfigMaps or Secrets
                      properties:
                        configMapRef:
                          properties:
                            name:
                              type: string
                            optional:
                              type: boolean
                          type: object
                          x-kubernetes-map-type: atomic
                        prefix:
                          type: string
                        secretRef:
                          properties:
                            name:
                              type: string
                            optional:
                              type: boolean
                          type: object
                          x-kubernetes-map-type: atomic
                      type: object
                    type: array
                  health:
                    description: Health gives the main container a startup, a liveness
                      and a readiness probe.
                    properties:
                      path:
                        description: Path is fetched with HTTP GET. Without one, the
                          probes open a TCP connection.
                        type: string
                      port:
                        anyOf:
                        - type: integer
                        - type: string
                        description: Port is a number, or the name of one of `ports`.
                        maximum: 2147483647
                        minimum: 0
                        x-kubernetes-int-or-string: true
                    type: object
                  image:
                    description: Image is the main container's image. A component
                      needs one, its own or the default, to be generated.
                    type: string
                  imagePullPolicy:
                    description: ImagePullPolicy is Always, IfNotPresent or Never.
                    enum:
                    - ""
                    - Always
                    - IfNotPresent
                    - Never
                    type: string
                  imagePullSecrets:
                    description: ImagePullSecrets name the Secrets for pulling images.
                      They merge by name.
                    items:
                      description: |-
                        LocalObjectReference contains enough information to let you locate the
                        referenced object inside the same namespace.
                      properties:
                        name:
                          type: string
                      type: object
                      x-kubernetes-map-type: atomic
                    type: array
                  initContainers:
                    description: InitContainers run first, after `tools`. They merge
                      by name, and then field by field.
                    items:
                      description: A single application container that you want to
                        run within a pod.
                      properties:
                        args:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        command:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        env:
                          items:
                            properties:
                              name:
                                type: string
                              value:
                                type: string
                              valueFrom:
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        type: string
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - key
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  fieldRef:
                                    properties:
                                      apiVersion:
                                        type: string
                                      fieldPath:
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  fileKeyRef:
                                    properties:
                                      key:
                                        type: string
                                      optional:
                                        type: boolean
                                      path:
                                        type: string
                                      volumeName:
                                        type: string
                                    required:
                                    - key
                                    - path
                                    - volumeName
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  resourceFieldRef:
                                    properties:
                                      containerName:
                                        type: string
                                      divisor:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  secretKeyRef:
                                    properties:
                                      key:
                                        type: string
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - key
                                    type: object
                                    x-kubernetes-map-type: atomic
                                type: object
                            required:
                            - name
                            type: object
                          type: array
                        envFrom:
                          items:
                            properties:
                              configMapRef:
                                properties:
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                type: object
                                x-kubernetes-map-type: atomic
                              prefix:
                                type: string
                              secretRef:
                                properties:
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        image:
                          type: string
                        imagePullPolicy:
                          type: string
                        lifecycle:
                          properties:
                            postStart:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                httpGet:
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      maximum: 2147483647
                                      minimum: 0
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      type: string
                                    scheme:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                sleep:
                                  properties:
                                    seconds:
                                      format: int64
                                      type: integer
                                  required:
                                  - seconds
                                  type: object
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      maximum: 2147483647
                                      minimum: 0
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                              type: object
                            preStop:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                httpGet:
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      maximum: 2147483647
                                      minimum: 0
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      type: string
                                    scheme:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                sleep:
                                  properties:
                                    seconds:
                                      format: int64
                                      type: integer
                                  required:
                                  - seconds
                                  type: object
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      maximum: 2147483647
                                      minimum: 0
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                              type: object
                            stopSignal:
                              type: string
                          type: object
                        livenessProbe:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            failureThreshold:
                              format: int32
                              type: integer
                            grpc:
                              properties:
                                mode:
                                  type: string
                                port:
                                  format: int32
                                  type: integer
                                service:
                                  type: string
                              required:
                              - port
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                path:
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maximum: 2147483647
                                  minimum: 0
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  type: string
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            initialDelaySeconds:
                              format: int32
                              type: integer
                            periodSeconds:
                              format: int32
                              type: integer
                            successThreshold:
                              format: int32
                              type: integer
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maximum: 2147483647
                                  minimum: 0
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                            terminationGracePeriodSeconds:
                              format: int64
                              type: integer
                            timeoutSeconds:
                              format: int32
                              type: integer
                          type: object
                        name:
                          type: string
                        ports:
                          items:
                            properties:
                              containerPort:
                                format: int32
                                type: integer
                              hostIP:
                                type: string
                              hostPort:
                                format: int32
                                type: integer
                              name:
                                type: string
                              protocol:
                                type: string
                            required:
                            - containerPort
                            type: object
                          type: array
                        readinessProbe:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            failureThreshold:
                              format: int32
                              type: integer
                            grpc:
                              properties:
                                mode:
                                  type: string
                                port:
                                  format: int32
                                  type: integer
                                service:
                                  type: string
                              required:
                              - port
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                path:
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maximum: 2147483647
                                  minimum: 0
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  type: string
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            initialDelaySeconds:
                              format: int32
                              type: integer
                            periodSeconds:
                              format: int32
                              type: integer
                            successThreshold:
                              format: int32
                              type: integer
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maximum: 2147483647
                                  minimum: 0
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                            terminationGracePeriodSeconds:
                              format: int64
                              type: integer
                            timeoutSeconds:
                              format: int32
                              type: integer
                          type: object
                        resizePolicy:
                          items:
                            properties:
                              resourceName:
                                type: string
                              restartPolicy:
                                type: string
                            required:
                            - resourceName
                            - restartPolicy
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        resources:
                          properties:
                            claims:
                              items:
                                properties:
                                  name:
                                    type: string
                                  request:
                                    type: string
                                required:
                                - name
                                type: object
                              type: array
                            limits:
                              additionalProperties:
                                anyOf:
                                - type: integer
                                - type: string
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                x-kubernetes-int-or-string: true
                              type: object
                            requests:
                              additionalProperties:
                                anyOf:
                                - type: integer
                                - type: string
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                x-kubernetes-int-or-string: true
                              type: object
                          type: object
                        restartPolicy:
                          type: string
                        restartPolicyRules:
                          items:
                            properties:
                              action:
                                type: string
                              exitCodes:
                                properties:
                                  operator:
                                    type: string
                                  values:
                                    items:
                                      format: int32
                                      type: integer
                                    type: array
                                    x-kubernetes-list-type: set
                                required:
                                - operator
                                type: object
                            required:
                            - action
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        securityContext:
                          properties:
                            allowPrivilegeEscalation:
                              type: boolean
                            appArmorProfile:
                              properties:
                                localhostProfile:
                                  type: string
                                type:
                                  type: string
                              required:
                              - type
                              type: object
                            capabilities:
                              properties:
                                add:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                drop:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            privileged:
                              type: boolean
                            procMount:
                              type: string
                            readOnlyRootFilesystem:
                              type: boolean
                            runAsGroup:
                              format: int64
                              type: integer
                            runAsNonRoot:
                              type: boolean
                            runAsUser:
                              format: int64
                              type: integer
                            seLinuxOptions:
                              properties:
                                level:
                                  type: string
                                role:
                                  type: string
                                type:
                                  type: string
                                user:
                                  type: string
                              type: object
                            seccompProfile:
                              properties:
                                localhostProfile:
                                  type: string
                                type:
                                  type: string
                              required:
                              - type
                              type: object
                            windowsOptions:
                              properties:
                                gmsaCredentialSpec:
                                  type: string
                                gmsaCredentialSpecName:
                                  type: string
                                hostProcess:
                                  type: boolean
                                runAsUserName:
                                  type: string
                              type: object
                          type: object
                        startupProbe:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            failureThreshold:
                              format: int32
                              type: integer
                            grpc:
                              properties:
                                mode:
                                  type: string
                                port:
                                  format: int32
                                  type: integer
                                service:
                                  type: string
                              required:
                              - port
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                path:
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maximum: 2147483647
                                  minimum: 0
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  type: string
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            initialDelaySeconds:
                              format: int32
                              type: integer
                            periodSeconds:
                              format: int32
                              type: integer
                            successThreshold:
                              format: int32
                              type: integer
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maximum: 2147483647
                                  minimum: 0
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                            terminationGracePeriodSeconds:
                              format: int64
                              type: integer
                            timeoutSeconds:
                              format: int32
                              type: integer
                          type: object
                        stdin:
                          type: boolean
                        stdinOnce:
                          type: boolean
                        terminationMessagePath:
                          type: string
                        terminationMessagePolicy:
                          type: string
                        tty:
                          type: boolean
                        volumeDevices:
                          items:
                            properties:
                              devicePath:
                                type: string
                              name:
                                type: string
                            required:
                            - devicePath
                            - name
                            type: object
                          type: array
                        volumeMounts:
                          items:
                            properties:
                              bindMountOptions:
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: set
                              mountPath:
                                type: string
                              mountPropagation:
                                type: string
                              name:
                                type: string
                              readOnly:
                                type: boolean
                              recursiveReadOnly:
                                type: string
                              subPath:
                                type: string
                              subPathExpr:
                                type: string
                            required:
                            - mountPath
                            - name
                            type: object
                          type: array
                        workingDir:
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  lifecycle:
                    description: Lifecycle holds the main container's hooks. A preStop
                      replaces the default sleep, and `{}` removes it.
                    properties:
                      postStart:
                        properties:
                          exec:
                            properties:
                              command:
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                          httpGet:
                            properties:
                              host:
                                type: string
                              httpHeaders:
                                items:
                                  properties:
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              path:
                                type: string
                              port:
                                anyOf:
                                - type: integer
                                - type: string
                                maximum: 2147483647
                                minimum: 0
                                x-kubernetes-int-or-string: true
                              protocol:
                                type: string
                              scheme:
                                type: string
                            required:
                            - port
                            type: object
                          sleep:
                            properties:
                              seconds:
                                format: int64
                                type: integer
                            required:
                            - seconds
                            type: object
                          tcpSocket:
                            properties:
                              host:
                                type: string
                              port:
                                anyOf:
                                - type: integer
                                - type: string
                                maximum: 2147483647
                                minimum: 0
                                x-kubernetes-int-or-string: true
                            required:
                            - port
                            type: object
                        type: object
                      preStop:
                        properties:
                          exec:
                            properties:
                              command:
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                          httpGet:
                            properties:
                              host:
                                type: string
                              httpHeaders:
                                items:
                                  properties:
                                    name:
                                      type: string
                                    value:
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                type: array
                                x-kubernetes-list-type: atomic
                              path:
                                type: string
                              port:
                                anyOf:
                                - type: integer
                                - type: string
                                maximum: 2147483647
                                minimum: 0
                                x-kubernetes-int-or-string: true
                              protocol:
                                type: string
                              scheme:
                                type: string
                            required:
                            - port
                            type: object
                          sleep:
                            properties:
                              seconds:
                                format: int64
                                type: integer
                            required:
                            - seconds
                            type: object
                          tcpSocket:
                            properties:
                              host:
                                type: string
                              port:
                                anyOf:
                                - type: integer
                                - type: string
                                maximum: 2147483647
                                minimum: 0
                                x-kubernetes-int-or-string: true
                            required:
                            - port
                            type: object
                        type: object
                      stopSignal:
                        type: string
                    type: object
                  livenessProbe:
                    description: LivenessProbe tunes or replaces the one from `health`.
                      `{}` removes it.
                    properties:
                      exec:
                        properties:
                          command:
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      failureThreshold:
                        format: int32
                        type: integer
                      grpc:
                        properties:
                          mode:
                            type: string
                          port:
                            format: int32
                            type: integer
                          service:
                            type: string
                        required:
                        - port
                        type: object
                      httpGet:
                        properties:
                          host:
                            type: string
                          httpHeaders:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          path:
                            type: string
                          port:
                            anyOf:
                            - type: integer
                            - type: string
                            maximum: 2147483647
                            minimum: 0
                            x-kubernetes-int-or-string: true
                          protocol:
                            type: string
                          scheme:
                            type: string
                        required:
                        - port
                        type: object
                      initialDelaySeconds:
                        format: int32
                        type: integer
                      periodSeconds:
                        format: int32
                        type: integer
                      successThreshold:
                        format: int32
                        type: integer
                      tcpSocket:
                        properties:
                          host:
                            type: string
                          port:
                            anyOf:
                            - type: integer
                            - type: string
                            maximum: 2147483647
                            minimum: 0
                            x-kubernetes-int-or-string: true
                        required:
                        - port
                        type: object
                      terminationGracePeriodSeconds:
                        format: int64
                        type: integer
                      timeoutSeconds:
                        format: int32
                        type: integer
                    type: object
                  minReadySeconds:
                    description: MinReadySeconds is how long a pod must be ready before
                      it counts.
                    format: int32
                    minimum: 0
                    type: integer
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: NodeSelector picks nodes by their labels.
                    type: object
                  persistence:
                    description: Persistence mounts a PersistentVolumeClaim in the
                      main container.
                    properties:
                      accessModes:
                        description: 'AccessModes are those of a new claim. Default:
                          ReadWriteOnce.'
                        items:
                          enum:
                          - ReadWriteOnce
                          - ReadWriteOncePod
                          - ReadWriteMany
                          - ReadOnlyMany
                          type: string
                        type: array
                      deletionPolicy:
                        description: 'DeletionPolicy, set to Delete, removes a new
                          claim and its data with the component. Default: Keep.'
                        enum:
                        - Delete
                        - Keep
                        type: string
                      existingClaim:
                        description: ExistingClaim names a claim to use instead of
                          a new one.
                        type: string
                      mountPath:
                        description: MountPath is where the main container sees the
                          volume.
                        type: string
                      size:
                        anyOf:
                        - type: integer
                        - type: string
                        description: Size is the size of a new claim.
                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        x-kubernetes-int-or-string: true
                      storageClassName:
                        description: 'StorageClassName is the class of a new claim.
                          Default: the member''s default class.'
                        type: string
                    type: object
                  podAnnotations:
                    additionalProperties:
                      type: string
                    description: PodAnnotations are added to the pods.
                    type: object
                  podLabels:
                    additionalProperties:
                      type: string
                    description: PodLabels are added to the pods.
                    type: object
                  podSecurityContext:
                    description: PodSecurityContext is the pod's security context.
                    properties:
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      fsGroup:
                        format: int64
                        type: integer
                      fsGroupChangePolicy:
                        type: string
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxChangePolicy:
                        type: string
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      supplementalGroups:
                        items:
                          format: int64
                          type: integer
                        type: array
                        x-kubernetes-list-type: atomic
                      supplementalGroupsPolicy:
                        type: string
                      sysctls:
                        items:
                          properties:
                            name:
                              type: string
                            value:
                              type: string
                          required:
                          - name
                          - value
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  ports:
                    description: |-
                      Ports are the main container's ports. Each needs a name, and they merge by it. A component with ports gets a
                      Service, and sleeps before it stops so that load balancers can drain.
                    items:
                      description: ContainerPort represents a network port in a single
                        container.
                      properties:
                        containerPort:
                          format: int32
                          type: integer
                        hostIP:
                          type: string
                        hostPort:
                          format: int32
                          type: integer
                        name:
                          type: string
                        protocol:
                          type: string
                      required:
                      - containerPort
                      type: object
                    type: array
                  priorityClassName:
                    description: PriorityClassName names the pods' PriorityClass.
                    type: string
                  readinessProbe:
                    description: ReadinessProbe tunes or replaces the one from `health`.
                      `{}` removes it.
                    properties:
                      exec:
                        properties:
                          command:
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      failureThreshold:
                        format: int32
                        type: integer
                      grpc:
                        properties:
                          mode:
                            type: string
                          port:
                            format: int32
                            type: integer
                          service:
                            type: string
                        required:
                        - port
                        type: object
                      httpGet:
                        properties:
                          host:
                            type: string
                          httpHeaders:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          path:
                            type: string
                          port:
                            anyOf:
                            - type: integer
                            - type: string
                            maximum: 2147483647
                            minimum: 0
                            x-kubernetes-int-or-string: true
                          protocol:
                            type: string
                          scheme:
                            type: string
                        required:
                        - port
                        type: object
                      initialDelaySeconds:
                        format: int32
                        type: integer
                      periodSeconds:
                        format: int32
                        type: integer
                      successThreshold:
                        format: int32
                        type: integer
                      tcpSocket:
                        properties:
                          host:
                            type: string
                          port:
                            anyOf:
                            - type: integer
                            - type: string
                            maximum: 2147483647
                            minimum: 0
                            x-kubernetes-int-or-string: true
                        required:
                        - port
                        type: object
                      terminationGracePeriodSeconds:
                        format: int64
                        type: integer
                      timeoutSeconds:
                        format: int32
                        type: integer
                    type: object
                  resources:
                    description: Resources are the main container's requests and limits.
                    properties:
                      limits:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: Limits is the most that it may use.
                        type: object
                      requests:
                        additionalProperties:
                          anyOf:
                          - type: integer
                          - type: string
                          pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                          x-kubernetes-int-or-string: true
                        description: Requests is what the container is sure to get.
                        type: object
                    type: object
                  schedulerName:
                    description: SchedulerName names the pods' scheduler.
                    type: string
                  securityContext:
                    description: SecurityContext is the main container's security
                      context.
                    properties:
                      allowPrivilegeEscalation:
                        type: boolean
                      appArmorProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      capabilities:
                        properties:
                          add:
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                          drop:
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      privileged:
                        type: boolean
                      procMount:
                        type: string
                      readOnlyRootFilesystem:
                        type: boolean
                      runAsGroup:
                        format: int64
                        type: integer
                      runAsNonRoot:
                        type: boolean
                      runAsUser:
                        format: int64
                        type: integer
                      seLinuxOptions:
                        properties:
                          level:
                            type: string
                          role:
                            type: string
                          type:
                            type: string
                          user:
                            type: string
                        type: object
                      seccompProfile:
                        properties:
                          localhostProfile:
                            type: string
                          type:
                            type: string
                        required:
                        - type
                        type: object
                      windowsOptions:
                        properties:
                          gmsaCredentialSpec:
                            type: string
                          gmsaCredentialSpecName:
                            type: string
                          hostProcess:
                            type: boolean
                          runAsUserName:
                            type: string
                        type: object
                    type: object
                  service:
                    description: Service tunes the Service, which has the Deployment's
                      name.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations are added to the Service.
                        type: object
                      ports:
                        description: 'Ports names the ports to expose. Default: all.'
                        items:
                          type: string
                        type: array
                      type:
                        description: Type is ClusterIP (the default), NodePort, LoadBalancer,
                          Headless, or None for no Service.
                        enum:
                        - ClusterIP
                        - NodePort
                        - LoadBalancer
                        - Headless
                        - None
                        type: string
                    type: object
                  serviceAccountName:
                    description: ServiceAccountName names the pods' ServiceAccount,
                      which Slipway does not create.
                    type: string
                  sidecars:
                    description: Sidecars run beside the main container. They merge
                      by name, and then field by field.
                    items:
                      description: A single application container that you want to
                        run within a pod.
                      properties:
                        args:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        command:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        env:
                          items:
                            properties:
                              name:
                                type: string
                              value:
                                type: string
                              valueFrom:
                                properties:
                                  configMapKeyRef:
                                    properties:
                                      key:
                                        type: string
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - key
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  fieldRef:
                                    properties:
                                      apiVersion:
                                        type: string
                                      fieldPath:
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  fileKeyRef:
                                    properties:
                                      key:
                                        type: string
                                      optional:
                                        type: boolean
                                      path:
                                        type: string
                                      volumeName:
                                        type: string
                                    required:
                                    - key
                                    - path
                                    - volumeName
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  resourceFieldRef:
                                    properties:
                                      containerName:
                                        type: string
                                      divisor:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  secretKeyRef:
                                    properties:
                                      key:
                                        type: string
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    required:
                                    - key
                                    type: object
                                    x-kubernetes-map-type: atomic
                                type: object
                            required:
                            - name
                            type: object
                          type: array
                        envFrom:
                          items:
                            properties:
                              configMapRef:
                                properties:
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                type: object
                                x-kubernetes-map-type: atomic
                              prefix:
                                type: string
                              secretRef:
                                properties:
                                  name:
                                    type: string
                                  optional:
                                    type: boolean
                                type: object
                                x-kubernetes-map-type: atomic
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        image:
                          type: string
                        imagePullPolicy:
                          type: string
                        lifecycle:
                          properties:
                            postStart:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                httpGet:
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      maximum: 2147483647
                                      minimum: 0
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      type: string
                                    scheme:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                sleep:
                                  properties:
                                    seconds:
                                      format: int64
                                      type: integer
                                  required:
                                  - seconds
                                  type: object
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      maximum: 2147483647
                                      minimum: 0
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                              type: object
                            preStop:
                              properties:
                                exec:
                                  properties:
                                    command:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                httpGet:
                                  properties:
                                    host:
                                      type: string
                                    httpHeaders:
                                      items:
                                        properties:
                                          name:
                                            type: string
                                          value:
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      maximum: 2147483647
                                      minimum: 0
                                      x-kubernetes-int-or-string: true
                                    protocol:
                                      type: string
                                    scheme:
                                      type: string
                                  required:
                                  - port
                                  type: object
                                sleep:
                                  properties:
                                    seconds:
                                      format: int64
                                      type: integer
                                  required:
                                  - seconds
                                  type: object
                                tcpSocket:
                                  properties:
                                    host:
                                      type: string
                                    port:
                                      anyOf:
                                      - type: integer
                                      - type: string
                                      maximum: 2147483647
                                      minimum: 0
                                      x-kubernetes-int-or-string: true
                                  required:
                                  - port
                                  type: object
                              type: object
                            stopSignal:
                              type: string
                          type: object
                        livenessProbe:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            failureThreshold:
                              format: int32
                              type: integer
                            grpc:
                              properties:
                                mode:
                                  type: string
                                port:
                                  format: int32
                                  type: integer
                                service:
                                  type: string
                              required:
                              - port
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                path:
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maximum: 2147483647
                                  minimum: 0
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  type: string
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            initialDelaySeconds:
                              format: int32
                              type: integer
                            periodSeconds:
                              format: int32
                              type: integer
                            successThreshold:
                              format: int32
                              type: integer
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maximum: 2147483647
                                  minimum: 0
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                            terminationGracePeriodSeconds:
                              format: int64
                              type: integer
                            timeoutSeconds:
                              format: int32
                              type: integer
                          type: object
                        name:
                          type: string
                        ports:
                          items:
                            properties:
                              containerPort:
                                format: int32
                                type: integer
                              hostIP:
                                type: string
                              hostPort:
                                format: int32
                                type: integer
                              name:
                                type: string
                              protocol:
                                type: string
                            required:
                            - containerPort
                            type: object
                          type: array
                        readinessProbe:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            failureThreshold:
                              format: int32
                              type: integer
                            grpc:
                              properties:
                                mode:
                                  type: string
                                port:
                                  format: int32
                                  type: integer
                                service:
                                  type: string
                              required:
                              - port
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                path:
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maximum: 2147483647
                                  minimum: 0
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  type: string
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            initialDelaySeconds:
                              format: int32
                              type: integer
                            periodSeconds:
                              format: int32
                              type: integer
                            successThreshold:
                              format: int32
                              type: integer
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maximum: 2147483647
                                  minimum: 0
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                            terminationGracePeriodSeconds:
                              format: int64
                              type: integer
                            timeoutSeconds:
                              format: int32
                              type: integer
                          type: object
                        resizePolicy:
                          items:
                            properties:
                              resourceName:
                                type: string
                              restartPolicy:
                                type: string
                            required:
                            - resourceName
                            - restartPolicy
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        resources:
                          properties:
                            claims:
                              items:
                                properties:
                                  name:
                                    type: string
                                  request:
                                    type: string
                                required:
                                - name
                                type: object
                              type: array
                            limits:
                              additionalProperties:
                                anyOf:
                                - type: integer
                                - type: string
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                x-kubernetes-int-or-string: true
                              type: object
                            requests:
                              additionalProperties:
                                anyOf:
                                - type: integer
                                - type: string
                                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                x-kubernetes-int-or-string: true
                              type: object
                          type: object
                        restartPolicy:
                          type: string
                        restartPolicyRules:
                          items:
                            properties:
                              action:
                                type: string
                              exitCodes:
                                properties:
                                  operator:
                                    type: string
                                  values:
                                    items:
                                      format: int32
                                      type: integer
                                    type: array
                                    x-kubernetes-list-type: set
                                required:
                                - operator
                                type: object
                            required:
                            - action
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        securityContext:
                          properties:
                            allowPrivilegeEscalation:
                              type: boolean
                            appArmorProfile:
                              properties:
                                localhostProfile:
                                  type: string
                                type:
                                  type: string
                              required:
                              - type
                              type: object
                            capabilities:
                              properties:
                                add:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                                drop:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            privileged:
                              type: boolean
                            procMount:
                              type: string
                            readOnlyRootFilesystem:
                              type: boolean
                            runAsGroup:
                              format: int64
                              type: integer
                            runAsNonRoot:
                              type: boolean
                            runAsUser:
                              format: int64
                              type: integer
                            seLinuxOptions:
                              properties:
                                level:
                                  type: string
                                role:
                                  type: string
                                type:
                                  type: string
                                user:
                                  type: string
                              type: object
                            seccompProfile:
                              properties:
                                localhostProfile:
                                  type: string
                                type:
                                  type: string
                              required:
                              - type
                              type: object
                            windowsOptions:
                              properties:
                                gmsaCredentialSpec:
                                  type: string
                                gmsaCredentialSpecName:
                                  type: string
                                hostProcess:
                                  type: boolean
                                runAsUserName:
                                  type: string
                              type: object
                          type: object
                        startupProbe:
                          properties:
                            exec:
                              properties:
                                command:
                                  items:
                                    type: string
                                  type: array
                                  x-kubernetes-list-type: atomic
                              type: object
                            failureThreshold:
                              format: int32
                              type: integer
                            grpc:
                              properties:
                                mode:
                                  type: string
                                port:
                                  format: int32
                                  type: integer
                                service:
                                  type: string
                              required:
                              - port
                              type: object
                            httpGet:
                              properties:
                                host:
                                  type: string
                                httpHeaders:
                                  items:
                                    properties:
                                      name:
                                        type: string
                                      value:
                                        type: string
                                    required:
                                    - name
                                    - value
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                path:
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maximum: 2147483647
                                  minimum: 0
                                  x-kubernetes-int-or-string: true
                                protocol:
                                  type: string
                                scheme:
                                  type: string
                              required:
                              - port
                              type: object
                            initialDelaySeconds:
                              format: int32
                              type: integer
                            periodSeconds:
                              format: int32
                              type: integer
                            successThreshold:
                              format: int32
                              type: integer
                            tcpSocket:
                              properties:
                                host:
                                  type: string
                                port:
                                  anyOf:
                                  - type: integer
                                  - type: string
                                  maximum: 2147483647
                                  minimum: 0
                                  x-kubernetes-int-or-string: true
                              required:
                              - port
                              type: object
                            terminationGracePeriodSeconds:
                              format: int64
                              type: integer
                            timeoutSeconds:
                              format: int32
                              type: integer
                          type: object
                        stdin:
                          type: boolean
                        stdinOnce:
                          type: boolean
                        terminationMessagePath:
                          type: string
                        terminationMessagePolicy:
                          type: string
                        tty:
                          type: boolean
                        volumeDevices:
                          items:
                            properties:
                              devicePath:
                                type: string
                              name:
                                type: string
                            required:
                            - devicePath
                            - name
                            type: object
                          type: array
                        volumeMounts:
                          items:
                            properties:
                              bindMountOptions:
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: set
                              mountPath:
                                type: string
                              mountPropagation:
                                type: string
                              name:
                                type: string
                              readOnly:
                                type: boolean
                              recursiveReadOnly:
                                type: string
                              subPath:
                                type: string
                              subPathExpr:
                                type: string
                            required:
                            - mountPath
                            - name
                            type: object
                          type: array
                        workingDir:
                          type: string
                      required:
                      - name
                      type: object
                    type: array
                  startupProbe:
                    description: StartupProbe tunes or replaces the one from `health`.
                      `{}` removes it.
                    properties:
                      exec:
                        properties:
                          command:
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                        type: object
                      failureThreshold:
                        format: int32
                        type: integer
                      grpc:
                        properties:
                          mode:
                            type: string
                          port:
                            format: int32
                            type: integer
                          service:
                            type: string
                        required:
                        - port
                        type: object
                      httpGet:
                        properties:
                          host:
                            type: string
                          httpHeaders:
                            items:
                              properties:
                                name:
                                  type: string
                                value:
                                  type: string
                              required:
                              - name
                              - value
                              type: object
                            type: array
                            x-kubernetes-list-type: atomic
                          path:
                            type: string
                          port:
                            anyOf:
                            - type: integer
                            - type: string
                            maximum: 2147483647
                            minimum: 0
                            x-kubernetes-int-or-string: true
                          protocol:
                            type: string
                          scheme:
                            type: string
                        required:
                        - port
                        type: object
                      initialDelaySeconds:
                        format: int32
                        type: integer
                      periodSeconds:
                        format: int32
                        type: integer
                      successThreshold:
                        format: int32
                        type: integer
                      tcpSocket:
                        properties:
                          host:
                            type: string
                          port:
                            anyOf:
                            - type: integer
                            - type: string
                            maximum: 2147483647
                            minimum: 0
                            x-kubernetes-int-or-string: true
                        required:
                        - port
                        type: object
                      terminationGracePeriodSeconds:
                        format: int64
                        type: integer
                      timeoutSeconds:
                        format: int32
                        type: integer
                    type: object
                  strategy:
                    description: 'Strategy is the Deployment''s strategy. Default:
                      Recreate with a single-writer volume, otherwise RollingUpdate.'
                    properties:
                      rollingUpdate:
                        properties:
                          maxSurge:
                            anyOf:
                            - type: integer
                            - type: string
                            maximum: 2147483647
                            minimum: 0
                            x-kubernetes-int-or-string: true
                          maxUnavailable:
                            anyOf:
                            - type: integer
                            - type: string
                            maximum: 2147483647
                            minimum: 0
                            x-kubernetes-int-or-string: true
                        type: object
                      type:
                        type: string
                    type: object
                  terminationGracePeriodSeconds:
                    description: TerminationGracePeriodSeconds is how long a pod has
                      to stop, its preStop hook included.
                    format: int64
                    minimum: 0
                    type: integer
                  terminationMessagePolicy:
                    description: TerminationMessagePolicy, set to FallbackToLogsOnError,
                      shows the end of a failed main container's log in its status.
                    enum:
                    - ""
                    - File
                    - FallbackToLogsOnError
                    type: string
                  tolerations:
                    description: Tolerations are the pod's tolerations.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          type: string
                        key:
                          type: string
                        operator:
                          type: string
                        tolerationSeconds:
                          format: int64
                          type: integer
                        value:
                          type: string
                      type: object
                    type: array
                  tools:
                    description: Tools copies helper programs from another image before
                      the pod starts.
                    properties:
                      command:
                        description: Command replaces `path`, for an image with no
                          `cp`. It finds the volume at /slipway-tools.
                        items:
                          type: string
                        type: array
                      image:
                        description: Image holds the helpers.
                        type: string
                      imageUpdate:
                        description: |-
                          ImageUpdate says when pods get a new image of the helpers. Immediate (the default) replaces them, and Deferred
                          waits until they are replaced for another reason.
                        enum:
                        - Immediate
                        - Deferred
                        type: string
                      mountPath:
                        description: MountPath is where the main container sees the
                          helpers.
                        type: string
                      path:
                        description: Path is the directory in that image whose content
                          is copied, with the image's own `cp`.
                        type: string
                    type: object
                  topologySpreadConstraints:
                    description: TopologySpreadConstraints merge by topologyKey. One
                      with no labelSelector means this component's pods.
                    items:
                      description: TopologySpreadConstraint specifies how to spread
                        matching pods among the given topology.
                      properties:
                        labelSelector:
                          properties:
                            matchExpressions:
                              items:
                                properties:
                                  key:
                                    type: string
                                  operator:
                                    type: string
                                  values:
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        matchLabelKeys:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                        maxSkew:
                          format: int32
                          type: integer
                        minDomains:
                          format: int32
                          type: integer
                        nodeAffinityPolicy:
                          type: string
                        nodeTaintsPolicy:
                          type: string
                        topologyKey:
                          type: string
                        whenUnsatisfiable:
                          type: string
                      required:
                      - maxSkew
                      - topologyKey
                      - whenUnsatisfiable
                      type: object
                    type: array
                  volumeMounts:
                    description: VolumeMounts are the main container's mounts. They
                      merge by mountPath.
                    items:
                      description: VolumeMount describes a mounting of a Volume within
                        a container.
                      properties:
                        bindMountOptions:
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: set
                        mountPath:
                          type: string
                        mountPropagation:
                          type: string
                        name:
                          type: string
                        readOnly:
                          type: boolean
                        recursiveReadOnly:
                          type: string
                        subPath:
                          type: string
                        subPathExpr:
                          type: string
                      required:
                      - mountPath
                      - name
                      type: object
                    type: array
                  volumes:
                    description: Volumes are the pod's volumes. They merge by name.
                    items:
                      description: Volume represents a named volume in a pod that
                        may be accessed by any container in the pod.
                      properties:
                        awsElasticBlockStore:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        azureDisk:
                          properties:
                            cachingMode:
                              type: string
                            diskName:
                              type: string
                            diskURI:
                              type: string
                            fsType:
                              type: string
                            kind:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - diskName
                          - diskURI
                          type: object
                        azureFile:
                          properties:
                            readOnly:
                              type: boolean
                            secretName:
                              type: string
                            shareName:
                              type: string
                          required:
                          - secretName
                          - shareName
                          type: object
                        cephfs:
                          properties:
                            monitors:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            secretFile:
                              type: string
                            secretRef:
                              properties:
                                name:
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            user:
                              type: string
                          required:
                          - monitors
                          type: object
                        cinder:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        configMap:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            defaultUser:
                              format: int64
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                  user:
                                    format: int64
                                    type: integer
                                required:
                                - key
                                - path
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            name:
                              type: string
                            optional:
                              type: boolean
                          type: object
                          x-kubernetes-map-type: atomic
                        csi:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            nodePublishSecretRef:
                              properties:
                                name:
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            readOnly:
                              type: boolean
                            volumeAttributes:
                              additionalProperties:
                                type: string
                              type: object
                          required:
                          - driver
                          type: object
                        downwardAPI:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            defaultUser:
                              format: int64
                              type: integer
                            items:
                              items:
                                properties:
                                  fieldRef:
                                    properties:
                                      apiVersion:
                                        type: string
                                      fieldPath:
                                        type: string
                                    required:
                                    - fieldPath
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                  resourceFieldRef:
                                    properties:
                                      containerName:
                                        type: string
                                      divisor:
                                        anyOf:
                                        - type: integer
                                        - type: string
                                        pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                        x-kubernetes-int-or-string: true
                                      resource:
                                        type: string
                                    required:
                                    - resource
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  user:
                                    format: int64
                                    type: integer
                                required:
                                - path
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        emptyDir:
                          properties:
                            medium:
                              type: string
                            mode:
                              format: int32
                              type: integer
                            sizeLimit:
                              anyOf:
                              - type: integer
                              - type: string
                              pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                              x-kubernetes-int-or-string: true
                          type: object
                        ephemeral:
                          properties:
                            volumeClaimTemplate:
                              properties:
                                metadata:
                                  properties:
                                    annotations:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    finalizers:
                                      items:
                                        type: string
                                      type: array
                                    labels:
                                      additionalProperties:
                                        type: string
                                      type: object
                                    name:
                                      type: string
                                    namespace:
                                      type: string
                                  type: object
                                spec:
                                  properties:
                                    accessModes:
                                      items:
                                        type: string
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    dataSource:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    dataSourceRef:
                                      properties:
                                        apiGroup:
                                          type: string
                                        kind:
                                          type: string
                                        name:
                                          type: string
                                        namespace:
                                          type: string
                                      required:
                                      - kind
                                      - name
                                      type: object
                                    resources:
                                      properties:
                                        limits:
                                          additionalProperties:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                            x-kubernetes-int-or-string: true
                                          type: object
                                        requests:
                                          additionalProperties:
                                            anyOf:
                                            - type: integer
                                            - type: string
                                            pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                            x-kubernetes-int-or-string: true
                                          type: object
                                      type: object
                                    selector:
                                      properties:
                                        matchExpressions:
                                          items:
                                            properties:
                                              key:
                                                type: string
                                              operator:
                                                type: string
                                              values:
                                                items:
                                                  type: string
                                                type: array
                                                x-kubernetes-list-type: atomic
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                          x-kubernetes-list-type: atomic
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          type: object
                                      type: object
                                      x-kubernetes-map-type: atomic
                                    storageClassName:
                                      type: string
                                    volumeAttributesClassName:
                                      type: string
                                    volumeMode:
                                      type: string
                                    volumeName:
                                      type: string
                                  type: object
                              required:
                              - spec
                              type: object
                          type: object
                        fc:
                          properties:
                            fsType:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            readOnly:
                              type: boolean
                            targetWWNs:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            wwids:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        flexVolume:
                          properties:
                            driver:
                              type: string
                            fsType:
                              type: string
                            options:
                              additionalProperties:
                                type: string
                              type: object
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                          required:
                          - driver
                          type: object
                        flocker:
                          properties:
                            datasetName:
                              type: string
                            datasetUUID:
                              type: string
                          type: object
                        gcePersistentDisk:
                          properties:
                            fsType:
                              type: string
                            partition:
                              format: int32
                              type: integer
                            pdName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - pdName
                          type: object
                        gitRepo:
                          properties:
                            directory:
                              type: string
                            repository:
                              type: string
                            revision:
                              type: string
                          required:
                          - repository
                          type: object
                        glusterfs:
                          properties:
                            endpoints:
                              type: string
                            path:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - endpoints
                          - path
                          type: object
                        hostPath:
                          properties:
                            path:
                              type: string
                            type:
                              type: string
                          required:
                          - path
                          type: object
                        image:
                          properties:
                            pullPolicy:
                              type: string
                            reference:
                              type: string
                          type: object
                        iscsi:
                          properties:
                            chapAuthDiscovery:
                              type: boolean
                            chapAuthSession:
                              type: boolean
                            fsType:
                              type: string
                            initiatorName:
                              type: string
                            iqn:
                              type: string
                            iscsiInterface:
                              type: string
                            lun:
                              format: int32
                              type: integer
                            portals:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            targetPortal:
                              type: string
                          required:
                          - iqn
                          - lun
                          - targetPortal
                          type: object
                        name:
                          type: string
                        nfs:
                          properties:
                            path:
                              type: string
                            readOnly:
                              type: boolean
                            server:
                              type: string
                          required:
                          - path
                          - server
                          type: object
                        persistentVolumeClaim:
                          properties:
                            claimName:
                              type: string
                            readOnly:
                              type: boolean
                          required:
                          - claimName
                          type: object
                        photonPersistentDisk:
                          properties:
                            fsType:
                              type: string
                            pdID:
                              type: string
                          required:
                          - pdID
                          type: object
                        portworxVolume:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            volumeID:
                              type: string
                          required:
                          - volumeID
                          type: object
                        projected:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            defaultUser:
                              format: int64
                              type: integer
                            sources:
                              items:
                                properties:
                                  clusterTrustBundle:
                                    properties:
                                      labelSelector:
                                        properties:
                                          matchExpressions:
                                            items:
                                              properties:
                                                key:
                                                  type: string
                                                operator:
                                                  type: string
                                                values:
                                                  items:
                                                    type: string
                                                  type: array
                                                  x-kubernetes-list-type: atomic
                                              required:
                                              - key
                                              - operator
                                              type: object
                                            type: array
                                            x-kubernetes-list-type: atomic
                                          matchLabels:
                                            additionalProperties:
                                              type: string
                                            type: object
                                        type: object
                                        x-kubernetes-map-type: atomic
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                      path:
                                        type: string
                                      signerName:
                                        type: string
                                      user:
                                        format: int64
                                        type: integer
                                    required:
                                    - path
                                    type: object
                                  configMap:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                            user:
                                              format: int64
                                              type: integer
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  downwardAPI:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            fieldRef:
                                              properties:
                                                apiVersion:
                                                  type: string
                                                fieldPath:
                                                  type: string
                                              required:
                                              - fieldPath
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                            resourceFieldRef:
                                              properties:
                                                containerName:
                                                  type: string
                                                divisor:
                                                  anyOf:
                                                  - type: integer
                                                  - type: string
                                                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                                                  x-kubernetes-int-or-string: true
                                                resource:
                                                  type: string
                                              required:
                                              - resource
                                              type: object
                                              x-kubernetes-map-type: atomic
                                            user:
                                              format: int64
                                              type: integer
                                          required:
                                          - path
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    type: object
                                  podCertificate:
                                    properties:
                                      certificateChainPath:
                                        type: string
                                      credentialBundlePath:
                                        type: string
                                      keyPath:
                                        type: string
                                      keyType:
                                        type: string
                                      maxExpirationSeconds:
                                        format: int32
                                        type: integer
                                      signerName:
                                        type: string
                                      user:
                                        format: int64
                                        type: integer
                                      userAnnotations:
                                        additionalProperties:
                                          type: string
                                        type: object
                                    required:
                                    - keyType
                                    - signerName
                                    type: object
                                  secret:
                                    properties:
                                      items:
                                        items:
                                          properties:
                                            key:
                                              type: string
                                            mode:
                                              format: int32
                                              type: integer
                                            path:
                                              type: string
                                            user:
                                              format: int64
                                              type: integer
                                          required:
                                          - key
                                          - path
                                          type: object
                                        type: array
                                        x-kubernetes-list-type: atomic
                                      name:
                                        type: string
                                      optional:
                                        type: boolean
                                    type: object
                                    x-kubernetes-map-type: atomic
                                  serviceAccountToken:
                                    properties:
                                      audience:
                                        type: string
                                      expirationSeconds:
                                        format: int64
                                        type: integer
                                      path:
                                        type: string
                                      user:
                                        format: int64
                                        type: integer
                                    required:
                                    - path
                                    type: object
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                          type: object
                        quobyte:
                          properties:
                            group:
                              type: string
                            readOnly:
                              type: boolean
                            registry:
                              type: string
                            tenant:
                              type: string
                            user:
                              type: string
                            volume:
                              type: string
                          required:
                          - registry
                          - volume
                          type: object
                        rbd:
                          properties:
                            fsType:
                              type: string
                            image:
                              type: string
                            keyring:
                              type: string
                            monitors:
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                            pool:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            user:
                              type: string
                          required:
                          - image
                          - monitors
                          type: object
                        scaleIO:
                          properties:
                            fsType:
                              type: string
                            gateway:
                              type: string
                            protectionDomain:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            sslEnabled:
                              type: boolean
                            storageMode:
                              type: string
                            storagePool:
                              type: string
                            system:
                              type: string
                            volumeName:
                              type: string
                          required:
                          - gateway
                          - secretRef
                          - system
                          type: object
                        secret:
                          properties:
                            defaultMode:
                              format: int32
                              type: integer
                            defaultUser:
                              format: int64
                              type: integer
                            items:
                              items:
                                properties:
                                  key:
                                    type: string
                                  mode:
                                    format: int32
                                    type: integer
                                  path:
                                    type: string
                                  user:
                                    format: int64
                                    type: integer
                                required:
                                - key
                                - path
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            optional:
                              type: boolean
                            secretName:
                              type: string
                          type: object
                        storageos:
                          properties:
                            fsType:
                              type: string
                            readOnly:
                              type: boolean
                            secretRef:
                              properties:
                                name:
                                  type: string
                              type: object
                              x-kubernetes-map-type: atomic
                            volumeName:
                              type: string
                            volumeNamespace:
                              type: string
                          type: object
                        vsphereVolume:
                          properties:
                            fsType:
                              type: string
                            storagePolicyID:
                              type: string
                            storagePolicyName:
                              type: string
                            volumePath:
                              type: string
                          required:
                          - volumePath
                          type: object
                      required:
                      - name
                      type: object
                    type: array
                  workingDir:
                    description: WorkingDir replaces the image's working directory.
                    type: string
                type: object
              deletionPolicy:
                description: 'DeletionPolicy says what becomes of the objects in the
                  members when the Release is deleted. Default: Delete.'
                enum:
                - Delete
                - Keep
                type: string
              dependsOn:
                description: DependsOn names Releases that must be ready in a member
                  before this one first goes there.
                items:
                  description: ReleaseReference names a Release.
                  properties:
                    name:
                      description: Name is its name.
                      maxLength: 63
                      minLength: 1
                      type: string
                    namespace:
                      description: 'Namespace is its namespace. Default: that of the
                        Release which names it.'
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              images:
                description: Images replace images in the manifests, before any patch.
                items:
                  description: Image replaces an image wherever the manifests name
                    it, as in a kustomization.
                  properties:
                    digest:
                      description: Digest replaces the digest, and drops a tag unless
                        one is given too.
                      maxLength: 256
                      pattern: ^[a-z0-9]+:[a-f0-9]{32,}$
                      type: string
                    name:
                      description: Name is the image as the manifests have it, without
                        tag or digest.
                      maxLength: 512
                      pattern: ^([^\s@/]+/)*[^\s@/:]+$
                      type: string
                    newName:
                      description: NewName replaces the name.
                      maxLength: 512
                      pattern: ^([^\s@/]+/)*[^\s@/:]+$
                      type: string
                    newTag:
                      description: NewTag replaces the tag, and drops a digest unless
                        one is given too.
                      pattern: ^\w[-.\w]{0,127}$
                      type: string
                  required:
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: set newName, newTag or digest
                    rule: has(self.newName) || has(self.newTag) || has(self.digest)
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              input:
                description: Input is text for the parties, who get it as the variable
                  INPUT_CONFIG.
                maxLength: 131000
                type: string
              manifests:
                description: Manifests are the application's own objects.
                properties:
                  from:
                    description: From lists the sources of the other objects.
                    items:
                      description: ManifestSource is one source of objects.
                      properties:
                        chart:
                          description: Chart is a Helm chart.
                          properties:
                            interval:
                              description: 'Interval is how often the hub looks for
                                a change, at least 1s. Default: 1m.'
                              pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                              type: string
                            name:
                              description: Name is the chart's name.
                              maxLength: 253
                              pattern: ^[A-Za-z0-9][-_.A-Za-z0-9]*$
                              type: string
                            packed:
                              description: Packed names Secrets of type slipway.dev/manifests
                                whose keys chart.tgz, joined, are the chart's archive.
                              items:
                                description: LocalReference names an object in a namespace
                                  that the context fixes.
                                properties:
                                  name:
                                    description: Name is the object's name.
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                required:
                                - name
                                type: object
                              maxItems: 32
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            plainHTTP:
                              description: PlainHTTP reaches a registry without TLS.
                                One on loopback needs no such leave.
                              type: boolean
                            releaseName:
                              description: 'ReleaseName is the chart''s .Release.Name.
                                Default: the Release''s name.'
                              maxLength: 53
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                            repository:
                              description: Repository is the URL of a chart repository,
                                or oci:// and the place in a registry that the chart
                                is under.
                              maxLength: 2048
                              pattern: ^(https?|oci)://[^@/]+(/.*)?$
                              type: string
                            secret:
                              description: |-
                                Secret holds credentials or a CA: username and password, bearerToken, .dockerconfigjson, ca.crt, tls.crt and tls.key
                                or, for SSH, identity and known_hosts.
                              properties:
                                name:
                                  description: Name is the object's name.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                            values:
                              description: Values are merged over those. All who may
                                read the Release see them.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            valuesFrom:
                              description: ValuesFrom are merged over the chart's
                                own values, in order.
                              items:
                                description: ValuesSource is a Secret or a ConfigMap
                                  in the Release's namespace, with values under the
                                  key values.yaml.
                                properties:
                                  configMap:
                                    description: ConfigMap suits values that are not
                                      secret.
                                    properties:
                                      name:
                                        description: Name is the object's name.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  secret:
                                    description: Secret holds values that are hidden
                                      in statuses and diffs.
                                    properties:
                                      name:
                                        description: Name is the object's name.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                    required:
                                    - name
                                    type: object
                                type: object
                                x-kubernetes-validations:
                                - message: set either secret or configMap
                                  rule: has(self.secret) != has(self.configMap)
                              maxItems: 32
                              type: array
                              x-kubernetes-list-type: atomic
                            version:
                              description: |-
                                Version is a version, or a range such as 1.4.x, of which the highest is taken. Default: the highest that is no
                                pre-release.
                              maxLength: 256
                              type: string
                          type: object
                          x-kubernetes-validations:
                          - message: set either repository or packed
                            rule: has(self.repository) != has(self.packed)
                          - message: repository and name go together
                            rule: has(self.name) == has(self.repository)
                          - message: a packed chart has no version or interval
                            rule: '!has(self.packed) || !(has(self.version) || has(self.interval))'
                        configMap:
                          description: ConfigMap is like Secret, and suits manifests
                            that hold nothing secret.
                          properties:
                            name:
                              description: Name is the object's name.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                        git:
                          description: 'Git is a folder of a Git repository: plain
                            files, a kustomization or a chart.'
                          properties:
                            interval:
                              description: 'Interval is how often the hub looks for
                                a change, at least 1s. Default: 1m.'
                              pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                              type: string
                            path:
                              description: 'Path is the folder, or one file. Default:
                                the top.'
                              maxLength: 1024
                              type: string
                            plainHTTP:
                              description: PlainHTTP reaches a registry without TLS.
                                One on loopback needs no such leave.
                              type: boolean
                            ref:
                              description: 'Ref is a branch, a tag, a commit''s full
                                hash, or a range of versions among the tags. Default:
                                the default branch.'
                              maxLength: 256
                              type: string
                            releaseName:
                              description: 'ReleaseName is the chart''s .Release.Name.
                                Default: the Release''s name.'
                              maxLength: 53
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                            secret:
                              description: |-
                                Secret holds credentials or a CA: username and password, bearerToken, .dockerconfigjson, ca.crt, tls.crt and tls.key
                                or, for SSH, identity and known_hosts.
                              properties:
                                name:
                                  description: Name is the object's name.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                            url:
                              description: URL is https://, http://, ssh:// or user@host:path.
                                It holds no password.
                              maxLength: 2048
                              pattern: ^(https?://[^@/]+/.*|ssh://([^@:/]+@)?[^@/]+/.+|[^@:/]+@[^@:/]+:.+)$
                              type: string
                            values:
                              description: Values are merged over those. All who may
                                read the Release see them.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            valuesFrom:
                              description: ValuesFrom are merged over the chart's
                                own values, in order.
                              items:
                                description: ValuesSource is a Secret or a ConfigMap
                                  in the Release's namespace, with values under the
                                  key values.yaml.
                                properties:
                                  configMap:
                                    description: ConfigMap suits values that are not
                                      secret.
                                    properties:
                                      name:
                                        description: Name is the object's name.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  secret:
                                    description: Secret holds values that are hidden
                                      in statuses and diffs.
                                    properties:
                                      name:
                                        description: Name is the object's name.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                    required:
                                    - name
                                    type: object
                                type: object
                                x-kubernetes-validations:
                                - message: set either secret or configMap
                                  rule: has(self.secret) != has(self.configMap)
                              maxItems: 32
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - url
                          type: object
                        objects:
                          description: Objects are ordinary objects in the Release's
                            namespace on the hub. The Domain must have plainObjects.
                          properties:
                            kinds:
                              description: Kinds adds to the built-in kinds that are
                                taken, each as <Kind>.<group>. The hub's account needs
                                a Role for them.
                              items:
                                maxLength: 253
                                pattern: ^[A-Z][A-Za-z0-9]*(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?){2,}$
                                type: string
                              maxItems: 16
                              type: array
                              x-kubernetes-list-type: set
                            quietPeriod:
                              description: 'QuietPeriod is how long the objects must
                                stay as they are before they make a revision. Default:
                                2s.'
                              pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                              type: string
                            selector:
                              description: Selector picks the objects by their labels.
                                `{}` picks all but those that belong to the hub itself.
                              properties:
                                matchExpressions:
                                  description: matchExpressions is a list of label
                                    selector requirements. The requirements are ANDed.
                                  items:
                                    description: |-
                                      A label selector requirement is a selector that contains values, a key, and an operator that
                                      relates the key and values.
                                    properties:
                                      key:
                                        description: key is the label key that the
                                          selector applies to.
                                        type: string
                                      operator:
                                        description: |-
                                          operator represents a key's relationship to a set of values.
                                          Valid operators are In, NotIn, Exists and DoesNotExist.
                                        type: string
                                      values:
                                        description: |-
                                          values is an array of string values. If the operator is In or NotIn,
                                          the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                          the values array must be empty. This array is replaced during a strategic
                                          merge patch.
                                        items:
                                          type: string
                                        type: array
                                        x-kubernetes-list-type: atomic
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                  x-kubernetes-list-type: atomic
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  description: |-
                                    matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                    map is equivalent to an element of matchExpressions, whose key field is "key", the
                                    operator is "In", and the values array contains only "value". The requirements are ANDed.
                                  type: object
                              type: object
                              x-kubernetes-map-type: atomic
                          required:
                          - selector
                          type: object
                        oci:
                          description: 'OCI is a folder of an artifact in a registry:
                            plain files, a kustomization or a chart.'
                          properties:
                            interval:
                              description: 'Interval is how often the hub looks for
                                a change, at least 1s. Default: 1m.'
                              pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                              type: string
                            path:
                              description: 'Path is the folder, or one file. Default:
                                the top.'
                              maxLength: 1024
                              type: string
                            plainHTTP:
                              description: PlainHTTP reaches a registry without TLS.
                                One on loopback needs no such leave.
                              type: boolean
                            ref:
                              description: 'Ref is a tag, a digest, or a range of
                                versions among the tags. Default: latest.'
                              maxLength: 256
                              type: string
                            releaseName:
                              description: 'ReleaseName is the chart''s .Release.Name.
                                Default: the Release''s name.'
                              maxLength: 53
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                            secret:
                              description: |-
                                Secret holds credentials or a CA: username and password, bearerToken, .dockerconfigjson, ca.crt, tls.crt and tls.key
                                or, for SSH, identity and known_hosts.
                              properties:
                                name:
                                  description: Name is the object's name.
                                  maxLength: 253
                                  minLength: 1
                                  type: string
                              required:
                              - name
                              type: object
                            url:
                              description: URL is oci:// and the repository, without
                                a tag.
                              maxLength: 2048
                              pattern: ^oci://[^@/]+/[^@:]+$
                              type: string
                            values:
                              description: Values are merged over those. All who may
                                read the Release see them.
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                            valuesFrom:
                              description: ValuesFrom are merged over the chart's
                                own values, in order.
                              items:
                                description: ValuesSource is a Secret or a ConfigMap
                                  in the Release's namespace, with values under the
                                  key values.yaml.
                                properties:
                                  configMap:
                                    description: ConfigMap suits values that are not
                                      secret.
                                    properties:
                                      name:
                                        description: Name is the object's name.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                    required:
                                    - name
                                    type: object
                                  secret:
                                    description: Secret holds values that are hidden
                                      in statuses and diffs.
                                    properties:
                                      name:
                                        description: Name is the object's name.
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                    required:
                                    - name
                                    type: object
                                type: object
                                x-kubernetes-validations:
                                - message: set either secret or configMap
                                  rule: has(self.secret) != has(self.configMap)
                              maxItems: 32
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - url
                          type: object
                        release:
                          description: Release is what another Release in this namespace
                            has completed.
                          properties:
                            name:
                              description: Name is that Release's name.
                              maxLength: 63
                              minLength: 1
                              type: string
                            revision:
                              description: 'Revision pins one of its completed revisions.
                                Default: the one that completed last, followed from
                                then on.'
                              maxLength: 64
                              type: string
                          required:
                          - name
                          type: object
                        secret:
                          description: |-
                            Secret is in the Release's namespace, and must be of type slipway.dev/manifests. Each of its keys holds YAML or JSON,
                            gzipped if the key ends in `.gz`.
                          properties:
                            name:
                              description: Name is the object's name.
                              maxLength: 253
                              minLength: 1
                              type: string
                          required:
                          - name
                          type: object
                      type: object
                      x-kubernetes-validations:
                      - message: set one of secret, configMap, chart, git, oci, release
                          and objects
                        rule: '[has(self.secret), has(self.configMap), has(self.chart),
                          has(self.git), has(self.oci), has(self.release), has(self.objects)].filter(x,
                          x).size() == 1'
                    maxItems: 256
                    type: array
                    x-kubernetes-list-type: atomic
                    x-kubernetes-validations:
                    - message: only one entry may have objects
                      rule: self.filter(f, has(f.objects)).size() <= 1
                  inline:
                    description: Inline holds objects in the Release itself. Put Secrets
                      in `from` instead.
                    items:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                    x-kubernetes-list-type: atomic
                  substitute:
                    description: Substitute replaces ${member.name} and ${member.labels.KEY}
                      in the objects' values, for each member.
                    type: boolean
                type: object
              namePrefix:
                description: |-
                  NamePrefix, such as `blue-`, starts the name of each object of a generated component, so that two Releases can
                  have the same components in one namespace. It does not apply to manifests or parties.
                maxLength: 63
                pattern: ^[a-z][-a-z0-9]*$
                type: string
              namespace:
                description: 'Namespace is given to objects that name none. Default:
                  the Release''s own.'
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              overrides:
                description: Overrides change the objects for some members. All that
                  match apply, in order.
                items:
                  description: Override changes the objects that go to some members.
                  properties:
                    patches:
                      description: Patches are written as in a kustomization.
                      items:
                        description: Patch is a strategic merge patch, or a JSON patch
                          with a target.
                        properties:
                          patch:
                            description: Patch is the text of the patch, in YAML or
                              JSON.
                            minLength: 1
                            type: string
                          target:
                            description: Target picks the objects to patch. A strategic
                              merge patch may name its object itself.
                            properties:
                              annotationSelector:
                                type: string
                              group:
                                type: string
                              kind:
                                type: string
                              labelSelector:
                                type: string
                              name:
                                description: Name is a regular expression that must
                                  match the whole name.
                                type: string
                              namespace:
                                type: string
                              version:
                                type: string
                            type: object
                        required:
                        - patch
                        type: object
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    selector:
                      description: 'Selector picks the members by their labels. Default:
                        all.'
                      properties:
                        matchExpressions:
                          description: matchExpressions is a list of label selector
                            requirements. The requirements are ANDed.
                          items:
                            description: |-
                              A label selector requirement is a selector that contains values, a key, and an operator that
                              relates the key and values.
                            properties:
                              key:
                                description: key is the label key that the selector
                                  applies to.
                                type: string
                              operator:
                                description: |-
                                  operator represents a key's relationship to a set of values.
                                  Valid operators are In, NotIn, Exists and DoesNotExist.
                                type: string
                              values:
                                description: |-
                                  values is an array of string values. If the operator is In or NotIn,
                                  the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                  the values array must be empty. This array is replaced during a strategic
                                  merge patch.
                                items:
                                  type: string
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - key
                            - operator
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        matchLabels:
                          additionalProperties:
                            type: string
                          description: |-
                            matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                            map is equivalent to an element of matchExpressions, whose key field is "key", the
                            operator is "In", and the values array contains only "value". The requirements are ANDed.
                          type: object
                      type: object
                      x-kubernetes-map-type: atomic
                    values:
                      description: Values are seen by all who may read the Release.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    valuesFrom:
                      description: ValuesFrom, and then Values, are merged over the
                        values of the Release's charts.
                      items:
                        description: ValuesSource is a Secret or a ConfigMap in the
                          Release's namespace, with values under the key values.yaml.
                        properties:
                          configMap:
                            description: ConfigMap suits values that are not secret.
                            properties:
                              name:
                                description: Name is the object's name.
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - name
                            type: object
                          secret:
                            description: Secret holds values that are hidden in statuses
                              and diffs.
                            properties:
                              name:
                                description: Name is the object's name.
                                maxLength: 253
                                minLength: 1
                                type: string
                            required:
                            - name
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - message: set either secret or configMap
                          rule: has(self.secret) != has(self.configMap)
                      maxItems: 8
                      type: array
                      x-kubernetes-list-type: atomic
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              paused:
                description: Paused holds a rollout where it is. Scaling, failover
                  and rollbacks go on.
                type: boolean
              placement:
                description: Placement chooses the members and divides replicas among
                  them.
                properties:
                  failover:
                    description: Failover says when to do without a member that has
                      gone silent.
                    properties:
                      after:
                        description: 'After is how long a member stays silent, or
                          replicas stay unschedulable, before they move. Default:
                          60s.'
                        pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                        type: string
                      policy:
                        description: Policy is Auto (the default) or Never. A single
                          writer moves only if its own component says Auto.
                        enum:
                        - Auto
                        - Never
                        type: string
                      returnAfter:
                        description: 'ReturnAfter is how long a member must be healthy
                          again before it is used. Default: 5m.'
                        pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                        type: string
                    type: object
                  maxMembers:
                    description: MaxMembers caps the number of members. Those in use
                      stay; one that fails is replaced. 0 means no cap.
                    format: int32
                    maximum: 100000
                    minimum: 0
                    type: integer
                  minPerMember:
                    description: MinPerMember is the least that a member with a weight
                      gets under Split, as far as the count allows.
                    format: int32
                    maximum: 100000
                    minimum: 0
                    type: integer
                  mode:
                    description: 'Mode is Copy (the default: each member runs the
                      count) or Split (the count is the fleet''s total).'
                    enum:
                    - Copy
                    - Split
                    type: string
                  selector:
                    description: 'Selector picks members by their labels. Default:
                      all that the Domain may use.'
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                  settle:
                    description: |-
                      Settle is how long autoscalers keep the raised minimums that a drain, a move or a failover has given them, counted
                      from when the replicas are ready. It should cover the time that load takes to follow. Default: 5m.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                    type: string
                  spreadBy:
                    description: |-
                      SpreadBy names a member label, such as a region. Split divides evenly over its values before it
                      divides by weight, and maxMembers picks from as many values as it can.
                    maxLength: 317
                    type: string
                  weightBy:
                    description: 'WeightBy, set to Capacity, multiplies each weight
                      by the member''s `status.weight`. Default: Fixed.'
                    enum:
                    - Fixed
                    - Capacity
                    type: string
                  weights:
                    description: Weights set the members' proportions under Split.
                      The first match counts; the default weight is 1.
                    items:
                      description: Weight gives some members a proportion.
                      properties:
                        selector:
                          description: Selector picks the members by their labels.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        weight:
                          description: Weight is their proportion. 0 gives them no
                            replicas.
                          format: int32
                          maximum: 10000
                          minimum: 0
                          type: integer
                      required:
                      - selector
                      - weight
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              restartedAt:
                description: RestartedAt replaces every pod, through the usual steps
                  and gates, each time it changes. Jobs do not run again.
                format: date-time
                type: string
              rollout:
                description: Rollout says how a new revision spreads.
                properties:
                  canary:
                    description: 'Canary is Replace (the default: old pods go as new
                      ones come) or Extra (old pods stay until the last gate).'
                    enum:
                    - Replace
                    - Extra
                    type: string
                  deadline:
                    description: 'Deadline is how long a component may go without
                      progress. Time at a gate does not count. Default: 10m.'
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                    type: string
                  onFailure:
                    description: OnFailure is Rollback (the default) or Pause, which
                      holds the component until it is fixed.
                    enum:
                    - Rollback
                    - Pause
                    type: string
                  order:
                    description: 'Order says how the components'' `after` applies:
                      Forward (the default), Reverse for a downgrade, or None.'
                    enum:
                    - Forward
                    - Reverse
                    - None
                    type: string
                  steps:
                    description: Steps are cumulative. A last step of 100% is implied.
                    items:
                      description: Step is a stop on a component's way to the new
                        revision.
                      properties:
                        approval:
                          description: Approval, written as `{}`, waits for an Approval
                            once the soak is over and the checks have passed.
                          type: object
                        checks:
                          description: Checks measure the new pods, during the soak.
                            One that fails follows onFailure.
                          items:
                            description: |-
                              Check is a gate that measures the new pods. A measurement that gives no answer neither passes nor fails, and the
                              deadline runs until there is one.
                            properties:
                              count:
                                description: 'Count is how many measurements must
                                  pass. Default: 1.'
                                format: int32
                                maximum: 10000
                                minimum: 1
                                type: integer
                              failureLimit:
                                description: 'FailureLimit is how many may fail before
                                  the check does. Default: 0.'
                                format: int32
                                maximum: 10000
                                minimum: 0
                                type: integer
                              interval:
                                description: 'Interval is the time before each measurement.
                                  Default: 30s, and none for a Job.'
                                pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                                type: string
                              job:
                                description: Job runs a Job in each member that has
                                  new pods.
                                properties:
                                  from:
                                    description: From names a CronJob in the manifests,
                                      usually a suspended one, whose template the
                                      Job is made from.
                                    maxLength: 52
                                    minLength: 1
                                    type: string
                                required:
                                - from
                                type: object
                              name:
                                description: Name identifies the check in status.
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                              prometheus:
                                description: Prometheus compares a query's results
                                  with a threshold.
                                properties:
                                  max:
                                    description: Max is the highest value that passes.
                                    type: number
                                  min:
                                    description: Min is the lowest value that passes.
                                    type: number
                                  provider:
                                    description: 'Provider names one of the Domain''s
                                      providers. Default: its first.'
                                    maxLength: 63
                                    type: string
                                  query:
                                    description: |-
                                      Query is PromQL. It is run for each member and component with new pods, with ${member}, ${component},
                                      ${namespace} and ${revision} replaced. The last is the new pods' label slipway.dev/revision.
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                required:
                                - query
                                type: object
                                x-kubernetes-validations:
                                - message: set min, max or both
                                  rule: has(self.min) || has(self.max)
                              restarts:
                                description: Restarts counts the container restarts
                                  of the new pods.
                                properties:
                                  max:
                                    description: 'Max is the most restarts, over all
                                      new pods, that pass. Default: 0.'
                                    format: int32
                                    minimum: 0
                                    type: integer
                                type: object
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: set one of prometheus, restarts and job
                              rule: '(has(self.prometheus) ? 1 : 0) + (has(self.restarts)
                                ? 1 : 0) + (has(self.job) ? 1 : 0) == 1'
                          maxItems: 8
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        matches:
                          description: Matches pick requests that go to the new pods
                            during this step, whatever the percentage. Any one will
                            do.
                          items:
                            description: |-
                              Match picks requests that go to the canary whatever its percentage. All of its parts must hold, on top of what the
                              route's own rule asks. A GRPCRoute takes only those that have nothing but headers.
                            minProperties: 1
                            properties:
                              headers:
                                description: Headers must all be present with these
                                  values.
                                items:
                                  description: ValueMatch is a header or a query parameter,
                                    as in Gateway API.
                                  properties:
                                    name:
                                      description: Name is the header's or the parameter's.
                                      maxLength: 256
                                      pattern: ^[-A-Za-z0-9!#$%&'*+.^_|~]+$
                                      type: string
                                    type:
                                      description: Type is Exact (the default) or
                                        RegularExpression.
                                      enum:
                                      - Exact
                                      - RegularExpression
                                      type: string
                                    value:
                                      description: Value is what it must be.
                                      maxLength: 1024
                                      minLength: 1
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                maxItems: 8
                                minItems: 1
                                type: array
                                x-kubernetes-list-type: atomic
                              path:
                                description: Path narrows the rule's own path.
                                properties:
                                  type:
                                    description: Type is PathPrefix (the default)
                                      or Exact.
                                    enum:
                                    - PathPrefix
                                    - Exact
                                    type: string
                                  value:
                                    description: Value starts with a slash.
                                    maxLength: 1024
                                    pattern: ^/
                                    type: string
                                required:
                                - value
                                type: object
                              queryParams:
                                description: QueryParams must all be present with
                                  these values.
                                items:
                                  description: ValueMatch is a header or a query parameter,
                                    as in Gateway API.
                                  properties:
                                    name:
                                      description: Name is the header's or the parameter's.
                                      maxLength: 256
                                      pattern: ^[-A-Za-z0-9!#$%&'*+.^_|~]+$
                                      type: string
                                    type:
                                      description: Type is Exact (the default) or
                                        RegularExpression.
                                      enum:
                                      - Exact
                                      - RegularExpression
                                      type: string
                                    value:
                                      description: Value is what it must be.
                                      maxLength: 1024
                                      minLength: 1
                                      type: string
                                  required:
                                  - name
                                  - value
                                  type: object
                                maxItems: 8
                                minItems: 1
                                type: array
                                x-kubernetes-list-type: atomic
                            type: object
                          maxItems: 8
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        name:
                          description: 'Name identifies the step in status and in
                            Approvals. Default: step-<position>.'
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        replicas:
                          anyOf:
                          - type: integer
                          - type: string
                          description: |-
                            Replicas is how many of the wave's replicas are new at this step: a count, or a percentage rounded up.
                            Default: the percentage of traffic, and at least 1.
                          maximum: 1000000
                          minimum: 1
                          pattern: ^(100|[1-9][0-9]?)%$
                          x-kubernetes-int-or-string: true
                        soak:
                          description: Soak is how long the new pods must stay ready.
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                          type: string
                        tolerate:
                          description: Tolerate is how many of the step's new pods
                            may be unready when it counts as reached. One must be
                            ready.
                          format: int32
                          minimum: 0
                          type: integer
                        traffic:
                          description: |-
                            Traffic is the percentage of requests that the new pods get, in each member that has some, through the routes in
                            the manifests. It stays as it is in later steps that do not set it.
                          maxLength: 4
                          pattern: ^(100|[1-9]?[0-9])%$
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: a step needs replicas, traffic or matches
                        rule: has(self.replicas) || has(self.traffic) || has(self.matches)
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  trafficDelay:
                    description: 'TrafficDelay is how long a gateway is given to catch
                      up with each change of routing. Default: 5s.'
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                    type: string
                  waves:
                    description: Waves group the members. A member is in the first
                      wave that matches it; those that match none go last.
                    items:
                      description: Wave is a group of members that takes a revision
                        together.
                      properties:
                        approval:
                          description: Approval, written as `{}`, waits for an Approval
                            once the soak is over and the checks have passed.
                          type: object
                        checks:
                          description: Checks measure the new pods, during the soak.
                            One that fails follows onFailure.
                          items:
                            description: |-
                              Check is a gate that measures the new pods. A measurement that gives no answer neither passes nor fails, and the
                              deadline runs until there is one.
                            properties:
                              count:
                                description: 'Count is how many measurements must
                                  pass. Default: 1.'
                                format: int32
                                maximum: 10000
                                minimum: 1
                                type: integer
                              failureLimit:
                                description: 'FailureLimit is how many may fail before
                                  the check does. Default: 0.'
                                format: int32
                                maximum: 10000
                                minimum: 0
                                type: integer
                              interval:
                                description: 'Interval is the time before each measurement.
                                  Default: 30s, and none for a Job.'
                                pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                                type: string
                              job:
                                description: Job runs a Job in each member that has
                                  new pods.
                                properties:
                                  from:
                                    description: From names a CronJob in the manifests,
                                      usually a suspended one, whose template the
                                      Job is made from.
                                    maxLength: 52
                                    minLength: 1
                                    type: string
                                required:
                                - from
                                type: object
                              name:
                                description: Name identifies the check in status.
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                              prometheus:
                                description: Prometheus compares a query's results
                                  with a threshold.
                                properties:
                                  max:
                                    description: Max is the highest value that passes.
                                    type: number
                                  min:
                                    description: Min is the lowest value that passes.
                                    type: number
                                  provider:
                                    description: 'Provider names one of the Domain''s
                                      providers. Default: its first.'
                                    maxLength: 63
                                    type: string
                                  query:
                                    description: |-
                                      Query is PromQL. It is run for each member and component with new pods, with ${member}, ${component},
                                      ${namespace} and ${revision} replaced. The last is the new pods' label slipway.dev/revision.
                                    maxLength: 4096
                                    minLength: 1
                                    type: string
                                required:
                                - query
                                type: object
                                x-kubernetes-validations:
                                - message: set min, max or both
                                  rule: has(self.min) || has(self.max)
                              restarts:
                                description: Restarts counts the container restarts
                                  of the new pods.
                                properties:
                                  max:
                                    description: 'Max is the most restarts, over all
                                      new pods, that pass. Default: 0.'
                                    format: int32
                                    minimum: 0
                                    type: integer
                                type: object
                            required:
                            - name
                            type: object
                            x-kubernetes-validations:
                            - message: set one of prometheus, restarts and job
                              rule: '(has(self.prometheus) ? 1 : 0) + (has(self.restarts)
                                ? 1 : 0) + (has(self.job) ? 1 : 0) == 1'
                          maxItems: 8
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        name:
                          description: 'Name identifies the wave in status and in
                            Approvals. Default: wave-<position>.'
                          maxLength: 63
                          pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                          type: string
                        selector:
                          description: 'Selector picks the members by their labels.
                            Default: all that no earlier wave has.'
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector
                                requirements. The requirements are ANDed.
                              items:
                                description: |-
                                  A label selector requirement is a selector that contains values, a key, and an operator that
                                  relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector
                                      applies to.
                                    type: string
                                  operator:
                                    description: |-
                                      operator represents a key's relationship to a set of values.
                                      Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: |-
                                      values is an array of string values. If the operator is In or NotIn,
                                      the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                      the values array must be empty. This array is replaced during a strategic
                                      merge patch.
                                    items:
                                      type: string
                                    type: array
                                    x-kubernetes-list-type: atomic
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                              x-kubernetes-list-type: atomic
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: |-
                                matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                                map is equivalent to an element of matchExpressions, whose key field is "key", the
                                operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                          x-kubernetes-map-type: atomic
                        soak:
                          description: Soak is how long the new pods must stay ready.
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                          type: string
                        steps:
                          description: Steps replace every component's steps in this
                            wave. An empty list means none.
                          items:
                            description: Step is a stop on a component's way to the
                              new revision.
                            properties:
                              approval:
                                description: Approval, written as `{}`, waits for
                                  an Approval once the soak is over and the checks
                                  have passed.
                                type: object
                              checks:
                                description: Checks measure the new pods, during the
                                  soak. One that fails follows onFailure.
                                items:
                                  description: |-
                                    Check is a gate that measures the new pods. A measurement that gives no answer neither passes nor fails, and the
                                    deadline runs until there is one.
                                  properties:
                                    count:
                                      description: 'Count is how many measurements
                                        must pass. Default: 1.'
                                      format: int32
                                      maximum: 10000
                                      minimum: 1
                                      type: integer
                                    failureLimit:
                                      description: 'FailureLimit is how many may fail
                                        before the check does. Default: 0.'
                                      format: int32
                                      maximum: 10000
                                      minimum: 0
                                      type: integer
                                    interval:
                                      description: 'Interval is the time before each
                                        measurement. Default: 30s, and none for a
                                        Job.'
                                      pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                                      type: string
                                    job:
                                      description: Job runs a Job in each member that
                                        has new pods.
                                      properties:
                                        from:
                                          description: From names a CronJob in the
                                            manifests, usually a suspended one, whose
                                            template the Job is made from.
                                          maxLength: 52
                                          minLength: 1
                                          type: string
                                      required:
                                      - from
                                      type: object
                                    name:
                                      description: Name identifies the check in status.
                                      maxLength: 63
                                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                      type: string
                                    prometheus:
                                      description: Prometheus compares a query's results
                                        with a threshold.
                                      properties:
                                        max:
                                          description: Max is the highest value that
                                            passes.
                                          type: number
                                        min:
                                          description: Min is the lowest value that
                                            passes.
                                          type: number
                                        provider:
                                          description: 'Provider names one of the
                                            Domain''s providers. Default: its first.'
                                          maxLength: 63
                                          type: string
                                        query:
                                          description: |-
                                            Query is PromQL. It is run for each member and component with new pods, with ${member}, ${component},
                                            ${namespace} and ${revision} replaced. The last is the new pods' label slipway.dev/revision.
                                          maxLength: 4096
                                          minLength: 1
                                          type: string
                                      required:
                                      - query
                                      type: object
                                      x-kubernetes-validations:
                                      - message: set min, max or both
                                        rule: has(self.min) || has(self.max)
                                    restarts:
                                      description: Restarts counts the container restarts
                                        of the new pods.
                                      properties:
                                        max:
                                          description: 'Max is the most restarts,
                                            over all new pods, that pass. Default:
                                            0.'
                                          format: int32
                                          minimum: 0
                                          type: integer
                                      type: object
                                  required:
                                  - name
                                  type: object
                                  x-kubernetes-validations:
                                  - message: set one of prometheus, restarts and job
                                    rule: '(has(self.prometheus) ? 1 : 0) + (has(self.restarts)
                                      ? 1 : 0) + (has(self.job) ? 1 : 0) == 1'
                                maxItems: 8
                                type: array
                                x-kubernetes-list-map-keys:
                                - name
                                x-kubernetes-list-type: map
                              matches:
                                description: Matches pick requests that go to the
                                  new pods during this step, whatever the percentage.
                                  Any one will do.
                                items:
                                  description: |-
                                    Match picks requests that go to the canary whatever its percentage. All of its parts must hold, on top of what the
                                    route's own rule asks. A GRPCRoute takes only those that have nothing but headers.
                                  minProperties: 1
                                  properties:
                                    headers:
                                      description: Headers must all be present with
                                        these values.
                                      items:
                                        description: ValueMatch is a header or a query
                                          parameter, as in Gateway API.
                                        properties:
                                          name:
                                            description: Name is the header's or the
                                              parameter's.
                                            maxLength: 256
                                            pattern: ^[-A-Za-z0-9!#$%&'*+.^_|~]+$
                                            type: string
                                          type:
                                            description: Type is Exact (the default)
                                              or RegularExpression.
                                            enum:
                                            - Exact
                                            - RegularExpression
                                            type: string
                                          value:
                                            description: Value is what it must be.
                                            maxLength: 1024
                                            minLength: 1
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      maxItems: 8
                                      minItems: 1
                                      type: array
                                      x-kubernetes-list-type: atomic
                                    path:
                                      description: Path narrows the rule's own path.
                                      properties:
                                        type:
                                          description: Type is PathPrefix (the default)
                                            or Exact.
                                          enum:
                                          - PathPrefix
                                          - Exact
                                          type: string
                                        value:
                                          description: Value starts with a slash.
                                          maxLength: 1024
                                          pattern: ^/
                                          type: string
                                      required:
                                      - value
                                      type: object
                                    queryParams:
                                      description: QueryParams must all be present
                                        with these values.
                                      items:
                                        description: ValueMatch is a header or a query
                                          parameter, as in Gateway API.
                                        properties:
                                          name:
                                            description: Name is the header's or the
                                              parameter's.
                                            maxLength: 256
                                            pattern: ^[-A-Za-z0-9!#$%&'*+.^_|~]+$
                                            type: string
                                          type:
                                            description: Type is Exact (the default)
                                              or RegularExpression.
                                            enum:
                                            - Exact
                                            - RegularExpression
                                            type: string
                                          value:
                                            description: Value is what it must be.
                                            maxLength: 1024
                                            minLength: 1
                                            type: string
                                        required:
                                        - name
                                        - value
                                        type: object
                                      maxItems: 8
                                      minItems: 1
                                      type: array
                                      x-kubernetes-list-type: atomic
                                  type: object
                                maxItems: 8
                                minItems: 1
                                type: array
                                x-kubernetes-list-type: atomic
                              name:
                                description: 'Name identifies the step in status and
                                  in Approvals. Default: step-<position>.'
                                maxLength: 63
                                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                                type: string
                              replicas:
                                anyOf:
                                - type: integer
                                - type: string
                                description: |-
                                  Replicas is how many of the wave's replicas are new at this step: a count, or a percentage rounded up.
                                  Default: the percentage of traffic, and at least 1.
                                maximum: 1000000
                                minimum: 1
                                pattern: ^(100|[1-9][0-9]?)%$
                                x-kubernetes-int-or-string: true
                              soak:
                                description: Soak is how long the new pods must stay
                                  ready.
                                pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                                type: string
                              tolerate:
                                description: Tolerate is how many of the step's new
                                  pods may be unready when it counts as reached. One
                                  must be ready.
                                format: int32
                                minimum: 0
                                type: integer
                              traffic:
                                description: |-
                                  Traffic is the percentage of requests that the new pods get, in each member that has some, through the routes in
                                  the manifests. It stays as it is in later steps that do not set it.
                                maxLength: 4
                                pattern: ^(100|[1-9]?[0-9])%$
                                type: string
                            type: object
                            x-kubernetes-validations:
                            - message: a step needs replicas, traffic or matches
                              rule: has(self.replicas) || has(self.traffic) || has(self.matches)
                          maxItems: 32
                          type: array
                          x-kubernetes-list-type: atomic
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
            type: object
          status:
            default: {}
            description: ReleaseStatus is what the hub knows of a Release.
            properties:
              attempt:
                description: Attempt is the latest attempt, running or ended.
                properties:
                  approvals:
                    description: Approvals lists the gates that were approved, with
                      who approved them.
                    items:
                      description: GivenApproval records a gate that an Approval opened.
                      properties:
                        approver:
                          type: string
                        gate:
                          type: string
                      required:
                      - approver
                      - gate
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  cause:
                    description: Cause is what started it.
                    enum:
                    - Install
                    - Update
                    - Retry
                    - Rollback
                    type: string
                  checks:
                    description: Checks holds what each check has measured.
                    items:
                      description: CheckResult is what one check has measured at one
                        gate.
                      properties:
                        answeredAt:
                          description: AnsweredAt is when a measurement last gave
                            an answer, or the check began.
                          format: date-time
                          type: string
                        failed:
                          format: int32
                          type: integer
                        gate:
                          description: Gate is named as for an Approval.
                          type: string
                        inconclusive:
                          format: int32
                          type: integer
                        name:
                          description: Name is the check's.
                          type: string
                        passed:
                          description: Passed, Failed and Inconclusive count the measurements.
                          format: int32
                          type: integer
                        phase:
                          description: Phase is where it stands.
                          enum:
                          - Running
                          - Passed
                          - Failed
                          type: string
                        since:
                          description: Since is when the last one was taken, or the
                            check began.
                          format: date-time
                          type: string
                        values:
                          description: Values holds the last five measurements, oldest
                            first.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - answeredAt
                      - gate
                      - name
                      - phase
                      - since
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  endedAt:
                    description: EndedAt is when it ended.
                    format: date-time
                    type: string
                  generation:
                    description: Generation is the Release's generation when the attempt
                      started.
                    format: int64
                    type: integer
                  message:
                    description: Message explains the failure, down to the pod's own
                      reason.
                    type: string
                  number:
                    description: Number counts the Release's attempts from 1.
                    format: int64
                    type: integer
                  phase:
                    description: Phase is where it stands.
                    enum:
                    - Progressing
                    - Complete
                    - Failed
                    - RollingBack
                    - RolledBack
                    - Superseded
                    type: string
                  reason:
                    description: Reason is why it failed, if it did.
                    type: string
                  revision:
                    description: Revision is what the attempt set out to run.
                    type: string
                  startedAt:
                    description: StartedAt is when it started.
                    format: date-time
                    type: string
                  wave:
                    description: Wave names the wave in progress.
                    type: string
                required:
                - cause
                - number
                - phase
                - revision
                - startedAt
                type: object
              availableParties:
                description: AvailableParties counts the parties whose phase is Available.
                format: int32
                type: integer
              components:
                description: Components shows each workload over the fleet.
                items:
                  description: ComponentStatus shows one workload over the fleet.
                    A DaemonSet or a Job counts as one replica in each member.
                  properties:
                    after:
                      description: After names the components that this one comes
                        after.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    autoscaling:
                      description: Autoscaling is set if autoscalers decide the wanted
                        total.
                      properties:
                        held:
                          description: Held is the sum of the members' minimums while
                            a move or a node drain keeps them raised.
                          format: int32
                          type: integer
                        heldUntil:
                          description: HeldUntil is when they fall back. It is absent
                            until the move has ended.
                          format: date-time
                          type: string
                        limited:
                          description: Limited is true while an autoscaler would run
                            more replicas than its maximum allows.
                          type: boolean
                        maxReplicas:
                          description: MaxReplicas is the upper bound.
                          format: int32
                          type: integer
                        minReplicas:
                          description: MinReplicas is the lower bound.
                          format: int32
                          type: integer
                      required:
                      - maxReplicas
                      - minReplicas
                      type: object
                    ceiling:
                      description: Ceiling is the pod count above which Slipway adds
                        nothing.
                      format: int32
                      type: integer
                    change:
                      description: Change is set while the spec has other pods for
                        it than the stable revision, or than the fleet is heading
                        for.
                      enum:
                      - Incomplete
                      - Withdrawn
                      type: string
                    evictions:
                      description: Evictions is set while ready pods are on cordoned
                        nodes, and Slipway has a part in when they go.
                      properties:
                        leaving:
                          description: Leaving counts them.
                          format: int32
                          type: integer
                        pods:
                          description: Pods names up to ten of them.
                          items:
                            description: LeavingPod is a ready pod on a cordoned node.
                            properties:
                              member:
                                description: Member is the member's name.
                                type: string
                              message:
                                description: Message says what it waits for.
                                type: string
                              node:
                                description: Node is the node's name.
                                maxLength: 253
                                type: string
                              pod:
                                description: Pod is the pod's name.
                                maxLength: 253
                                type: string
                            required:
                            - member
                            - message
                            - node
                            - pod
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - leaving
                      type: object
                    floor:
                      description: Floor is the ready count below which Slipway removes
                        nothing.
                      format: int32
                      type: integer
                    members:
                      description: |-
                        Members shows the component in each member. In a very large fleet, those that are not settled come
                        first and the rest are counted in omittedMembers.
                      items:
                        description: ComponentMember shows one component in one member.
                        properties:
                          bounds:
                            description: Bounds are those that its autoscaler has
                              now.
                            properties:
                              maxReplicas:
                                description: MaxReplicas is the upper bound.
                                format: int32
                                type: integer
                              minReplicas:
                                description: MinReplicas is the lower bound.
                                format: int32
                                type: integer
                            required:
                            - maxReplicas
                            - minReplicas
                            type: object
                          name:
                            description: Name is the member's name.
                            type: string
                          ready:
                            description: Ready counts the available replicas. It is
                              absent while the member is silent.
                            format: int32
                            type: integer
                          reason:
                            description: Reason is MemberSilent, FailedOver, MemberFrozen,
                              or a pod's own reason.
                            type: string
                          share:
                            description: Share is the member's part of the wanted
                              total.
                            format: int32
                            type: integer
                          updated:
                            description: Updated counts those of them that run the
                              revision that the fleet is heading for.
                            format: int32
                            type: integer
                        required:
                        - name
                        - share
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    name:
                      description: Name is the component's name.
                      type: string
                    omittedMembers:
                      description: OmittedMembers counts the members that are not
                        listed.
                      format: int32
                      type: integer
                    phase:
                      description: Phase is where the component stands.
                      enum:
                      - Ready
                      - Pending
                      - Progressing
                      - Gated
                      - Paused
                      - Failed
                      - Unavailable
                      type: string
                    ready:
                      description: Ready counts the available replicas in members
                        that are heard from.
                      format: int32
                      type: integer
                    step:
                      description: Step is the step in progress, counted from 1. The
                        implied last step is included.
                      format: int32
                      type: integer
                    steps:
                      description: Steps is the number of steps, while one is in progress.
                      format: int32
                      type: integer
                    traffic:
                      description: |-
                        Traffic is the percentage of requests that the new pods get while routes steer them, taking each member to
                        receive requests in proportion to its share.
                      format: int32
                      type: integer
                    updated:
                      description: |-
                        Updated counts those of them that run the revision that the fleet is heading for. Pods that a partition or
                        OnDelete leaves as they are do not.
                      format: int32
                      type: integer
                    wanted:
                      description: Wanted is the fleet's total. Where someone else
                        owns the count, it is what they ask for now.
                      format: int32
                      type: integer
                    workload:
                      description: Workload is its object, as <kind>/<namespace>/<name>.
                      type: string
                  required:
                  - ceiling
                  - floor
                  - name
                  - phase
                  - ready
                  - updated
                  - wanted
                  - workload
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: Conditions are Ready, Reconciling, Stalled, Degraded,
                  Held and SourceFailing. All but Ready are present only while true.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              heldRevision:
                description: |-
                  HeldRevision is the spec's revision while a rollback by request keeps it from running. A retry ends the hold,
                  and so does a spec with other content.
                type: string
              history:
                description: History holds the attempts before it, newest first.
                items:
                  description: Attempt is one try at bringing a revision to the fleet.
                  properties:
                    approvals:
                      description: Approvals lists the gates that were approved, with
                        who approved them.
                      items:
                        description: GivenApproval records a gate that an Approval
                          opened.
                        properties:
                          approver:
                            type: string
                          gate:
                            type: string
                        required:
                        - approver
                        - gate
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    cause:
                      description: Cause is what started it.
                      enum:
                      - Install
                      - Update
                      - Retry
                      - Rollback
                      type: string
                    checks:
                      description: Checks holds what each check has measured.
                      items:
                        description: CheckResult is what one check has measured at
                          one gate.
                        properties:
                          answeredAt:
                            description: AnsweredAt is when a measurement last gave
                              an answer, or the check began.
                            format: date-time
                            type: string
                          failed:
                            format: int32
                            type: integer
                          gate:
                            description: Gate is named as for an Approval.
                            type: string
                          inconclusive:
                            format: int32
                            type: integer
                          name:
                            description: Name is the check's.
                            type: string
                          passed:
                            description: Passed, Failed and Inconclusive count the
                              measurements.
                            format: int32
                            type: integer
                          phase:
                            description: Phase is where it stands.
                            enum:
                            - Running
                            - Passed
                            - Failed
                            type: string
                          since:
                            description: Since is when the last one was taken, or
                              the check began.
                            format: date-time
                            type: string
                          values:
                            description: Values holds the last five measurements,
                              oldest first.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                        required:
                        - answeredAt
                        - gate
                        - name
                        - phase
                        - since
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    endedAt:
                      description: EndedAt is when it ended.
                      format: date-time
                      type: string
                    generation:
                      description: Generation is the Release's generation when the
                        attempt started.
                      format: int64
                      type: integer
                    message:
                      description: Message explains the failure, down to the pod's
                        own reason.
                      type: string
                    number:
                      description: Number counts the Release's attempts from 1.
                      format: int64
                      type: integer
                    phase:
                      description: Phase is where it stands.
                      enum:
                      - Progressing
                      - Complete
                      - Failed
                      - RollingBack
                      - RolledBack
                      - Superseded
                      type: string
                    reason:
                      description: Reason is why it failed, if it did.
                      type: string
                    revision:
                      description: Revision is what the attempt set out to run.
                      type: string
                    startedAt:
                      description: StartedAt is when it started.
                      format: date-time
                      type: string
                    wave:
                      description: Wave names the wave in progress.
                      type: string
                  required:
                  - cause
                  - number
                  - phase
                  - revision
                  - startedAt
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              images:
                description: |-
                  Images are those of the accepted spec, before any patch, sorted. At most 100 are listed, and none if a name
                  comes from a Secret or the revision is older than this field.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              ledger:
                description: Ledger is the hub's record of the orders that it has
                  given. Its format is internal.
                format: byte
                type: string
              memberCount:
                description: MemberCount is the number of members that the Release
                  is in.
                format: int32
                type: integer
              notices:
                description: Notices name the objects that are not as the manifests
                  have them, and hold nothing up. At most 20 are listed.
                items:
                  description: |-
                    Notice is what some members say of one object: another manager keeps rewriting it, it could not go back in a
                    rollback, or it is kept because it is in use.
                  properties:
                    members:
                      description: Members names up to five of the members that say
                        so. It is empty for what the hub says of its own objects.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    message:
                      description: Message names the object and the cause.
                      type: string
                    omittedMembers:
                      description: OmittedMembers counts the others.
                      format: int32
                      type: integer
                  required:
                  - members
                  - message
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                default: -1
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              omittedNotices:
                description: OmittedNotices counts the notices that are not listed.
                format: int32
                type: integer
              parties:
                description: Parties shows each party, in the spec's order.
                items:
                  description: PartyStatus shows one party.
                  properties:
                    domain:
                      description: Domain is the Domain that it runs in.
                      type: string
                    message:
                      description: Message says more.
                      type: string
                    name:
                      description: Name is its component's name.
                      type: string
                    phase:
                      description: Phase follows its pods, down as well as up.
                      enum:
                      - Progressing
                      - PartialAvailable
                      - Available
                      - Failed
                      type: string
                    ready:
                      description: Ready counts the available ones in members that
                        are heard from.
                      format: int32
                      type: integer
                    reason:
                      description: |-
                        Reason is what holds the party up: MemberSilent, NotDelivered, AwaitingConsent, ConsentRefused, Rejected,
                        a pod's own reason, or that of another wait.
                      type: string
                    role:
                      description: Role is its role.
                      type: string
                    updated:
                      description: Updated counts those of them that run the revision
                        that the Release is heading for.
                      format: int32
                      type: integer
                    wanted:
                      description: Wanted is its number of replicas over all of its
                        members.
                      format: int32
                      type: integer
                  required:
                  - domain
                  - name
                  - phase
                  - ready
                  - updated
                  - wanted
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              pendingApprovals:
                description: PendingApprovals names the gates of the latest attempt
                  that wait for an Approval now.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              proposedRevision:
                description: ProposedRevision is the revision of a newer spec that
                  waits for the consent of members' owners.
                type: string
              replicaSummary:
                description: ReplicaSummary is the ready and the wanted total over
                  all components, as "29/30". Components has the numbers.
                type: string
              requests:
                description: Requests echoes the request annotations that have been
                  handled.
                properties:
                  abort:
                    description: Abort echoes slipway.dev/abort.
                    type: string
                  refused:
                    description: Refused says why the last request had no effect.
                      It is empty if it had one.
                    type: string
                  retry:
                    description: Retry echoes slipway.dev/retry.
                    type: string
                  rollback:
                    description: Rollback echoes slipway.dev/rollback.
                    type: string
                type: object
              revisions:
                description: Revisions are the completed revisions that are kept for
                  a rollback, newest first.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              sources:
                description: |-
                  Sources are the entries of spec.manifests.from, and the Secrets and ConfigMaps of values, in the versions that
                  this status describes. A change of one does not change the Release's generation.
                items:
                  description: ObservedSource is a source, as the hub last saw it.
                  properties:
                    kind:
                      description: Kind is Secret, ConfigMap, Chart, Git, OCI, Release
                        or Objects.
                      type: string
                    name:
                      description: Name is a name in the Release's namespace, a URL,
                        the name of a packed chart, or the namespace that objects
                        are in.
                      type: string
                    resourceVersion:
                      description: ResourceVersion is that of a Secret or a ConfigMap.
                        It is empty if that does not exist.
                      type: string
                    revision:
                      description: 'Revision pins the content: a commit, a digest,
                        or the revision of a Release.'
                      type: string
                    version:
                      description: Version is the chart's version, or the branch or
                        tag, that was chosen.
                      type: string
                  required:
                  - kind
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              specRevision:
                description: SpecRevision is the revision of the last spec that was
                  accepted.
                type: string
              stableRevision:
                description: StableRevision is the revision that completed last.
                type: string
              templates:
                description: Templates are those that the parties use.
                items:
                  description: ObservedTemplate is a Template as the hub last read
                    it.
                  properties:
                    generation:
                      description: Generation is the generation that this status takes
                        into account.
                      format: int64
                      type: integer
                    name:
                      description: Name is the Template's name.
                      type: string
                  required:
                  - generation
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              totalParties:
                description: TotalParties counts all parties.
                format: int32
                type: integer
              waits:
                description: Waits says what the Release is waiting for, the most
                  pressing first. At most 20 are listed.
                items:
                  description: Wait is one thing that a Release is waiting for.
                  properties:
                    component:
                      description: Component is the component that waits, if it is
                        one.
                      type: string
                    member:
                      description: Member is the member that it waits for, if it is
                        one.
                      type: string
                    message:
                      description: Message names the cause and, where there is one,
                        the command that ends the wait.
                      type: string
                    reason:
                      description: Reason is stable, for programs.
                      type: string
                  required:
                  - message
                  - reason
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            type: object
        type: object
        x-kubernetes-validations:
        - message: a Release's name has at most 63 characters
          rule: self.metadata.name.size() <= 63
    served: true
    storage: true
    subresources:
      status: {}
