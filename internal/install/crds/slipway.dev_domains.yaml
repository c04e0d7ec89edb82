---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: domains.slipway.dev
spec:
  group: slipway.dev
  names:
    categories:
    - slipway
    kind: Domain
    listKind: DomainList
    plural: domains
    singular: domain
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .spec.role
      name: Role
      type: string
    - jsonPath: .spec.access
      name: Access
      type: string
    - jsonPath: .status.memberCount
      name: Members
      type: integer
    - jsonPath: .status.healthyCount
      name: Healthy
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Domain is a team or an organisation. It owns the namespace of its name, and says which members the
          Releases there may use.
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
            default: {}
            description: DomainSpec says what a Domain's Releases may do.
            properties:
              access:
                default: Namespace
                description: Access is Namespace (only namespaced objects, only in
                  the Domain's namespace) or Cluster (anything).
                enum:
                - Namespace
                - Cluster
                type: string
              gateway:
                description: Gateway is how parties in other members reach this Domain's
                  parties.
                properties:
                  host:
                    description: Host is a DNS suffix whose names lead to the Gateway.
                      A port's address is <service>.<host>:<port>.
                    maxLength: 189
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  name:
                    description: Name is the Gateway's name.
                    maxLength: 253
                    minLength: 1
                    type: string
                  namespace:
                    description: 'Namespace is the Gateway''s namespace. Default:
                      the Domain''s.'
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                  port:
                    description: Port is the port that callers use.
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  sectionName:
                    description: SectionName picks one of its listeners.
                    maxLength: 253
                    type: string
                required:
                - host
                - name
                - port
                type: object
              initiators:
                description: Initiators are the other Domains whose Releases may place
                  a party here.
                items:
                  description: Initiator is a Domain that may place parties in another.
                  properties:
                    domain:
                      description: Domain is its name.
                      maxLength: 63
                      minLength: 1
                      type: string
                  required:
                  - domain
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-map-keys:
                - domain
                x-kubernetes-list-type: map
              members:
                description: |-
                  Members picks the members that the Domain may use, beside those that it owns. Left out: none.
                  `{}`: all that have no owner.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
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
              plainObjects:
                description: |-
                  PlainObjects lets its Releases have the source `objects`. The hub then gives itself the right to read the ordinary
                  objects in this namespace, to put finalizers on them, and to write the status of workloads.
                type: boolean
              protocols:
                description: |-
                  Protocols name what the Domain's applications speak. Each becomes the label protocol.slipway.dev/<name> on its
                  namespace.
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                  type: string
                maxItems: 16
                type: array
                x-kubernetes-list-type: set
              providers:
                description: Providers are the Prometheus servers that its Releases'
                  checks may query.
                items:
                  description: |-
                    Provider is a Prometheus server that a Domain's checks may query. In its address, its tenant and its Secret's name,
                    ${member} and ${member.labels.KEY} are replaced, and each member's new pods are then measured by themselves.
                  properties:
                    address:
                      description: Address is its URL, as the hub reaches it.
                      maxLength: 1024
                      pattern: ^https?://[^@\s]+$
                      type: string
                    name:
                      description: Name is what a check calls it.
                      maxLength: 63
                      minLength: 1
                      type: string
                    secret:
                      description: |-
                        Secret, in slipway-system, may hold `token`, or `username` and `password`; a client certificate in `tls.crt` and
                        `tls.key`; and `ca.crt`.
                      properties:
                        name:
                          description: Name is the object's name.
                          maxLength: 253
                          minLength: 1
                          type: string
                      required:
                      - name
                      type: object
                    tenant:
                      description: Tenant is sent with each query to a server that
                        has several, such as Mimir, Cortex or Thanos.
                      maxLength: 1024
                      pattern: ^[!-~]+$
                      type: string
                    tenantHeader:
                      description: 'TenantHeader is the header that carries the tenant.
                        Default: X-Scope-OrgID.'
                      maxLength: 63
                      pattern: ^[A-Za-z0-9][-A-Za-z0-9]*$
                      type: string
                  required:
                  - address
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: tenantHeader needs a tenant
                    rule: '!has(self.tenantHeader) || has(self.tenant)'
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              quota:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: Quota becomes a ResourceQuota in the Domain's namespace
                  in each of its members.
                maxProperties: 64
                type: object
              role:
                default: Own
                description: Role is Own, or Partner for another organisation, whose
                  members do not count when the hub judges its own link.
                enum:
                - Own
                - Partner
                type: string
              sources:
                description: |-
                  Sources are the URL prefixes that its Releases may fetch from under access Namespace, redirects and dependencies
                  included. Left out: none.
                items:
                  maxLength: 2048
                  pattern: ^(https?|oci|ssh)://[^/?#]+(/[^?#]*)?$
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: set
            type: object
            x-kubernetes-validations:
            - message: a partner sets its own quota, in its own cluster
              rule: self.role != 'Partner' || !has(self.quota)
          status:
            default: {}
            description: DomainStatus shows a Domain's members.
            properties:
              conditions:
                description: Conditions are Ready, and Stalled when the Domain cannot
                  be set up.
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
              healthyCount:
                description: HealthyCount is how many of them are healthy.
                format: int32
                type: integer
              memberCount:
                description: MemberCount is the number of members that the Domain
                  may use.
                format: int32
                type: integer
              members:
                description: Members lists them, the unhealthy first. At most 100
                  are listed.
                items:
                  description: DomainMember is one member of a Domain.
                  properties:
                    healthy:
                      type: boolean
                    name:
                      type: string
                  required:
                  - healthy
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              observedGeneration:
                default: -1
                description: ObservedGeneration is the generation that this status
                  describes.
                format: int64
                type: integer
            type: object
        type: object
        x-kubernetes-validations:
        - message: a Domain's name must be a namespace's name
          rule: self.metadata.name.size() <= 63 && !self.metadata.name.contains('.')
        - message: the namespaces of Kubernetes and of Slipway cannot be Domains
          rule: '!self.metadata.name.startsWith(''kube-'') && !(self.metadata.name
            in [''slipway-system'', ''slipway-partner'']) && !self.metadata.name.matches(''^slipway-(member|fleet|terms)-'')'
    served: true
    storage: true
    subresources:
      status: {}
