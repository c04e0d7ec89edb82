---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: members.slipway.dev
spec:
  group: slipway.dev
  names:
    categories:
    - slipway
    kind: Member
    listKind: MemberList
    plural: members
    singular: member
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .spec.mode
      name: Mode
      type: string
    - jsonPath: .spec.owner
      name: Owner
      type: string
    - jsonPath: .status.kubernetesVersion
      name: Version
      type: string
    - jsonPath: .spec.cordoned
      name: Cordoned
      type: boolean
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
        description: Member is one workload cluster. `slipway join` creates it. Deleting
          it drains the cluster first.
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
            description: MemberSpec says how a cluster is reached and whether it takes
              work.
            properties:
              clusterID:
                description: ClusterID is the UID of the cluster's kube-system namespace.
                  Left out, the first heartbeat fixes it.
                maxLength: 64
                type: string
              cordoned:
                description: Cordoned keeps what runs here, and gives the member no
                  new Release and no larger share.
                type: boolean
              drain:
                description: Drain moves every Release out of the member, each within
                  its budget.
                type: boolean
              fleet:
                description: |-
                  Fleet is the name that `slipway join --fleet` gave this fleet in the cluster, which may be in others too.
                  A partner keeps its own choice to itself.
                maxLength: 30
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
              frozen:
                description: Frozen stops all writes to the member, so that hand edits
                  stay. Thawing repairs them.
                type: boolean
              kubeconfigSecret:
                description: |-
                  KubeconfigSecret names a Secret in slipway-system whose key `kubeconfig` reaches a Push member.
                  With `fleet`, the key is `kubeconfig.<fleet>`. It may hold inline credentials only.
                properties:
                  name:
                    description: Name is the object's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                required:
                - name
                type: object
              mode:
                description: Mode is Push (the hub runs the agent) or Pull (the agent
                  runs in the member and dials out).
                enum:
                - Push
                - Pull
                type: string
              owner:
                description: Owner gives the member to one Domain. No other Domain
                  can use it.
                maxLength: 63
                type: string
            required:
            - mode
            type: object
            x-kubernetes-validations:
            - message: a Push member needs kubeconfigSecret, and a Pull member has
                none
              rule: (self.mode == 'Push') == has(self.kubeconfigSecret)
            - message: owner is immutable
              rule: has(self.owner) == has(oldSelf.owner) && (!has(self.owner) ||
                self.owner == oldSelf.owner)
            - message: clusterID is immutable
              rule: '!has(oldSelf.clusterID) || (has(self.clusterID) && self.clusterID
                == oldSelf.clusterID)'
            - message: fleet is immutable
              rule: has(self.fleet) == has(oldSelf.fleet) && (!has(self.fleet) ||
                self.fleet == oldSelf.fleet)
          status:
            default: {}
            description: MemberStatus is what the hub knows of a cluster.
            properties:
              apiVersions:
                description: |-
                  APIVersions are the API groups and versions that the member serves, as in a manifest's apiVersion. They are
                  absent for a partner's member, and for one that serves more than 500.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              capacity:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: Capacity is the allocatable CPU, memory and pods of the
                  member's nodes.
                type: object
              clusterID:
                description: ClusterID is the identity that the member's agent reports.
                type: string
              conditions:
                description: |-
                  Conditions are Ready, Reconciling while Releases are leaving, and Stalled when the member cannot be
                  used or something blocks its drain.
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
              frozenByOwner:
                description: FrozenByOwner is true while the member's owner has frozen
                  it from its own side.
                type: boolean
              healthySince:
                description: HealthySince is when the current run of heartbeats began.
                  It is absent while the member is silent.
                format: date-time
                type: string
              kubernetesVersion:
                description: KubernetesVersion is the version of the member's API
                  server.
                type: string
              observedGeneration:
                default: -1
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
              remaining:
                description: Remaining lists Releases that are still in a member that
                  is being drained or is leaving. At most 50 are listed.
                items:
                  description: RemainingRelease is a Release that has not left a member
                    yet.
                  properties:
                    message:
                      type: string
                    name:
                      type: string
                    namespace:
                      type: string
                    reason:
                      description: Reason and Message repeat what the Release is waiting
                        for.
                      type: string
                    replicas:
                      description: Replicas is how many of its pods the member last
                        reported.
                      format: int32
                      type: integer
                  required:
                  - name
                  - namespace
                  - replicas
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              requiresApproval:
                description: RequiresApproval is true when the member's owner must
                  approve whatever is to run there.
                type: boolean
              silentSince:
                description: SilentSince is when the member fell silent. It is absent
                  while the member is healthy.
                format: date-time
                type: string
              weight:
                description: Weight is the allocatable CPU in cores. It follows the
                  capacity only when that is a fifth or more away.
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: a Member's name has at most 48 characters, and no dot
          rule: self.metadata.name.size() <= 48 && !self.metadata.name.contains('.')
    served: true
    storage: true
    subresources:
      status: {}
