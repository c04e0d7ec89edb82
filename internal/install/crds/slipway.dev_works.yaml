---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: works.slipway.dev
spec:
  group: slipway.dev
  names:
    kind: Work
    listKind: WorkList
    plural: works
    singular: work
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.action
      name: Action
      type: string
    - jsonPath: .spec.order
      name: Order
      type: integer
    - jsonPath: .status.order
      name: Answered
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Work holds the orders for one Release in one member, and the report on them. The hub writes the spec
          and the member's agent the status. Three other uses have names without a dot: `domain-<name>` sets up a Domain's
          namespace, `proposal-<payload>` asks the member's owner for consent, and `lookup-<id>` reads objects for a chart. It is the protocol between Slipway's own
          programs: users need not touch it, and deleting one removes nothing.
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
            description: WorkSpec is one order.
            properties:
              action:
                description: Action is what to do.
                enum:
                - Run
                - Report
                - Remove
                - Keep
                - Propose
                - SetUp
                - LookUp
                type: string
              adopt:
                description: Adopt takes over objects that exist and belong to no
                  Release.
                type: boolean
              alone:
                description: Alone marks the last order of a hub that is being uninstalled.
                  The member's objects are to need no hub from now on.
                type: boolean
              attempt:
                description: Attempt is the attempt that the order belongs to. A failed
                  Job runs again in a later one.
                format: int64
                type: integer
              back:
                description: |-
                  Back marks an order that returns to what has run before. Each workload then goes by itself, and an object that
                  the member refuses stays as it is and is named in a notice.
                type: boolean
              checks:
                description: Checks are the Jobs to run for checks. Any other such
                  Job is deleted.
                items:
                  description: CheckOrder has a member run one Job for a check.
                  properties:
                    from:
                      description: From names the CronJob.
                      type: string
                    run:
                      description: Run identifies the measurement.
                      type: string
                  required:
                  - from
                  - run
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              components:
                description: Components holds the order for each workload. One that
                  is not listed is left as it is.
                items:
                  description: ComponentOrder is the order for one workload.
                  properties:
                    atRest:
                      description: AtRest holds the bounds that its autoscaler has
                        with no move and no loan. It gets them if it is let go of.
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
                    cells:
                      description: Cells are the counts. A cell that is not listed
                        keeps its pods.
                      items:
                        description: CellOrder is the count for the pods of one intent
                          hash.
                        properties:
                          canary:
                            description: Canary marks extra pods beside a workload
                              that is updated in place.
                            type: boolean
                          hash:
                            description: Hash is the intent hash.
                            type: string
                          payload:
                            description: Payload defines the pods. It is empty for
                              pods that the hub found running and can only count.
                            type: string
                          replicas:
                            description: Replicas is the count.
                            format: int32
                            type: integer
                        required:
                        - hash
                        - replicas
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    disruptions:
                      description: Disruptions holds this member's part of each of
                        the user's PodDisruptionBudgets for the workload.
                      items:
                        description: DisruptionOrder is one member's part of a PodDisruptionBudget.
                          It has one of the two counts.
                        properties:
                          maxUnavailable:
                            format: int32
                            type: integer
                          minAvailable:
                            format: int32
                            type: integer
                          name:
                            description: Name is that of the PodDisruptionBudget,
                              in the workload's namespace.
                            type: string
                        required:
                        - name
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    fresh:
                      description: Fresh makes the order valid only if the member
                        runs nothing of this workload.
                      type: boolean
                    guard:
                      description: Guard has the member refuse the eviction of the
                        workload's ready pods.
                      type: boolean
                    hold:
                      description: Hold is set while the cell's count is to be the
                        real one, although someone else owns that.
                      enum:
                      - AtLeast
                      - Exactly
                      type: string
                    inPlace:
                      description: InPlace gives the workload that version at once,
                        and leaves the update to its own controller.
                      type: boolean
                    maxReplicas:
                      description: MaxReplicas is this member's part of an autoscaler's
                        upper bound. The cell's count is the lower bound.
                      format: int32
                      type: integer
                    part:
                      description: Part is this member's fraction of a split workload
                        that has an autoscaler, in millionths.
                      format: int32
                      type: integer
                    payload:
                      description: Payload holds the version that the user's workload
                        is given once it runs no other cell's pods.
                      type: string
                    remove:
                      description: Remove deletes the workload.
                      type: boolean
                    seen:
                      description: |-
                        Seen is the highest running count that the hub has allowed for. A member that runs more than that keeps the bounds
                        and the count that it has, rather than lose pods to this order.
                      format: int32
                      type: integer
                    surge:
                      description: Surge has an update in place start each new pod
                        first, and run at most so many pods beyond its count.
                      format: int32
                      type: integer
                    traffic:
                      description: Traffic is set while the workload's steps steer
                        requests.
                      properties:
                        canary:
                          description: Canary is the hash of a step's new pods. Outside
                            a step it is empty, and requests follow the ordered counts.
                          type: string
                        delayMillis:
                          description: DelayMillis is how long the gateway is given
                            to catch up with each change.
                          format: int64
                          type: integer
                        matches:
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
                          type: array
                          x-kubernetes-list-type: atomic
                        percent:
                          description: Percent of the requests, and all that match,
                            go to the canary once it is ready.
                          format: int32
                          type: integer
                      type: object
                    workload:
                      description: Workload is <kind>/<namespace>/<name>.
                      type: string
                  required:
                  - workload
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              confined:
                description: |-
                  Confined has the agent write with the rights of the Release's Domain alone. A party's objects always are
                  written with those of the party's Domain.
                type: boolean
              domain:
                description: Domain is the Domain to set up.
                properties:
                  baseline:
                    description: Baseline puts the namespace under the Pod Security
                      level baseline, unless it has a stricter one.
                    type: boolean
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels go on the namespace.
                    type: object
                  name:
                    description: Name is that of the Domain and of its namespace.
                    type: string
                  quota:
                    additionalProperties:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    description: Quota is the namespace's ResourceQuota.
                    type: object
                required:
                - name
                type: object
              epoch:
                description: Epoch is that of the hub that gave the order. An agent
                  refuses an epoch older than one it has seen.
                format: int64
                type: integer
              first:
                description: 'First marks an order given before any report: the only
                  kind that a member with no record of the Release accepts.'
                type: boolean
              for:
                description: For is the Work that a proposed payload is meant for.
                type: string
              joins:
                description: Joins marks an order to a member that is new to a Release
                  which runs elsewhere. It tries the payload in a dry run.
                type: boolean
              leaving:
                description: Leaving marks an order to run that empties the member,
                  and is followed by one to remove the Release.
                type: boolean
              lookup:
                description: Lookup says which objects to read.
                properties:
                  helmRelease:
                    description: HelmRelease names a Helm release whose record is
                      read too.
                    properties:
                      name:
                        description: Name is its name.
                        maxLength: 63
                        minLength: 1
                        type: string
                      namespace:
                        description: 'Namespace is its namespace. Default: that of
                          the Release which names it.'
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                  key:
                    description: Key is the public key that the answer is sealed with.
                    format: byte
                    type: string
                  objects:
                    description: Objects are those to read. One without a name stands
                      for all of its kind.
                    items:
                      description: ObjectQuery holds the arguments of a chart's `lookup`.
                      properties:
                        apiVersion:
                          type: string
                        kind:
                          type: string
                        name:
                          type: string
                        namespace:
                          type: string
                      required:
                      - apiVersion
                      - kind
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  work:
                    description: Work is the name of the Release's own Work.
                    type: string
                required:
                - key
                - work
                type: object
              omit:
                description: Omit names the CronJobs of the payload that other members
                  schedule, as CronJob/<namespace>/<name>.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              order:
                description: Order numbers the orders to this member. Within an epoch,
                  an agent refuses a lower number than the last.
                format: int64
                type: integer
              payload:
                description: Payload names the payload that holds the objects that
                  are not workloads.
                type: string
              prune:
                description: Prune removes, once all else is done, the objects that
                  the payload no longer has.
                type: boolean
            required:
            - action
            - epoch
            - order
            type: object
          status:
            default: {}
            description: WorkStatus is one report.
            properties:
              applied:
                description: Applied is true when the objects that are not workloads
                  are written and healthy, as far as their turn has come.
                type: boolean
              checks:
                description: Checks reports the checks' Jobs that have ended.
                items:
                  description: CheckReport is the outcome of such a Job, once it has
                    one.
                  properties:
                    message:
                      description: Message says why it failed.
                      maxLength: 512
                      type: string
                    passed:
                      description: Passed is true if the Job completed.
                      type: boolean
                    run:
                      description: Run identifies the measurement.
                      maxLength: 32
                      type: string
                  required:
                  - run
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              components:
                description: Components reports every workload of the Release that
                  the member has.
                items:
                  description: ComponentReport is the state of one workload.
                  properties:
                    autoscaler:
                      description: Autoscaler is set if one scales the workload in
                        the member.
                      properties:
                        foreign:
                          description: Foreign names an HPA that is not the Release's.
                            Slipway leaves its bounds alone.
                          maxLength: 253
                          type: string
                        limited:
                          description: Limited is true while it would run more replicas
                            than that.
                          type: boolean
                        max:
                          description: Max is its upper bound.
                          format: int32
                          maximum: 1000000
                          minimum: 0
                          type: integer
                        min:
                          description: Min is its lower bound.
                          format: int32
                          maximum: 1000000
                          minimum: 0
                          type: integer
                      type: object
                    cells:
                      description: Cells holds the user's workload first.
                      items:
                        description: CellReport is the state of the pods of one intent
                          hash.
                        properties:
                          available:
                            description: Available counts the available ones that
                              the budget can count on.
                            format: int32
                            maximum: 1000000
                            minimum: 0
                            type: integer
                          canary:
                            description: Canary marks extra pods beside a workload
                              that is updated in place.
                            type: boolean
                          failing:
                            description: Failing counts replicas that cannot be created,
                              scheduled or started, or have been unready for a minute.
                            format: int32
                            maximum: 1000000
                            minimum: 0
                            type: integer
                          hash:
                            description: Hash is the intent hash.
                            pattern: ^[a-z0-9-]{1,32}$
                            type: string
                          leaving:
                            description: Leaving counts the available pods on cordoned
                              nodes.
                            format: int32
                            maximum: 1000000
                            minimum: 0
                            type: integer
                          message:
                            description: Message names that pod and says more.
                            maxLength: 512
                            type: string
                          observed:
                            description: Observed is true when the cell's controller
                              has taken up that count and has no more pods than that.
                            type: boolean
                          outdated:
                            description: Outdated counts those of them that still
                              run an earlier pod template.
                            format: int32
                            maximum: 1000000
                            minimum: 0
                            type: integer
                          pods:
                            description: Pods counts the pods that are not terminating.
                            format: int32
                            maximum: 1000000
                            minimum: 0
                            type: integer
                          ready:
                            description: |-
                              Ready counts the available pods, however many were ordered, for the Release's status. A DaemonSet is one while
                              each of its nodes has one, and a Job once it has completed.
                            format: int32
                            maximum: 1000000
                            minimum: 0
                            type: integer
                          reason:
                            description: Reason is a failing pod's own reason, JobFailed,
                              or Rejected.
                            maxLength: 64
                            type: string
                          replicas:
                            description: Replicas is the count that the member has
                              written. Ordered replicas that it refuses are added,
                              here and to Failing.
                            format: int32
                            maximum: 1000000
                            minimum: 0
                            type: integer
                          restarts:
                            description: Restarts counts the container restarts of
                              its pods.
                            format: int32
                            maximum: 1000000
                            minimum: 0
                            type: integer
                          scale:
                            description: Scale is the real pod count of a workload
                              whose count is someone else's.
                            format: int32
                            maximum: 1000000
                            minimum: 0
                            type: integer
                          unschedulable:
                            description: Unschedulable counts those of them that no
                              node has room for.
                            format: int32
                            maximum: 1000000
                            minimum: 0
                            type: integer
                          updated:
                            description: Updated counts the available pods of this
                              hash while a workload's own controller replaces them.
                            format: int32
                            maximum: 1000000
                            minimum: 0
                            type: integer
                          whole:
                            description: Whole is true when the cell has all the available
                              pods that it should, and its controller none left to
                              replace.
                            type: boolean
                        required:
                        - hash
                        - replicas
                        type: object
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: atomic
                    held:
                      description: Held is true when a fresh order found the workload
                        running, and left it as it is.
                      type: boolean
                    leaving:
                      description: Leaving names the first few of its available pods
                        on cordoned nodes. The cells count them all.
                      items:
                        description: PodOnNode names a pod and its node.
                        properties:
                          node:
                            description: Node is the node's name.
                            maxLength: 253
                            type: string
                          pod:
                            description: Pod is the pod's name.
                            maxLength: 253
                            type: string
                        required:
                        - node
                        - pod
                        type: object
                      maxItems: 5
                      type: array
                      x-kubernetes-list-type: atomic
                    settled:
                      description: Settled is true when the workload has the ordered
                        version, and no hand-over is left to do.
                      type: boolean
                    steering:
                      description: Steering is true while a change of routing has
                        not taken effect.
                      type: boolean
                    traffic:
                      description: Traffic is the percentage of requests that the
                        routes give the canary, while they are steered.
                      format: int32
                      maximum: 100
                      minimum: 0
                      type: integer
                    workload:
                      description: Workload is <kind>/<namespace>/<name>.
                      maxLength: 340
                      type: string
                  required:
                  - workload
                  type: object
                maxItems: 2048
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: Conditions holds Ready.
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
                maxItems: 3
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              done:
                description: Done is true when no write is left of the order.
                type: boolean
              epoch:
                description: Epoch is that of the latest order that the member accepted.
                format: int64
                minimum: 0
                type: integer
              level:
                description: |-
                  Level says which fields of an order the agent knows. It is 0 if that passes over hold, surge, guard and disruptions,
                  and 1 if it passes over omit.
                format: int32
                minimum: 0
                type: integer
              notices:
                description: Notices name the objects that are not as the payload
                  has them, and hold nothing up.
                items:
                  maxLength: 512
                  type: string
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                default: -1
                description: ObservedGeneration is the generation that the agent has
                  seen.
                format: int64
                type: integer
              order:
                description: Order is that order's number.
                format: int64
                maximum: 9007199254740991
                minimum: 0
                type: integer
              problem:
                description: Problem is the first object that stands in the way.
                properties:
                  message:
                    description: Message names the object and the cause.
                    maxLength: 1024
                    type: string
                  rejected:
                    description: Rejected is true when trying again will not help.
                    type: boolean
                required:
                - message
                type: object
              refused:
                description: Refused is the number of an order that was refused, as
                  older than that or as meant for a member with a record.
                format: int64
                type: integer
              report:
                description: Report numbers the reports on this Work.
                format: int64
                minimum: 0
                type: integer
              sealed:
                description: Sealed answers a lookup. Only the process that asked
                  can open it.
                format: byte
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
