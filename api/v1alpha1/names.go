package v1alpha1

// Names of what an installation creates.
const (
	// SystemNamespace holds the hub's own objects, and in each member those of the fleet with no name.
	SystemNamespace = "slipway-system"
	// MemberNamespacePrefix starts the name of each member's namespace on the hub.
	MemberNamespacePrefix = "slipway-member-"
	// PartnerNamespace holds a partner's policy and verdicts for the fleet with no name. The agent can only read it.
	PartnerNamespace = "slipway-partner"
	// HubName names the hub's Deployment, ServiceAccount and leader Lease.
	HubName = "slipway-hub"
	// AgentName names the agent's Deployment and ServiceAccount in a member, and its ServiceAccount on the hub.
	AgentName = "slipway-agent"
	// AgentHubSecret, in a pull member, holds the agent's kubeconfig for the hub.
	AgentHubSecret = "slipway-agent-hub"
	// KubeconfigKey is the key of a kubeconfig in a Secret.
	KubeconfigKey = "kubeconfig"
	// HeartbeatName names the Lease that an agent renews in its namespace on the hub.
	HeartbeatName = "heartbeat"
	// Finalizer holds a Release or a Member until its members are cleaned up.
	Finalizer = "slipway.dev/cleanup"
	// ManifestsSecretType is the only type of Secret that `manifests.from` reads.
	ManifestsSecretType = "slipway.dev/manifests"
)

// Labels.
const (
	// LabelMember is on every Member, and holds its name.
	LabelMember = "slipway.dev/member"
	// LabelFleet, on the namespaces of a named fleet, holds its name.
	LabelFleet = "slipway.dev/fleet"
	// LabelDomain, on a Domain's namespace, holds its name, and LabelDomainRole its role.
	LabelDomain     = "slipway.dev/domain"
	LabelDomainRole = "slipway.dev/domain-role"
	// LabelDomainDeleted is "true" on the namespace of a Domain that has been deleted.
	LabelDomainDeleted = "slipway.dev/domain-deleted"
	// LabelProtocolPrefix starts the label of each of a Domain's protocols.
	LabelProtocolPrefix = "protocol.slipway.dev/"
	// LabelRelease holds the name of the Release that an object belongs to.
	LabelRelease = "slipway.dev/release"
	// LabelReleaseNamespace holds that Release's namespace. In a member of a named fleet, that follows `<fleet>_`.
	LabelReleaseNamespace = "slipway.dev/release-namespace"
	// LabelRevision is on every pod that Slipway starts, and holds its component's intent hash.
	LabelRevision = "slipway.dev/revision"
)

// Annotations that users set.
const (
	// AnnotationReload, set to "true" on a ConfigMap or Secret, updates it in place and restarts nothing.
	AnnotationReload = "slipway.dev/reload"
	// AnnotationKeep, set to "true" on an object, spares it from pruning and from the Release's deletion.
	AnnotationKeep = "slipway.dev/keep"
	// AnnotationCreateOnly, set to "true" on an object, has it written only if it is missing.
	AnnotationCreateOnly = "slipway.dev/create-only"
	// AnnotationIgnore lists JSON pointers, separated by commas, that are set at creation and then left to others.
	AnnotationIgnore = "slipway.dev/ignore"
	// AnnotationAbort asks a Release to abort its attempt. Each new value is one request; status.requests echoes it.
	AnnotationAbort = "slipway.dev/abort"
	// AnnotationRetry asks a Release to try its spec's revision again. Each new value is one request.
	AnnotationRetry = "slipway.dev/retry"
	// AnnotationRollback asks a Release to go back to a completed revision. The value is `<revision>` or
	// `previous`, optionally followed by `@<anything>` to tell one request from the next.
	AnnotationRollback = "slipway.dev/rollback"
	// AnnotationAbandon, set to "true" on a Release or Member that is being deleted, stops the wait for
	// members that cannot be cleaned up. What runs there stays.
	AnnotationAbandon = "slipway.dev/abandon"
)

// MemberNamespace returns the hub namespace that holds a member's Works, payloads and heartbeat.
func MemberNamespace(member string) string { return MemberNamespacePrefix + member }

// DomainWorkName returns the name of the Work that sets up a Domain in a member.
func DomainWorkName(domain string) string { return "domain-" + domain }

// WorkName returns the name of a Release's Work. A namespace holds no dot, so two Releases never share one.
func WorkName(namespace, name string) string { return namespace + "." + name }
