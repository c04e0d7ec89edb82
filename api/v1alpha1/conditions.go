package v1alpha1

// Condition types. They follow kstatus.
const (
	// ConditionReady is true when the object is as its spec asks.
	ConditionReady = "Ready"
	// ConditionReconciling is true while Slipway works toward the spec.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is true when the spec cannot be reached without a change by a person.
	ConditionStalled = "Stalled"
	// ConditionDegraded is true while a Release does without one of its members.
	ConditionDegraded = "Degraded"
	// ConditionHeld is true while a rollback by request keeps a Release's spec from running.
	ConditionHeld = "Held"
	// ConditionSourceFailing is true while the hub cannot follow a source, and the content that it fetched last goes on.
	ConditionSourceFailing = "SourceFailing"
)

// Reasons why a Release is Ready.
const (
	ReasonComplete = "Complete"
)

// Reasons why a Release is Held.
const (
	// ReasonSpecHeld: a person has rolled the fleet back, and the spec still has the content that it left.
	ReasonSpecHeld = "SpecHeld"
)

// Reasons why a Release is Stalled.
const (
	// ReasonInvalid: the spec or the manifests are refused. What was accepted before goes on.
	ReasonInvalid = "Invalid"
	// ReasonNoDomain: the Release's namespace belongs to no Domain.
	ReasonNoDomain = "NoDomain"
	// ReasonSourceUnavailable: the hub could not read a source or store a revision, and will try again.
	ReasonSourceUnavailable = "SourceUnavailable"
	// ReasonNoMembers: a selector matches no member that the Domain may use.
	ReasonNoMembers = "NoMembers"
	// ReasonRejected: a member refuses an object.
	ReasonRejected = "Rejected"
	// ReasonDeadlineExceeded: a component made no progress within its deadline.
	ReasonDeadlineExceeded = "DeadlineExceeded"
	// ReasonJobFailed: a Job failed.
	ReasonJobFailed = "JobFailed"
	// ReasonCheckFailed: a check failed.
	ReasonCheckFailed = "CheckFailed"
	// ReasonAborted: a person aborted the attempt.
	ReasonAborted = "Aborted"
	// ReasonConsentRefused: a member's owner has rejected the proposed revision.
	ReasonConsentRefused = "ConsentRefused"
	// ReasonRolledBack: the spec's revision failed, and the fleet is back on the stable one.
	ReasonRolledBack = "RolledBack"
)

// Reasons for a wait.
const (
	// ReasonWaitingForPods: ordered pods are not ready yet.
	ReasonWaitingForPods = "WaitingForPods"
	// ReasonWaitingForBudget: the next move would cross the floor or the ceiling.
	ReasonWaitingForBudget = "WaitingForBudget"
	// ReasonWaitingForReport: a member has not answered its latest order.
	ReasonWaitingForReport = "WaitingForReport"
	// ReasonWaitingForObject: an object that is no workload is not applied or not healthy.
	ReasonWaitingForObject = "WaitingForObject"
	// ReasonWaitingForDependency: a component waits for one that it comes after, or a member for a Release in dependsOn.
	ReasonWaitingForDependency = "WaitingForDependency"
	// ReasonFetching: the hub is fetching the spec's sources, rendering its charts, or waiting for plain objects to stop changing.
	ReasonFetching = "Fetching"
	// ReasonSoaking: a soak is running.
	ReasonSoaking = "Soaking"
	// ReasonChecking: a check is taking its measurements.
	ReasonChecking = "Checking"
	// ReasonAwaitingApproval: a gate needs an Approval.
	ReasonAwaitingApproval = "AwaitingApproval"
	// ReasonNotDelivered: a proposed revision has not reached a member's owner yet.
	ReasonNotDelivered = "NotDelivered"
	// ReasonAwaitingConsent: a member's owner has a proposed revision, and has not answered.
	ReasonAwaitingConsent = "AwaitingConsent"
	// ReasonPaused: the Release or the component is paused.
	ReasonPaused = "Paused"
	// ReasonMemberSilent: a member sends no heartbeat.
	ReasonMemberSilent = "MemberSilent"
	// ReasonMemberFrozen: a member is frozen for hand edits.
	ReasonMemberFrozen = "MemberFrozen"
	// ReasonFailedOver: a member's share has gone to the others.
	ReasonFailedOver = "FailedOver"
	// ReasonFleetSilent: most members are silent, so the hub suspects itself and moves nothing.
	ReasonFleetSilent = "FleetSilent"
	// ReasonNowhereToGo: replicas should leave a member, and no other can take them.
	ReasonNowhereToGo = "NowhereToGo"
	// ReasonSingleWriter: a single writer should leave a member, and only a person may move it.
	ReasonSingleWriter = "SingleWriter"
	// ReasonRemoving: the Release's objects are being removed from a member.
	ReasonRemoving = "Removing"
)

// Reasons of events on a Release, beside those above.
const (
	// ReasonStarted: an attempt has started.
	ReasonStarted = "Started"
	// ReasonNotice: members have a new notice.
	ReasonNotice = "Notice"
	// ReasonRevisionLost: someone has deleted the Secrets that held a revision.
	ReasonRevisionLost = "RevisionLost"
)

// Reasons on a Member.
const (
	ReasonHeartbeat    = "Heartbeat"
	ReasonNoHeartbeat  = "NoHeartbeat"
	ReasonUnusable     = "Unusable"
	ReasonDraining     = "Draining"
	ReasonDrainBlocked = "DrainBlocked"
)
